// Reads a plot back into a table: each point and line that is drawn, in the units of its axes.

function drawnTable(figure, { traces, layout }) {
  const points = traces.flatMap((trace) => pointsOf(trace, layout));
  if (listedOn(layout.yaxis)) points.sort((one, other) => one.place - other.place);
  const rows = [...points.map(({ row }) => row), ...linesOf(layout)];
  const headers = [...new Set(rows.flatMap((row) => [...row.keys()]))];
  const titles = new Map([...figure.texts].map(([role, text]) => [text, figure.worded(role, text)]));
  const named = headers.map((header) => (titles.get(header) || header).replace(LOG_SCALE, ""));
  return [named, ...rows.map((row) => headers.map((header) => row.get(header)))];
}

const LOG_SCALE = / \(log scale\)$/;
const seriesHeader = (layout) => asTyped(layout.legend?.title?.text || "series");

// An axis's column: its header, and a function from a place on the axis to what the reader reads there.
function columnOf(layout, letter, reference = letter) {
  const axis = layout[reference.replace(letter, `${letter}axis`)] ?? {};
  const [title, labels] = [asTyped(axis.title?.text ?? ""), listedOn(axis)];
  const rounded = (value) => (typeof value === "number" ? +value.toPrecision(6) : asTyped(value));
  if (labels) return { header: title || (letter === "y" ? "row" : "column"), read: (at) => asTyped(labels[Math.round(at)]) };
  if (axis.tickformat?.endsWith("%")) return { header: `${title} (%)`, read: (at) => rounded(100 * at) };
  if (!LOG_SCALE.test(title)) return { header: title || letter, read: rounded };
  // As `abundance_axis` draws them: zeros stand at a tick of their own, and boxes are of logarithms.
  const zero = axis.ticktext?.[0] === "0" ? axis.tickvals[0] : null;
  return { header: title, read: (at) => (at === zero ? 0 : rounded(axis.type === "log" ? at : 10 ** at)) };
}

// Each point's row of the table, and its place on the y axis.
function pointsOf(trace, layout) {
  const letters = ["y", "x"].filter((letter) => trace[letter]);
  if (!listedOn(layout.yaxis)) letters.reverse();
  const columns = letters.map((letter) => [letter, columnOf(layout, letter, trace[`${letter}axis`])]);
  // Where the rows have their own names and no legend is drawn, a trace's name is nowhere to be seen.
  const isNamed = trace.name && (layout.showlegend || !listedOn(layout.yaxis));
  const labels = [trace.customdata, trace.text].find((list) => typeof list?.[0] === "string");
  return (trace[letters[0]] ?? []).flatMap((_, point) => {
    if (letters.some((letter) => trace[letter][point] === null)) return [];
    const row = new Map();
    const put = (header, value) => row.set(row.has(header) ? `${header} (2)` : header, value);
    if (isNamed) put(seriesHeader(layout), asTyped(trace.name));
    for (const [letter, { header, read }] of columns) {
      put(header, read(trace[letter][point]));
      intervalOf(trace, letter, point)?.forEach((end, side) => put(["lower", "upper"][side], read(end)));
    }
    if (trace.type === "heatmap") {
      put(asTyped(trace.meta || "value"), trace.z[point]);
      if (trace.text) put("written", trace.text[point]);
    } else if (trace.meta) put(asTyped(trace.meta), trace.customdata[point]);
    else if (labels && ![...row.values()].includes(asTyped(labels[point]))) put("label", asTyped(labels[point]));
    return [{ row, place: trace.y?.[point] }];
  });
}

// The dashed lines across a plot, such as chance or a cut-off, each under the label that it has there.
function linesOf(layout) {
  return (layout.shapes ?? []).flatMap((line) => {
    const letter = ["x", "y"].find((along) => line.type === "line" && line[`${along}0`] === line[`${along}1`]);
    if (!letter) return [];
    const { header, read } = columnOf(layout, letter, line[`${letter}ref`]);
    return [new Map([[seriesHeader(layout), line.name ? `line: ${asTyped(line.name)}` : "line"], [header, read(line[`${letter}0`])]])];
  });
}
