// Draws a network's edges and nodes as plain SVG.

const FADED = 0.12;
const PLAIN_EDGE = { color: "#6b7785" };
const SIGNED_EDGES = {
  positive: { label: "positive correlation", color: "#c0392b" },
  // Where activities have the colours, red would pass for one of them.
  quietlyPositive: { label: "positive correlation", color: "#9aa1a9" },
  negative: { label: "negative correlation", color: "#222222" },
  frustrated: { label: "frustrated", color: "#8a9096", dashes: "5 4" },
};
// Where the nodes have the colours, dashes tell the edges' activities apart.
const ACTIVITY_DASHES = [undefined, "8 3 1.5 3", "1.5 2.5", "9 6", "14 3 3 3 3 3", "1.5 7", "6 3"];

// A scene is what one drawing needs: { net, part, at, radius, coloring, levels, activities }.
// A ring's also has its `ring`, the levels of its taxa's `rims`, and `uncutEdges`, with those that had no room.
const levelOf = ({ coloring, levels }, node) => levels.find(({ code }) => code === coloring.codes[node]);
const activityOf = ({ net, activities }, edge) => activities.find(({ code }) => code === net.activities.codes[edge]);
const rimOf = ({ net, rims }, node) => (net.outer[node] ? undefined : rims.find(({ code }) => code === net.rims.codes[node]));
const outerEndOf = (net, edge) => [net.targets[edge], net.sources[edge]].find((node) => net.outer[node]);
const nodeColor = (scene, node) => levelOf(scene, node)?.color ?? (scene.coloring || scene.net.isRing ? PAGE.grey : PAGE.colors[0]);

// The activities as styles of edges: by colour, unless nodes or signs have the colours, and then by dashes.
function activityStyles(figure, net, coloring) {
  if (!net.activities) return [];
  if (!coloring && (net.isRing || !net.isSigned)) return coloredLevels(figure, net.activities);
  // Outside a ring, a solid line is left to the edges that have no activity.
  const dashes = ACTIVITY_DASHES.slice(net.isRing ? 0 : 1);
  return net.activities.levels.map((label, code) => ({ ...PLAIN_EDGE, code, label, dashes: dashes[code % dashes.length] }));
}

// The style of an edge's sign, if it has one to show. A spoke to the outer ring has none.
function signOf({ net, coloring }, edge) {
  if (!net.isSigned || outerEndOf(net, edge) !== undefined) return undefined;
  if (net.dashed[edge]) return SIGNED_EDGES.frustrated;
  if (net.weights[edge] < 0) return SIGNED_EDGES.negative;
  return net.isRing && !coloring ? SIGNED_EDGES.quietlyPositive : SIGNED_EDGES.positive;
}

function edgeStyle(scene, edge) {
  const outerEnd = outerEndOf(scene.net, edge);
  const ofGroup = outerEnd !== undefined && scene.coloring ? { color: nodeColor(scene, outerEnd) } : {};
  return { ...PLAIN_EDGE, ...activityOf(scene, edge), ...signOf(scene, edge), ...ofGroup };
}

function drawEdges(layer, scene) {
  const { edges, links, found } = scene.part;
  const standsOut = new Set(links);
  const usual = edges.length > 300 ? 0.3 : 0.6;
  // The strongest come first in the list, and are drawn last.
  for (const edge of [...edges].reverse()) drawEdge(layer, scene, edge, !found.length ? usual : standsOut.has(edge) ? 1 : FADED / 2);
}

function drawEdge(layer, scene, edge, opacity) {
  const { net, at, radius, part } = scene;
  const [source, target, { color, dashes }] = [net.sources[edge], net.targets[edge], edgeStyle(scene, edge)];
  const [[x1, y1], [x2, y2]] = [at(source), at(target)];
  const share = (Math.abs(net.weights[edge]) - net.strengths[0]) / (net.strengths.at(-1) - net.strengths[0] || 1);
  const isSpoke = net.outer[source] || net.outer[target];
  const group = shape(layer, "g", { opacity: isSpoke && !part.found.length ? opacity / 2 : opacity, "data-ends": `${source} ${target}` });
  const line = { x1, y1, x2, y2, stroke: color, "stroke-width": isSpoke ? 1.1 : 0.8 + 2 * share };
  shape(group, "line", dashes ? { ...line, "stroke-dasharray": dashes } : line);
  if (net.directed) {
    const degrees = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
    const transform = `translate(${x2} ${y2}) rotate(${degrees}) translate(${-radius(target)} 0)`;
    shape(group, "path", { d: "M0 0L-9 -3.5L-9 3.5Z", fill: color, transform });
  }
  shape(group, "title", {}, `${net.names[source]} ${net.directed ? "→" : "–"} ${net.names[target]}\n${net.weights[edge].toPrecision(3)}`);
}

function drawNodes(layer, scene) {
  const { net, part, at, radius } = scene;
  const near = new Set(part.near);
  for (const node of part.nodes) {
    const [cx, cy] = at(node);
    const group = shape(layer, "g", { class: "node", opacity: near.has(node) ? 1 : FADED, "data-node": node });
    const rim = { stroke: part.found.includes(node) ? "#000" : "#fff", "stroke-width": 1.5 };
    shape(group, "circle", { cx, cy, r: radius(node), fill: nodeColor(scene, node), ...rim });
    if (net.isRing && !net.outer[node]) drawPie(group, scene, node);
    shape(group, "title", {}, [net.names[node], ...net.details[node].map((pair) => pair.join(": "))].join("\n"));
  }
}

// A node of the inner ring is a pie of all its links to the outer one, in their colours, within a rim of its own colour.
function drawPie(group, scene, node) {
  const { net, uncutEdges, at, radius, coloring } = scene;
  const spokes = uncutEdges.filter((edge) => outerEndOf(net, edge) !== undefined && [net.sources[edge], net.targets[edge]].includes(node));
  const kinds = spokes.map((edge) => (coloring ? levelOf(scene, outerEndOf(net, edge)) : activityOf(scene, edge)));
  const [[x, y], level] = [at(node), rimOf(scene, node)];
  const r = radius(node) * (level ? 0.68 : 1);
  if (level) shape(group, "circle", { cx: x, cy: y, r: 0.9 * radius(node), fill: "#fff", stroke: level.color, "stroke-width": 0.2 * radius(node) });
  const rim = (turn) => `${x + r * Math.sin(2 * Math.PI * turn)} ${y - r * Math.cos(2 * Math.PI * turn)}`;
  let start = 0;
  for (const kind of [...(coloring ? scene.levels : scene.activities), undefined]) {
    const count = kinds.filter((other) => other === kind).length;
    if (!count) continue;
    const end = start + Math.min(count / spokes.length, 0.9999);
    const d = `M${x} ${y}L${rim(start)}A${r} ${r} 0 ${+(end - start > 0.5)} 1 ${rim(end)}Z`;
    const slice = shape(group, "path", { d, fill: kind?.color ?? PAGE.grey });
    shape(slice, "title", {}, `${net.names[node]}\n${kind?.label ?? "other"}: ${count} of ${spokes.length}`);
    start = end;
  }
}
