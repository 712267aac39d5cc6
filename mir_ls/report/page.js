// Puts the page together: a section for each function, drawn when it comes near the view.

const LINE_HEIGHT = 18; // That of `.source pre`.

function showPage({ title, functions }) {
  document.title = `${title} · mir-ls`;
  const main = document.querySelector("main");
  const sections = functions.map(heading);
  if (functions.length > 1) main.append(menu(functions, goTo));
  filled(main, {}, [functions.length ? sections : html("p", {}, "This file has no function.")]);

  const waiting = new Map(sections.map((section, index) => [section, functions[index]]));
  function draw(section) {
    const picture = waiting.get(section);
    if (waiting.delete(section)) drawFunction(section, unpacked(picture));
  }
  function goTo(index) {
    // The section above comes near the view too. Drawn later, it would push this one down.
    sections.slice(Math.max(0, index - 1), index + 1).forEach(draw);
    sections[index].scrollIntoView();
  }
  const observer = new IntersectionObserver(
    (entries) => entries.forEach((entry) => entry.isIntersecting && draw(entry.target)),
    { rootMargin: "300px" },
  );
  sections.slice(0, 1).forEach(draw);
  sections.forEach((section) => observer.observe(section));

  const view = remembered(`page ${functions[0]?.name}`);
  if (editor) scrollTo(0, view.top ?? 0);
  addEventListener("scroll", () => remember(view, { top: scrollY }));
  main.addEventListener("click", reveal);
  main.addEventListener("keydown", (event) => event.key === "Enter" && reveal(event));
}

function menu(functions, goTo) {
  const change = (event) => goTo(event.target.selectedIndex);
  const options = functions.map(({ name }) => html("option", {}, name));
  return html("select", { "aria-label": "Function", change }, options);
}

function heading(picture) {
  const warning = "This function has errors, so the figures may be wrong.";
  return html(
    "section",
    {},
    html("h2", { line: picture.line }, picture.name),
    html("p", {}, picture.summary),
    picture.estimate && html("p", {}, picture.estimate),
    picture.has_errors && html("p", { class: "alarm" }, warning),
  );
}

/** Names the fields of the tuples in mir_analysis/ide/pictures/picture.py, and sorts them by register file. */
function unpacked(picture) {
  const blocks = picture.blocks.map(([name, line, start, end, successors, divergence]) =>
    ({ name, line, start, end, successors, divergence }));
  const spills = picture.spills.map(([action, register, file, line, text]) =>
    ({ action, register, file, line, text, step: stepOf(picture.lines, line) }));
  const spilled = new Set(spills.map(({ register }) => register));
  const ranges = picture.ranges.map(([register, declared, file, lanes]) => ({
    register, declared, file,
    lanes: lanes.map(([name, spans]) => ({ name, spans })),
    isSpilled: spilled.has(register),
  }));
  const lists = picture.lists.map(([file, title, line, rows]) => ({ file, title, line, rows }));
  const files = picture.series.length ? picture.series : [["", [], null, "", false]];
  const series = files.map(([file, counts, budget, reason, isOver]) => ({
    file, counts, budget, reason, isOver,
    peak: highest(counts),
    ranges: ranges.filter((range) => (range.file ?? file) === file),
    lists: lists.filter((list) => list.file === file),
    spills: spills.filter((spill) => spill.file === file),
  }));
  return { ...picture, blocks, series };
}

/** The first step on or below a line, or else the last. */
function stepOf(lines, line) {
  let [low, high] = [0, lines.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (lines[middle] < line) low = middle + 1;
    else high = middle;
  }
  return low;
}

function drawFunction(section, picture) {
  if (!picture.blocks.length) return section.append(html("p", {}, "It has no blocks."));
  const view = remembered(`function ${picture.name}`);
  const [left, right] = [html("div"), html("div")];
  const buttons = picture.series.map((series) => {
    const click = () => (remember(view, { file: series.file }), show(series));
    const budget = series.budget === null ? "" : ` / ${series.budget}`;
    return html("button", { click, title: `The peak${budget && " / the budget"}` }, `${series.file} ${series.peak}${budget}`);
  });
  if (picture.series[0].file) section.append(html("div", { class: "bar" }, buttons));
  const lists = html("div");
  section.append(lists, html("div", { class: "panels" }, left, right));
  const painters = [drawGraph(left, picture, (view.graph ??= {}))];
  if (picture.lines.length) painters.push(drawChart(right, picture, (view.chart ??= {})));
  if (!editor) right.append(html("div", { class: "bar" }, html("h3", {}, "Source")), listing(picture));

  function show(series) {
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", picture.series[index] === series));
    lists.replaceChildren(...series.lists.map(valueList));
    painters.forEach((paint) => paint(series));
  }
  const wishes = [
    ({ file }) => file === view.file,
    ({ isOver }) => isOver,
    ({ file, spills }) => file === "VGPR" && spills.length,
    ({ spills }) => spills.length,
    ({ file }) => file === "VGPR",
    ({ peak }) => picture.series.every((other) => other.peak <= peak),
  ];
  show(wishes.map((wish) => picture.series.find(wish)).find(Boolean));
}

/** What is live, or what spills. A row leads to the instruction that computes its first value. */
function valueList({ title, line, rows }) {
  const leadingTo = (line) => (line === null ? {} : { line, tabindex: 0 });
  const row = ([count, what, where, detail, line]) =>
    html("tr", leadingTo(line), [String(count), what, where, detail].map((cell) => html("td", {}, cell)));
  return html("table", { class: "values" }, html("caption", leadingTo(line), title), rows.map(row));
}

function listing({ source, body_line: first }) {
  const numbers = source.map((_, row) => first + row + 1).join("\n");
  return html(
    "div",
    { class: "frame source", "data-first": first + 1 },
    html("pre", { class: "numbers" }, numbers),
    html("pre", {}, source.join("\n")),
  );
}

function reveal({ target }) {
  const line = Number(target.closest("[data-line]")?.dataset.line);
  if (!line) return;
  if (editor) return editor.postMessage({ type: "reveal", line });
  const source = target.closest("section").querySelector(".source");
  if (!source) return;
  const top = Math.max(0, line - source.dataset.first) * LINE_HEIGHT;
  const mark = source.querySelector("mark") ?? source.appendChild(html("mark"));
  Object.assign(mark.style, { top: `${top}px`, width: `${source.scrollWidth}px` });
  source.scrollTo(0, top - 2 * LINE_HEIGHT);
  const below = mark.getBoundingClientRect().bottom + 3 * LINE_HEIGHT - innerHeight;
  if (below > 0) scrollBy(0, below);
}

showPage(JSON.parse(document.getElementById("data").textContent));
