// Writes the nodes' names where they cover no node and no other name.

const NAME_HEIGHT = 13;
// This many names may stand further off, at the end of a thin line. More lines would pass for edges.
const NAMES_WITH_LINES = 12;
// A name stays this far from other nodes, so that it is not taken for theirs, and twice as far from a hub.
const CLEARANCE = 6;
const NEAR_GAPS = [2];
const FAR_GAPS = [2, 16, 32, 56, 90, 130, 180, 240];
const DIRECTIONS = [[0, -1], [0, 1], [1, 0], [-1, 0], [0.9, -0.9], [-0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]];
const FAR_DIRECTIONS = [...DIRECTIONS, ...[-0.9, 0.9].flatMap((long) => [-0.4, 0.4].flatMap((short) => [[long, short], [short, long]]))];

// The middle goes, since the end holds the code or the level that tells like names apart.
function shortened(text, length) {
  const tail = Math.floor(length * 0.4);
  return text.length > length ? `${text.slice(0, length - tail - 1)}…${text.slice(-tail)}` : text;
}

// The found, the best connected and the largest are named first. A name that has no room waits for a zoom.
function drawNames(layer, { net, part, at, radius }, { width, height }) {
  const boxAround = (node, gap = 0) => ({ x: at(node)[0], y: at(node)[1], halfWidth: radius(node) + gap, halfHeight: radius(node) + gap, node });
  const largest = [...part.near].sort((one, other) => radius(other) - radius(one));
  const inTurn = [...new Set([...part.found, ...part.near.flatMap((node, place) => [node, largest[place]])])];
  const taken = inTurn.map((node, rank) => boxAround(node, (rank < NAMES_WITH_LINES ? 2 : 1) * CLEARANCE));
  const isInside = ({ x, y, halfWidth, halfHeight }) => x >= halfWidth && x <= width - halfWidth && y >= halfHeight && y <= height - halfHeight;
  const isApart = (one, other) => Math.abs(one.x - other.x) >= one.halfWidth + other.halfWidth || Math.abs(one.y - other.y) >= one.halfHeight + other.halfHeight;
  const isFree = (box, node) => taken.every((other) => other.node === node || isApart(box, other));
  const missesNames = (point) => taken.every((other) => "node" in other || !other.halfWidth || isApart(point, other));

  inTurn.filter((node) => isInside(boxAround(node))).forEach((node, rank) => {
    const [[x, y], label] = [at(node), shortened(net.names[node], 40)];
    const [halfWidth, halfHeight] = [textWidth(label) / 2 + 1, NAME_HEIGHT / 2];
    const choices = (rank < NAMES_WITH_LINES ? FAR_GAPS : NEAR_GAPS).flatMap((gap) => (gap > NEAR_GAPS[0] ? FAR_DIRECTIONS : DIRECTIONS).map(([across, down]) => {
      const pointAt = (distance) => ({ x: x + across * (radius(node) + distance), y: y + down * (radius(node) + distance), halfWidth: 0, halfHeight: 0 });
      const end = pointAt(gap);
      const line = gap > NEAR_GAPS[0] ? Array.from({ length: Math.ceil(gap / 8) + 1 }, (_, step) => pointAt(Math.min(8 * step, gap))) : [];
      // A name above or below its node slides along, to stay inside the picture.
      const middle = across ? end.x + Math.sign(across) * halfWidth : Math.min(Math.max(x, halfWidth), width - halfWidth);
      return { x: middle, y: end.y + Math.sign(down) * halfHeight, halfWidth, halfHeight, line };
    }));
    const open = choices.filter((choice) => isInside(choice) && isFree(choice, node));
    // A hub in a dense core is ringed by other nodes, so its line has to pass over them.
    const box = open.find(({ line }) => line.every((point) => isFree(point, node))) ?? open.find(({ line }) => line.every(missesNames));
    if (!box) return;
    taken.push(box, ...box.line);
    if (box.line.length) {
      const end = box.line.at(-1);
      shape(layer, "polyline", { points: `${x},${y} ${end.x},${end.y}`, stroke: "#000", "stroke-width": 0.8, "stroke-dasharray": "1.5 1.5", fill: "none" });
      // The dot tells the named node from those that the line passes over.
      shape(layer, "circle", { cx: x, cy: y, r: 2, fill: "#000" });
    }
    shape(layer, "rect", { x: box.x - halfWidth, y: box.y - halfHeight, width: 2 * halfWidth, height: NAME_HEIGHT, fill: "#fff", opacity: 0.75 });
    shape(layer, "text", { x: box.x, y: box.y + 4, "text-anchor": "middle" }, label);
  });
}
