// Writes the nodes' names where they cover no node and no other name.

const NAME_HEIGHT = 13;
// This many names may stand further off, at the end of a thin line. More lines would pass for edges.
const NAMES_WITH_LINES = 12;
const NEAR_GAPS = [2];
const FAR_GAPS = [2, 16, 32, 56, 90];
const DIRECTIONS = [[0, -1], [0, 1], [1, 0], [-1, 0], [0.7, -0.7], [-0.7, -0.7], [0.7, 0.7], [-0.7, 0.7]];

const shortened = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

// The found and the best connected are named first. A name that has no room waits for a zoom.
function drawNames(layer, { net, part, at, radius }, { width, height }) {
  const boxAround = (node) => ({ x: at(node)[0], y: at(node)[1], halfWidth: radius(node), halfHeight: radius(node) });
  const taken = part.near.map(boxAround);
  const isInside = ({ x, y, halfWidth, halfHeight }) => x >= halfWidth && x <= width - halfWidth && y >= halfHeight && y <= height - halfHeight;
  const isApart = (one, other) => Math.abs(one.x - other.x) >= one.halfWidth + other.halfWidth || Math.abs(one.y - other.y) >= one.halfHeight + other.halfHeight;
  const lines = shape(layer, "g", { stroke: "#222", "stroke-width": 0.5, "stroke-dasharray": "1.5 1.5" });

  part.near.filter((node) => isInside(boxAround(node))).forEach((node, rank) => {
    const [[x, y], label] = [at(node), shortened(net.names[node], 40)];
    const [halfWidth, halfHeight] = [textWidth(label) / 2 + 1, NAME_HEIGHT / 2];
    const choices = (rank < NAMES_WITH_LINES ? FAR_GAPS : NEAR_GAPS).flatMap((gap) => DIRECTIONS.map(([across, down]) => {
      const [endX, endY] = [x + across * (radius(node) + gap), y + down * (radius(node) + gap)];
      return { x: endX + Math.sign(across) * halfWidth, y: endY + Math.sign(down) * halfHeight, halfWidth, halfHeight, gap, endX, endY };
    }));
    const box = choices.find((choice) => isInside(choice) && taken.every((other) => isApart(choice, other)));
    if (!box) return;
    taken.push(box);
    if (!NEAR_GAPS.includes(box.gap)) shape(lines, "line", { x1: x, y1: y, x2: box.endX, y2: box.endY });
    shape(layer, "rect", { x: box.x - halfWidth, y: box.y - halfHeight, width: 2 * halfWidth, height: NAME_HEIGHT, fill: "#fff", opacity: 0.75 });
    shape(layer, "text", { x: box.x, y: box.y + 4, "text-anchor": "middle" }, label);
  });
}

// In a network of two rings, names point outwards, and shrink until each has room.
function drawRingNames(layer, { net, part, at, radius }, ringRadius) {
  const outerSize = Math.min(11, (6 * ringRadius) / net.names.length);
  for (const node of part.near) {
    const [[x, y], [across, down]] = [at(node), net.places[node]];
    const [degrees, side] = [(Math.atan2(down, across) * 180) / Math.PI, across < 0 ? -1 : 1];
    const transform = `translate(${x} ${y}) rotate(${side < 0 ? degrees + 180 : degrees})`;
    const [size, length] = net.outer[node] ? [outerSize, 27] : [10, Math.max(8, Math.floor(ringRadius / 17))];
    const place = { transform, x: (radius(node) + 3.5) * side, y: 3.5, "text-anchor": side < 0 ? "end" : "start" };
    shape(layer, "text", { ...place, "font-size": size }, shortened(net.names[node], length));
  }
}
