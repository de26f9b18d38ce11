// Zoom, search and keys for the flame graph in view. The zoom and the search
// are in the address, like every other choice.

const drawn = new WeakMap();

// framesOf returns a graph's frames as they were drawn, each before its callees.
function framesOf(figure) {
  if (!drawn.has(figure)) {
    const frames = [];
    for (const element of all(figure, ".frame")) {
      const [left, width, top] = ["x", "width", "y"].map((name) => parseFloat(element.getAttribute(name)));
      const [name, figures] = element.querySelector("title").textContent.split("\n");
      frames.push({ element, left, width, top, name, figures, caller: frames.findLast((frame) => frame.top < top) });
      element.setAttribute("role", "button");
    }
    drawn.set(figure, frames);
  }
  return drawn.get(figure);
}

const within = (frame, outer) => frame !== undefined && (frame === outer || within(frame.caller, outer));
const inView = (frame) => !frame.element.classList.contains("away");
const isMatch = (frame) => frame.element.classList.contains("match");

function zoomTo(frames, target) {
  for (const frame of frames) {
    const caller = within(target, frame);
    frame.element.classList.toggle("away", !caller && !within(frame, target));
    frame.element.setAttribute("x", `${caller ? 0 : (100 * (frame.left - target.left)) / target.width}%`);
    frame.element.setAttribute("width", `${caller ? 100 : (100 * frame.width) / target.width}%`);
    frame.element.tabIndex = frame === target ? 0 : -1; // Tab stops once, and the arrows do the rest
  }
}

// mark marks the frames whose names hold text, and says what it found.
function mark(figure, frames, text) {
  for (const frame of frames) {
    frame.element.classList.toggle("match", text !== "" && frame.name.toLowerCase().includes(text.toLowerCase()));
  }
  const matches = frames.filter(isMatch);
  figure.classList.toggle("searched", text !== "");
  if (matches.length === 0) return text && "No frame drawn here matches.";
  const outermost = matches.filter((frame) => !matches.some((outer) => within(frame.caller, outer)));
  const share = outermost.reduce((sum, frame) => sum + frame.width, 0);
  return `${matches.length} of the frames drawn, with ${share.toFixed(1)}% of the time.`;
}

function neighbour(frames, from, key) {
  const row = frames.filter((frame) => inView(frame) && frame.top === from.top);
  return {
    ArrowUp: from.caller,
    ArrowDown: frames.find((frame) => inView(frame) && frame.caller === from),
    ArrowLeft: row[row.indexOf(from) - 1],
    ArrowRight: row[row.indexOf(from) + 1],
  }[key];
}

function startFlames(section) {
  const search = section.querySelector("input[type=search]");
  let figure;
  let frames = [];
  const frameAt = (event) => frames.find((frame) => frame.element.contains(event.target));
  const zoom = (frame) => pick(section, { zoom: frames.indexOf(frame) });
  const describe = (frame) => {
    if (frame) figure.querySelector("figcaption").textContent = `${frame.name}: ${frame.figures}`;
  };
  // The caption stays at the foot of the window, where it could cover the frame with the focus.
  const uncover = (frame) => {
    const covered = frame.element.querySelector("rect").getBoundingClientRect().bottom - figure.lastElementChild.getBoundingClientRect().top;
    if (covered > 0) scrollBy(0, Math.ceil(covered));
  };

  document.addEventListener("shown", () => {
    const { picks } = readAddress();
    [figure] = shown(section, ".flame");
    frames = figure ? framesOf(figure) : [];
    search.value = picks.get("find") ?? "";
    section.querySelector("output").value = figure ? mark(figure, frames, search.value) : "";
    const target = frames[Number(picks.get("zoom"))] ?? frames[0];
    zoomTo(frames, target);
    describe(target);
  });

  search.addEventListener("input", () => pick(search, { find: search.value, zoom: "" }));
  search.addEventListener("keydown", (event) => event.key === "Enter" && frames.find(isMatch)?.element.focus());
  section.addEventListener("click", (event) => frameAt(event) && zoom(frameAt(event)));
  section.addEventListener("mouseover", (event) => describe(frameAt(event)));
  section.addEventListener("focusin", (event) => {
    const focused = frameAt(event);
    if (focused) for (const frame of frames) frame.element.tabIndex = frame === focused ? 0 : -1;
    describe(focused);
    if (focused) requestAnimationFrame(() => uncover(focused)); // after the browser's own scrolling
  });
  section.addEventListener("keydown", (event) => {
    const frame = frameAt(event);
    if (!frame || event.altKey || event.ctrlKey || event.metaKey) return;
    const matches = frames.filter((other) => inView(other) && isMatch(other));
    if (event.key.startsWith("Arrow")) neighbour(frames, frame, event.key)?.element.focus();
    else if (event.key === "Enter" || event.key === " ") zoom(frame);
    else if (event.key === "Escape") zoom(frames[0]);
    else if (event.key === "/") search.focus();
    else if (event.key === "n") (matches.find((other) => frames.indexOf(other) > frames.indexOf(frame)) ?? matches[0])?.element.focus();
    else return;
    event.preventDefault();
  });
}

all(document, "#profiles").forEach(startFlames);
