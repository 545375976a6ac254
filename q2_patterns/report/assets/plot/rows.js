// Axes that list things, such as taxa or classes: which of them are drawn, and in what order.

const ROW_HEIGHT = 19;

// The labels of an axis that lists things at 0, 1, 2 and so on (plots/layout.py), or else null.
function listedOn(axis) {
  return axis?.ticks === "" && axis.ticktext && axis.tickvals.every((at, place) => at === place) ? axis.ticktext : null;
}

// The plot with only the `kept` places of the axis `letter`, in that order.
function withPlaces({ traces, layout }, letter, kept) {
  const axis = layout[`${letter}axis`];
  const newPlaces = new Map(kept.map((place, newPlace) => [place, newPlace]));
  // A point may stand a little off its place, to make room for another.
  const isKept = (at) => at === null || newPlaces.has(Math.round(at));
  const moved = (at) => (at === null ? null : at - Math.round(at) + newPlaces.get(Math.round(at)));

  const movedTrace = (trace) => {
    if (!trace[letter]) return trace;
    const cut = withPoints(trace, trace[letter].map(isKept));
    return { ...cut, [letter]: cut[letter].map(moved) };
  };
  const movedNotes = (layout.annotations ?? []).flatMap((note) => {
    if (note[`${letter}ref`] === "paper") return [note];
    return isKept(note[letter]) ? [{ ...note, [letter]: moved(note[letter]) }] : [];
  });

  const lost = axis.ticktext.length - kept.length;
  const range = axis.range?.map((end) => (end > 0 ? end - lost : end));
  const ticks = { tickvals: kept.map((_, place) => place), ticktext: kept.map((place) => axis.ticktext[place]) };
  const fewestRows = Math.min(3, axis.ticktext.length);
  const height = layout.height - (letter === "y" ? ROW_HEIGHT * Math.min(lost, axis.ticktext.length - fewestRows) : 0);
  return {
    traces: traces.map(movedTrace).filter((trace) => trace[letter]?.length !== 0),
    layout: { ...layout, height, annotations: movedNotes, [`${letter}axis`]: { ...axis, ...ticks, ...(range && { range }) } },
  };
}

// Cuts every list of a trace that has an entry for each point.
function withPoints(part, isKept) {
  return Object.fromEntries(Object.entries(part).map(([key, value]) => {
    if (key === "colorscale" || key === "colorbar" || value === null || typeof value !== "object") return [key, value];
    if (!Array.isArray(value)) return [key, withPoints(value, isKept)];
    return [key, value.length === isKept.length ? value.filter((_, point) => isKept[point]) : value];
  }));
}

// Writes each row's value and interval at its right, as a forest plot does.
function withValuesWritten({ traces, layout }) {
  const isPercent = layout.xaxis?.tickformat?.endsWith("%");
  // The largest value gets three digits or, if it is below 1, two.
  const magnitude = Math.floor(Math.log10(Math.max(0, ...traces.flatMap((trace) => trace.x.map(Math.abs))) || 1));
  const decimals = Math.max(0, (magnitude < 0 ? 1 : 2) - magnitude);
  const written = (value) => (isPercent ? `${Math.round(100 * value)}%` : value.toFixed(decimals).replace("-", "−"));
  const byRow = layout.yaxis.ticktext.map(() => []);
  for (const trace of traces.filter((trace) => trace.name !== "chance")) {
    trace.y.forEach((at, point) => {
      if (at === null || trace.x[point] === null) return;
      const ends = intervalOf(trace, "x", point);
      byRow[Math.round(at)].push(written(trace.x[point]) + (ends ? ` (${ends.map(written).join(" to ")})` : ""));
    });
  }
  const texts = byRow.map((values) => values.join("; "));
  const notes = texts.map((text, y) => ({ text, y, x: 1, xref: "paper", xanchor: "left", showarrow: false }));
  const margin = { ...layout.margin, r: 12 + widest(texts) };
  return { traces, layout: { ...layout, margin, annotations: [...layout.annotations, ...notes] } };
}

function intervalOf(trace, letter, point) {
  const [value, bars] = [trace[letter][point], trace[`error_${letter}`]];
  if ((bars?.array?.[point] ?? null) === null) return null;
  return [value - (bars.arrayminus ?? bars.array)[point], value + bars.array[point]];
}

// A list in which the reader ticks and relabels rows or columns. It changes `items` in place.
function addItemChooser(fieldset, noun, names, items, onChange) {
  const tools = add(fieldset, "div", { className: "member" });
  const search = add(tools, "input", { type: "search", placeholder: `Find a ${noun}`, oninput: filter });
  addButton(tools, "All", () => tickListed(true), `Draw every ${noun} that is listed`);
  addButton(tools, "None", () => tickListed(false), `Draw none of the ${noun}s that are listed`);
  const list = add(fieldset, "div", { className: "list" });
  const lines = items.map((item, place) => {
    const [line, name] = [add(list, "div", { className: "member" }), names[place]];
    const box = add(line, "input", { type: "checkbox", checked: item.isDrawn, ariaLabel: `Draw ${name}`, onchange: read });
    const field = add(line, "input", { type: "text", value: item.label, placeholder: name, ariaLabel: `Label of ${name}`, onchange: read });
    return { item, name, line, box, field };
  });
  list.prepend(...lines.filter(({ item }) => item.isDrawn).map(({ line }) => line));

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    for (const { item, name, line } of lines) line.hidden = !`${name} ${item.label}`.toLowerCase().includes(wanted);
  }

  function tickListed(checked) {
    for (const { line, box } of lines) if (!line.hidden) box.checked = checked;
    read();
  }

  function read() {
    for (const { item, name, box, field } of lines) Object.assign(item, { isDrawn: box.checked, label: field.value || name });
    onChange();
  }
}
