// The legend of a network. It lists only what stands out in the picture.

const LEGEND_WIDTH = 210;
const LEGEND_LINE = 15;

// Each entry has a label, and may be a heading or have a `dot`, a `rim` or a `line` before it.
function legendEntries(figure, scene) {
  const { net, part, coloring, levels } = scene;
  const entries = [];
  if (coloring) {
    const colored = part.near.flatMap((node) => (!net.isRing || net.outer[node] ? [node] : [...part.neighbours[node]].filter((other) => net.outer[other])));
    const codes = new Set(colored.map((node) => coloring.codes[node]));
    const present = levels.filter(({ code }) => codes.has(code));
    entries.push({ label: figure.worded("Legend", coloring.name), isHeading: true }, ...present.map(({ label, color }) => ({ label, dot: color })));
    if (present.length < codes.size) entries.push({ label: coloring.uncolored ?? "other or none", dot: PAGE.grey });
  }
  const styles = new Set(part.links.flatMap((edge) => [activityOf(scene, edge), signOf(scene, edge)]));
  const lines = [...scene.activities, ...Object.values(SIGNED_EDGES)].filter((style) => styles.has(style));
  entries.push(...lines.map((line) => ({ label: line.label, line })));
  const rims = scene.rims.filter((level) => part.near.some((node) => rimOf(scene, node) === level));
  entries.push(...rims.map(({ label, color }) => ({ label: `${net.rims.name} ${label}`, rim: color })));
  if (net.isRing) entries.push({ label: `Pies: each taxon's metabolites, drawn or not, by ${coloring ? "group" : "activity"}` }, { label: scene.ring.note });
  else if (part.links.length) entries.push({ label: `Edge width: ${net.weightMeaning}` });
  if (net.sizeMeaning && !net.isRing) entries.push({ label: `Node size: ${net.sizeMeaning}` });
  return entries.filter(({ label }) => label);
}

// Fills `nColumns` columns from the corner of `layer`, and gives the height of the tallest.
function drawLegend(layer, entries, nColumns) {
  const indentOf = ({ dot, rim, line }) => (dot || rim ? 18 : line ? 32 : 0);
  const wrappedEntries = entries.map((entry) => ({ ...entry, lines: wrapped(entry.label, LEGEND_WIDTH - 20 - indentOf(entry)).slice(0, entry.dot || entry.line ? 4 : undefined) }));
  const heightOf = ({ lines }) => LEGEND_LINE * lines.length + 3;
  const share = wrappedEntries.reduce((sum, entry) => sum + heightOf(entry), 0) / nColumns;
  let [left, top, tallest] = [12, 0, 0];
  for (const entry of wrappedEntries) {
    if (top >= share) [left, top] = [left + LEGEND_WIDTH, 0];
    const middle = top + 16;
    if (entry.dot) shape(layer, "circle", { cx: left + 6, cy: middle, r: 6, fill: entry.dot });
    if (entry.rim) shape(layer, "circle", { cx: left + 6, cy: middle, r: 5, fill: "none", stroke: entry.rim, "stroke-width": 2 });
    if (entry.line) {
      const stroke = { stroke: entry.line.color, "stroke-width": 2, "stroke-dasharray": entry.line.dashes ?? "none" };
      shape(layer, "line", { x1: left, x2: left + 24, y1: middle, y2: middle, ...stroke });
    }
    const style = { x: left + indentOf(entry), "font-weight": entry.isHeading ? "bold" : "normal" };
    entry.lines.forEach((text, row) => shape(layer, "text", { ...style, y: middle + 4 + LEGEND_LINE * row }, text));
    top += heightOf(entry);
    tallest = Math.max(tallest, top + 16);
  }
  return tallest;
}
