// The control-flow graph. dagre places the blocks and routes the edges.

// dagre's time grows faster than the graph, and the page waits for it.
const MOST_BLOCKS = 600;
const MOST_EDGES = 1200;
// It routes an edge through each row that it passes: 200 exits to one block took over 15 seconds.
const MOST_ROWS_PASSED = 800;
const MARGIN = 12;
const SELF_LOOP_REACH = 30;

/** Fills `panel`, and returns a function that colours the blocks by a register file. */
function drawGraph(panel, picture, view) {
  const frame = html("div", { class: "frame graph" });
  const legend = html("p", { class: "legend" });
  const edges = picture.blocks.reduce((sum, block) => sum + block.successors.length, 0);
  if (picture.blocks.length > MOST_BLOCKS || edges > MOST_EDGES) {
    const size = `${some(picture.blocks.length, "block")} and ${some(edges, "edge")}`;
    const limit = `${some(MOST_BLOCKS, "block")} and ${some(MOST_EDGES, "edge")}`;
    frame.append(html("p", {}, `This function has ${size}. The graph is drawn up to ${limit}.`));
    panel.append(html("div", { class: "bar" }, html("h3", {}, "Control flow")), frame);
    return () => {};
  }
  const layout = layOut(picture.blocks);
  const omitted = edges - layout.edgeCount();
  const { x, y, width, height } = boundsOf(layout);
  const nodes = svg("g");
  const arrows = layout.edges().map((edge) => drawEdge(layout, edge, picture.blocks[edge.v]));
  const drawing = svg("svg", { viewBox: `${x} ${y} ${width} ${height}` }, arrowHead(), arrows, nodes);
  frame.append(drawing);
  panel.append(zoomBar("Control flow", zoom), frame, legend);

  const fitting = () => Math.min(1, (frame.offsetWidth - 18) / width);
  const scale = () => view.scale ?? Math.max(0.6, fitting());
  const resize = () => filled(drawing, { width: width * scale(), height: height * scale() }, []);
  function zoom(factor) {
    const [old, left, top] = [scale(), frame.scrollLeft, frame.scrollTop];
    const whole = Math.min(fitting(), (parseFloat(getComputedStyle(frame).maxHeight) - 2) / height);
    remember(view, { scale: factor ? clamp(old * factor, whole, 2) : whole });
    resize();
    const middle = frame.clientWidth / 2;
    frame.scrollTo(((left + middle) * scale()) / old - middle, (top * scale()) / old);
  }
  resize();
  view.left ??= (layout.node(0).x - x) * scale() - frame.clientWidth / 2;
  keepScroll(frame, view);
  zoomOnWheel(frame, zoom);

  const diverges = picture.blocks.some((block) => block.divergence);
  return (series) => {
    nodes.replaceChildren(...picture.blocks.map((b, n) => drawBlock(b, layout.node(n), series)));
    legend.textContent = [
      series.file && `Orange is high ${series.file} pressure.`,
      diverges && "Dashed edges leave a divergent branch.",
      omitted && `→ names the target of a long edge that is not drawn (${omitted} in all).`,
      picture.why_no_divergence && `Divergence is not marked: ${picture.why_no_divergence}.`,
    ].filter(Boolean).join(" ");
  };
}

function layOut(blocks) {
  const layout = new dagre.graphlib.Graph();
  layout.setGraph({ nodesep: 22, ranksep: 26, edgesep: 14 });
  const far = blocks.map(() => []);
  const edges = blocks.flatMap(({ successors }, from) => successors.map((to) => [from, to]));
  const omitted = tooLong(edges, rowsOf(blocks));
  for (const [from, to] of omitted) far[from].push(blocks[to].name);
  blocks.forEach(({ divergence }, index) => {
    const [first, ...others] = far[index];
    const jumps = first && `→ ${first}${others.length ? ` +${others.length}` : ""}`;
    const notes = [divergence, jumps].filter(Boolean);
    layout.setNode(index, { width: 124, height: 38 + 14 * notes.length, notes });
  });
  for (const edge of edges) if (!omitted.has(edge)) layout.setEdge(...edge, {});
  dagre.layout(layout);
  return layout;
}

