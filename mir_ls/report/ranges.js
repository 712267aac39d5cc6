// The live ranges. Registers that are never live together share tracks, one track for each lane.

/** Gives each range the first tracks that are free. Places count half steps. */
function pack(ranges) {
  const placed = ranges.map((range) => {
    const live = range.lanes.filter(({ spans }) => spans.length);
    const start = Math.min(...live.map(({ spans }) => spans[0][0]));
    return { ...range, start, end: Math.max(...live.map(({ spans }) => spans.at(-1)[1])) };
  });
  // Long ranges get tracks of their own at the top, or short ones would scatter them.
  const last = placed.reduce((most, range) => Math.max(most, range.end), 0);
  const isLong = (range) => last > 1000 && range.end - range.start > last / 50;
  let count = 0;
  for (const group of [placed.filter(isLong), placed.filter((range) => !isLong(range))]) {
    const busyUntil = [];
    for (const range of group.sort((a, b) => a.start - b.start || b.end - a.end)) {
      let track = 0;
      for (let next = 0; next < track + range.lanes.length; next++)
        if (busyUntil[next] > range.start) track = next + 1;
      range.lanes.forEach((_, lane) => (busyUntil[track + lane] = range.end));
      range.track = count + track;
    }
    count += busyUntil.length;
  }
  return { placed, count };
}

/** Returns how many ranges in view are too short to draw. */
function drawRanges(drawing, picture, { placed, count }, axis) {
  const pitch = clamp(Math.floor(340 / count), 3, 16);
  const height = count * pitch + 6;
  const inView = placed.filter(({ start, end }) => end > 2 * axis.first && start < 2 * axis.end);
  const shown = inView.filter(({ start, end }) => (end - start) * axis.pitch >= 2);
  const bars = shown.map((range) => drawRange(range, picture, axis, pitch));
  drawing.replaceChildren();
  filled(drawing, { width: axis.width, height }, [bands(picture, axis, height), bars]);
  return inView.length - shown.length;
}

function drawRange(range, picture, axis, pitch) {
  const [x, y] = [axis.x(range.start / 2), range.track * pitch];
  const [width, height] = [axis.x(range.end / 2) - x, range.lanes.length * pitch - 1];
  const lineAt = (place) => picture.lines[place >> 1];
  const describe = (spans) =>
    spans.slice(0, 4).map(([start, end]) => `${lineAt(start) + 1}–${lineAt(end - 1) + 1}`).join(", ") +
    (spans.length > 4 ? ", …" : "");
  const lanes = range.lanes.map(({ name, spans }, lane) => {
    // The lanes of one register are nearer to each other than to the next register.
    const thickness = pitch - (lane === range.lanes.length - 1 ? 1 : pitch > 5 ? 0.4 : 0);
    const boxes = spans.map(([start, end]) => {
      const [left, right] = [axis.x(start / 2), axis.x(end / 2)];
      const gap = right - left > 4 ? 1 : 0;
      return `M${left} ${y + lane * pitch}H${right - gap}v${thickness}H${left}z`;
    });
    const title = `${range.register}${name && `.${name}`} (${range.declared}): lines ${describe(spans)}`;
    return spans.length && svg("path", { class: "lanes", d: boxes.join("") }, svg("title", {}, title));
  });
  const hasRoom = height >= 9 && width > 6.7 * range.register.length + 4;
  return svg(
    "g",
    { class: range.isSpilled ? "range spilled" : "range", line: lineAt(range.start) },
    svg("title", {}, `${range.register} (${range.declared})`),
    svg("rect", { class: "hull", x, y, width, height }),
    lanes,
    hasRoom && svg("text", { x: x + 2, y: y + Math.min(height, 15) / 2 + 4 }, range.register),
  );
}
