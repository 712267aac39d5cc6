// Pressure over the live ranges, on one axis of steps. Only what is in view is drawn.

const LEFT = 36; // Room for the figures on the axis.
const TOP = 22; // Room for the names of blocks.
const BASE = 142; // Where pressure is zero.
const WIDEST_STEP = 40;

/** Fills `panel`, and returns a function that shows a register file. */
function drawChart(panel, picture, view) {
  const steps = picture.lines.length;
  const pressure = svg("svg", { class: "pressure", height: BASE + 34 });
  const ranges = svg("svg");
  const sheet = html("div", {}, pressure, ranges);
  const frame = html("div", { class: "frame chart" }, sheet);
  const readout = html("p", { class: "readout" }, "Click to go to a line. Ctrl and the wheel zoom.");
  const legend = html("p", { class: "legend" });
  panel.append(zoomBar("Pressure and live ranges", zoom), frame, readout, legend);
  let series, tracks, axis;

  const room = () => Math.max(1, frame.clientWidth - LEFT - 8);
  const stretch = () => (sheet.style.width = `${LEFT + 8 + room() * (view.zoom ?? 1)}px`);
  function zoom(factor, at = frame.clientWidth / 2) {
    const [old, left] = [view.zoom ?? 1, frame.scrollLeft];
    remember(view, { zoom: clamp(old * factor, 1, (WIDEST_STEP * steps) / room()) });
    stretch();
    frame.scrollLeft = ((left + at - LEFT) * view.zoom) / old - at + LEFT;
    draw();
  }
  function draw() {
    stretch();
    axis = axisOf(picture, (room() * (view.zoom ?? 1)) / steps, frame);
    drawPressure(pressure, picture, series, axis);
    const hidden = drawRanges(ranges, picture, tracks, axis);
    legend.textContent = chartLegend(series, hidden);
  }
  function point(event) {
    const step = axis.stepAt(event.clientX - pressure.getBoundingClientRect().left);
    const line = picture.lines[step];
    pressure.querySelector(".hit").setAttribute("data-line", line + 1);
    const figure = series.file && `${series.counts[step]} ${series.file} · `;
    readout.textContent = `${figure}line ${line + 1}: ${picture.source[line - picture.body_line].trim()}`;
  }
  filled(sheet, { mousemove: point, click: point }, []);
  zoomOnWheel(frame, zoom);

  return (chosen) => {
    const isFirst = !series;
    [series, tracks] = [chosen, pack(chosen.ranges)];
    draw();
    if (!isFirst) return;
    keepScroll(frame, view);
    frame.addEventListener("scroll", () => frame.scrollLeft !== axis.left && draw());
    new ResizeObserver(() => frame.clientWidth !== axis.width && draw()).observe(frame);
  };
}

function axisOf(picture, pitch, { scrollLeft: left, clientWidth: width }) {
  const stepAt = (x) => clamp(Math.floor((x + left - LEFT) / pitch), 0, picture.lines.length - 1);
  const x = (step) => clamp(LEFT + step * pitch - left, LEFT, width);
  return { pitch, left, width, stepAt, x, first: stepAt(LEFT), end: stepAt(width) + 1 };
}

function chartLegend(series, hidden) {
  return [
    series.reason && `For ${series.file}s ${series.reason}.`,
    "A bar is a virtual register, with a row for each lane.",
    series.spills.length && "In mir-ls's estimate the red ones are spilled: ▼ save, ▲ reload.",
    hidden && `Zoom in for ${some(hidden, "shorter range")}.`,
  ].filter(Boolean).join(" ");
}

function bands(picture, axis, height) {
  // Narrow bands would only be noise.
  if (axis.pitch * picture.lines.length < 20 * picture.blocks.length) return [];
  return picture.blocks.flatMap(({ start, end }, index) => {
    const [x, width] = [axis.x(start), axis.x(end) - axis.x(start)];
    return index % 2 && width > 3 ? [svg("rect", { class: "band", x, width, height })] : [];
  });
}

function drawPressure(drawing, picture, series, axis) {
  // A budget far above the peak would flatten the curve.
  const showsBudget = series.budget !== null && series.budget <= 3 * series.peak;
  const ceiling = Math.max(series.peak, showsBudget ? series.budget : 0, 1) * 1.12;
  const y = (count) => BASE - ((BASE - TOP) * count) / ceiling;
  const rule = (kind, count) =>
    svg("line", { class: kind, x1: LEFT, x2: axis.width, y1: y(count), y2: y(count) });
  const ticks = new Set([0, series.peak, showsBudget ? 0 : Math.round(series.peak / 2)]);
  const note = { class: "budget-label", x: LEFT + 4 };
  drawing.replaceChildren();
  filled(drawing, { width: axis.width }, [
    bands(picture, axis, BASE + 34),
    [...ticks].flatMap((count) => [
      rule("grid", count),
      svg("text", { class: "axis right", x: LEFT - 5, y: y(count) + 3 }, `${count}`),
    ]),
    series.file && svg("path", { class: "area", d: outline(series.counts, axis, y, 0) }),
    series.isOver && svg("path", { class: "excess", d: outline(series.counts, axis, y, series.budget) }),
    showsBudget && rule("budget", series.budget),
    showsBudget && svg("text", { ...note, y: y(series.budget) - 4 }, `budget ${series.budget}`),
    !showsBudget && series.budget !== null &&
      svg("text", { ...note, y: TOP + 7 }, `budget ${series.budget} ↑`),
    axisLabels(picture, axis),
    svg("rect", { class: "hit", width: axis.width, height: BASE + 34, line: picture.lines[0] }),
    spillMarks(series.spills, axis),
  ]);
}

/** The area above `floor`. Steps that share a pixel show their highest, so no peak is lost. */
function outline(counts, axis, y, floor) {
  const stride = Math.max(1, Math.floor(1 / axis.pitch));
  let d = `M${axis.x(axis.first)} ${y(floor)}`;
  for (let step = axis.first; step < axis.end; step += stride) {
    const end = Math.min(step + stride, axis.end);
    d += `V${y(Math.max(floor, highest(counts, step, end)))}H${axis.x(end)}`;
  }
  return `${d}V${y(floor)}z`;
}

function axisLabels(picture, axis) {
  const labels = [];
  for (const { name, start, end } of picture.blocks) {
    if (axis.x(end) - axis.x(start) > 6 * name.length + 4)
      labels.push(svg("text", { class: "axis", x: axis.x(start) + 2, y: 13 }, name));
  }
  const stride = Math.ceil(110 / axis.pitch);
  for (let step = Math.ceil(axis.first / stride) * stride; step < axis.end; step += stride) {
    const place = { class: "axis", x: axis.x(step), y: BASE + 28 };
    if (place.x < axis.width - 64) labels.push(svg("text", place, `line ${picture.lines[step] + 1}`));
  }
  return labels;
}

function spillMarks(spills, axis) {
  const marks = new Map();
  for (const spill of spills.filter(({ step }) => axis.first <= step && step < axis.end)) {
    const key = `${spill.action} ${Math.round(axis.x(spill.step + 0.5) / 4)}`;
    if (marks.has(key)) marks.get(key).push(spill);
    else marks.set(key, [spill]);
  }
  return [...marks.values()].map(([{ action, step, line, text }, ...others]) => {
    const shape = action === "save" ? `${BASE + 9}l-4 -7h8z` : `${BASE + 10}l-4 7h8z`;
    const title = svg("title", {}, others.length ? `${text}, and ${others.length} more` : text);
    return svg("path", { class: action, line, d: `M${axis.x(step + 0.5)} ${shape}` }, title);
  });
}
