// The page holds every view, already judged and drawn. An element with
// data-axis holds one child for each value of that axis, the default first, and
// this script shows the child that the address names:
//
//   #SECTION?AXIS=VALUE&AXIS=VALUE&open=FOLD&open=FOLD
//
// The address is the only state. A control writes to it, and everything on
// screen, the controls too, is set from it.

const all = (root, selector) => [...root.querySelectorAll(selector)];
const shown = (root, selector) => all(root, selector).filter((element) => !element.closest("[hidden]"));
const titleOf = (fold) => fold.firstElementChild.textContent;

function readAddress() {
  const [section, query] = location.hash.slice(1).split("?");
  return { section, picks: new URLSearchParams(query) };
}

function address(section, picks) {
  return `#${section}${picks.size ? "?" : ""}${picks}`;
}

// pick records changes made in an element's section. An axis may have several
// values, and an empty one is the default.
function pick(element, changes) {
  const { picks } = readAddress();
  for (const [axis, values] of Object.entries(changes)) {
    picks.delete(axis);
    for (const value of [values].flat()) if (value) picks.append(axis, value);
  }
  history.replaceState(null, "", address(element.closest("section").id, picks));
  show();
}

function chosenIn(group, picks) {
  const views = [...group.children];
  return views.find((view) => view.dataset.value === picks.get(group.dataset.axis)) ?? views[0];
}

function isChosen(view, picks) {
  return !view || (view === chosenIn(view.parentNode, picks) && isChosen(view.parentNode.closest("[data-value]"), picks));
}

async function show() {
  const { picks } = readAddress();
  // Unpack first, so that the page never shows a gap.
  const packed = all(document, "[data-packed]").find((view) => isChosen(view, picks));
  if (packed) return unpack(packed).then(show);

  for (const group of all(document, "[data-axis]")) {
    const chosen = chosenIn(group, picks);
    for (const view of group.children) view.hidden = view !== chosen;
  }
  for (const fold of all(document, ".fold")) fold.open = picks.getAll("open").includes(titleOf(fold));
  for (const table of shown(document, "table:not(.named)")) nameFields(table);
  for (const section of all(document, "section:has(.pickers)")) setControls(section, picks);
  for (const link of all(document, "nav a")) link.hash = address(link.hash.slice(1).split("?")[0], picks);
  document.dispatchEvent(new Event("shown"));
}

// nameFields gives each field the name of its column, for a screen too narrow for columns.
function nameFields(table) {
  const head = table.rows[0].cells;
  for (const field of all(table, "tbody :is(th, td)")) field.dataset.head = head[field.cellIndex].textContent;
  table.classList.add("named");
}

// setControls offers only what exists under the other choices, and says so if
// the address asks for something else.
function setControls(section, picks) {
  const missing = [];
  for (const control of all(section, "select[name], button[name]")) {
    const [group] = shown(section, `[data-axis="${control.name}"]`);
    const chosen = group && chosenIn(group, picks);
    if (control.matches("button")) {
      control.setAttribute("aria-pressed", control.value === chosen?.dataset.value);
      continue;
    }
    const views = [...(group?.children ?? [])];
    control.replaceChildren(...views.map((view) => new Option(view.dataset.value, view.dataset.value, false, view === chosen)));
    control.closest("label").hidden = !chosen;
    const wanted = picks.get(control.name);
    if (chosen && wanted && wanted !== chosen.dataset.value) {
      missing.push(`The ${control.name} ${wanted} is not on offer here, so this shows ${chosen.dataset.value}.`);
    }
  }
  section.querySelector(".missing").textContent = missing.join(" ");
}

async function unpack(view) {
  const bytes = Uint8Array.from(atob(view.dataset.packed), (c) => c.charCodeAt(0));
  view.ariaBusy = "true";
  const markup = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  if (view.dataset.packed) view.innerHTML = markup; // unless an earlier call got there first
  for (const inner of all(view, "details[data-value]")) inner.open = true;
  delete view.dataset.packed;
  view.ariaBusy = null;
}

// arrive goes to the section that the address names. The warnings stay in view above it.
async function arrive() {
  await show();
  const section = document.getElementById(readAddress().section);
  if (section?.previousElementSibling) section.scrollIntoView();
  else scrollTo(0, 0);
}

function toggle(fold) {
  const others = readAddress().picks.getAll("open").filter((title) => title !== titleOf(fold));
  pick(fold, { open: fold.open ? others : [...others, titleOf(fold)] });
}

// A zoom belongs to one flame graph, so any other choice ends it.
const choose = (control) => pick(control, { [control.name]: control.value, zoom: "" });

for (const select of all(document, "select[name]")) select.addEventListener("change", () => choose(select));
addEventListener("click", (event) => {
  const button = event.target.closest("button[name]");
  const fold = event.target.closest(".fold > summary")?.parentNode;
  if (button) choose(button);
  if (fold) {
    event.preventDefault();
    toggle(fold);
  }
});
for (const link of all(document, "nav a")) link.addEventListener("click", () => link.hash === location.hash && arrive());
for (const alerts of all(document, ".alerts")) {
  const keepClear = () => (document.documentElement.style.scrollPaddingTop = `${alerts.offsetHeight}px`);
  new ResizeObserver(keepClear).observe(alerts);
  keepClear();
}

// The browser would put back a position from before the views were chosen, which
// is in some other section.
history.scrollRestoration = "manual";
addEventListener("hashchange", arrive);
addEventListener("pageshow", arrive); // after the browser has put back what the controls held

document.documentElement.classList.add("scripted");
for (const view of all(document, "details[data-value]")) view.open = true;
show();
