"use strict";

// Without this script every panel is still there, folded.
function startPicker(form) {
  const panels = [...document.querySelectorAll(".panel")];
  const show = (wanted) => {
    // Each axis offers only what exists under the choices before it.
    let matches = panels;
    for (const axis of ["path", "shape", "codec"]) {
      const values = [...new Set(matches.map((panel) => panel.dataset[axis]))];
      const value = values.includes(wanted[axis]) ? wanted[axis] : values[0];
      form.elements[axis].replaceChildren(...values.map((v) => new Option(v, v, false, v === value)));
      matches = matches.filter((panel) => panel.dataset[axis] === value);
    }
    for (const panel of panels) {
      panel.classList.add("picked");
      panel.open = panel === matches[0];
      panel.hidden = !panel.open;
    }
    matches[0].querySelectorAll(".ratio").forEach((chart, i) => {
      chart.hidden = i !== form.elements.baseline.selectedIndex;
    });
  };
  show(panels.find((panel) => panel.open).dataset);
  form.addEventListener("change", () => show(Object.fromEntries(new FormData(form))));
  form.hidden = false;
}

function startFlame(figure) {
  const hint = "Choose a frame to zoom in, and the top one to zoom out.";
  const caption = figure.querySelector("figcaption");
  const frames = [...figure.querySelectorAll(".frame")].map((element) => {
    const [left, width, depth] = ["x", "width", "y"].map((name) => parseFloat(element.getAttribute(name)));
    return { element, left, width, depth };
  });
  const holds = (outer, inner) => {
    const middle = inner.left + inner.width / 2;
    return outer.depth <= inner.depth && outer.left <= middle && middle <= outer.left + outer.width;
  };
  const zoom = (target) => {
    for (const frame of frames) {
      const caller = holds(frame, target);
      frame.element.classList.toggle("away", !caller && !holds(target, frame));
      frame.element.setAttribute("x", `${caller ? 0 : (100 * (frame.left - target.left)) / target.width}%`);
      frame.element.setAttribute("width", `${caller ? 100 : (100 * frame.width) / target.width}%`);
    }
    caption.textContent = target === frames[0] ? hint : target.element.querySelector("title").textContent;
  };
  for (const frame of frames) {
    frame.element.setAttribute("tabindex", "0");
    frame.element.setAttribute("role", "button");
    frame.element.addEventListener("click", () => zoom(frame));
    frame.element.addEventListener("keydown", (event) => {
      if (event.key === "Enter") zoom(frame);
      if (event.key === "Escape") zoom(frames[0]);
    });
  }
  caption.textContent = hint;
}

document.querySelectorAll("#picker").forEach(startPicker);
document.querySelectorAll(".flame").forEach(startFlame);