/** dagre's own size covers the blocks, but not an edge that runs outside them. */
function boundsOf(layout) {
  const corners = layout.nodes().flatMap((index) => {
    const { x, y, width, height } = layout.node(index);
    const loop = layout.hasEdge(index, index) ? SELF_LOOP_REACH : 0;
    return [{ x: x - width / 2, y: y - height / 2 }, { x: x + width / 2 + loop, y: y + height / 2 }];
  });
  const routed = layout.edges().filter(({ v, w }) => v !== w);
  const points = [...corners, ...routed.flatMap((edge) => layout.edge(edge).points)];
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [x, y] = [Math.min(...xs) - MARGIN, Math.min(...ys) - MARGIN];
  return { x, y, width: Math.max(...xs) + MARGIN - x, height: Math.max(...ys) + MARGIN - y };
}

/** About how far down each block will be: its longest path from the top, without back edges. */
function rowsOf(blocks) {
  const [seen, order, rows] = [new Set(), [], blocks.map(() => 0)];
  function visit(index) {
    if (seen.has(index)) return;
    seen.add(index);
    blocks[index].successors.forEach(visit);
    order.unshift(index);
  }
  blocks.forEach((_, index) => visit(index));
  for (const from of order) {
    seen.delete(from);
    for (const to of blocks[from].successors)
      if (seen.has(to)) rows[to] = Math.max(rows[to], rows[from] + 1);
  }
  return rows;
}

function tooLong(edges, rows) {
  const passed = ([from, to]) => Math.max(0, Math.abs(rows[to] - rows[from]) - 1);
  const shortestFirst = edges.toSorted((a, b) => passed(a) - passed(b));
  let total = 0;
  return new Set(shortestFirst.filter((edge) => (total += passed(edge)) > MOST_ROWS_PASSED));
}

function arrowHead() {
  const size = { markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse" };
  const place = { id: "arrow", refX: 8, refY: 4, orient: "auto" };
  return svg("marker", { ...size, ...place }, svg("path", { d: "M0 0L8 4L0 8z" }));
}

function drawEdge(layout, edge, from) {
  const d = edge.v === edge.w ? selfLoop(layout.node(edge.v)) : curve(layout.edge(edge).points);
  const kind = from.divergence ? "edge divergent" : "edge";
  return svg("path", { class: kind, d, "marker-end": "url(#arrow)" });
}

function selfLoop({ x, y, width }) {
  return `M${x + width / 2} ${y + 10}c${SELF_LOOP_REACH} 14 ${SELF_LOOP_REACH} -34 0 -20`;
}

function curve([first, ...rest]) {
  const bends = rest.slice(0, -1).map(({ x, y }, index) => {
    const next = rest[index + 1];
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return `M${first.x} ${first.y}${bends.join("")}L${rest.at(-1).x} ${rest.at(-1).y}`;
}

function drawBlock(block, { x, y, width, height, notes }, series) {
  const peak = highest(series.counts, block.start, block.end);
  const size = some(block.end - block.start, "instruction");
  const isOver = series.isOver && peak > series.budget;
  const figure = `${peak} ${series.file}${isOver ? ` > ${series.budget}` : ""}`;
  const text = (row, kind, words) =>
    svg("text", { class: kind, x, y: y - height / 2 + 16 + 14 * row }, words);
  const node = svg(
    "g",
    { class: block.divergence ? "block divergent" : "block", line: block.line, tabindex: 0 },
    svg("title", {}, `${block.name}, line ${block.line + 1}: ${size}`),
    svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 5 }),
    text(0, "name", block.name),
    text(1, isOver ? "over" : "", series.file && block.end > block.start ? figure : size),
    notes.map((note, row) => text(2 + row, "", note)),
  );
  // A function far below its budget stays cool. The square sets blocks near the peak apart.
  const hottest = Math.max(series.peak, series.budget / 4, 1);
  node.style.setProperty("--heat", `${100 * (peak / hottest) ** 2}%`);
  return node;
}
