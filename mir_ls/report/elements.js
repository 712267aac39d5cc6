// What the pictures share. Strings become text nodes and attribute values, never markup.

const editor = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : null;
const state = editor?.getState() ?? {};

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    // The analysis counts lines from 0, and the page from 1.
    if (name === "line") element.setAttribute("data-line", value + 1);
    else if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A record that outlives the page, which the editor replaces after each edit. */
function remembered(key) {
  return (state[key] ??= {});
}

function remember(record, changes) {
  Object.assign(record, changes);
  editor?.setState(state);
}

function keepScroll(frame, view) {
  frame.scrollTo(view.left ?? 0, view.top ?? 0);
  frame.onscroll = () => remember(view, { left: frame.scrollLeft, top: frame.scrollTop });
}

/** `zoom` takes a factor, or 0 to fit the frame. */
function zoomBar(title, zoom) {
  const button = (text, label, factor) =>
    html("button", { title: label, "aria-label": label, click: () => zoom(factor) }, text);
  const buttons = [button("−", "Zoom out", 0.5), button("+", "Zoom in", 2), button("Fit", "Fit", 0)];
  return html("div", { class: "bar" }, html("h3", {}, title), buttons);
}

function zoomOnWheel(frame, zoom) {
  const wheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.25 : 0.8, event.clientX - frame.getBoundingClientRect().left);
  };
  frame.addEventListener("wheel", wheel, { passive: false });
}

function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

function highest(counts, start = 0, end = counts.length) {
  let most = 0;
  for (let step = start; step < end; step++) most = Math.max(most, counts[step] ?? 0);
  return most;
}

function some(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
