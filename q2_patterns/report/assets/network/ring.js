// Lays out a network of two layers: taxa on an inner ring, and their metabolites on an outer one.
// It holds as many as can be named in type that a journal accepts, so it depends on the width.

// In pixels, which print at 5.3 and 6.4 points.
const [SMALLEST_RING_TYPE, LARGEST_RING_TYPE] = [9, 11];
// What each node takes of its ring, in heights of the type.
const RING_SLOT = 1.45;
const [LEAST_INNER_RING, MOST_INNER_RING] = [0.3, 0.58];
const LONGEST_OUTER_NAME = 130;
const NAME_GAP = 3.5;

// The ring of a square picture. `part` is cut down to what has room, unless `drawsAll`. Found
// nodes and their neighbours always stay.
function ringOf(net, part, side, drawsAll) {
  const type = Math.min(LARGEST_RING_TYPE, Math.max(SMALLEST_RING_TYPE, side / 55));
  const radius = side / 2 - Math.min(LONGEST_OUTER_NAME, side / 4.4);
  const wanted = new Set(part.found.length ? part.near : []);
  const withRoom = (nodes, ringRadius, gaps, strength) => {
    const room = Math.max(1, Math.floor((2 * Math.PI * ringRadius) / (RING_SLOT * type)) - gaps);
    const inTurn = [...nodes].sort((one, other) => wanted.has(other) - wanted.has(one) || strength(other) - strength(one));
    return inTurn.filter((node, place) => drawsAll || place < room || wanted.has(node));
  };

  const [allInner, allOuter] = [false, true].map((isOuter) => part.nodes.filter((node) => net.outer[node] === isOuter));
  const longestName = Math.max(0, ...allInner.map((node) => textWidth(net.names[node], `${type}px`)));
  const innerShare = Math.min(MOST_INNER_RING, Math.max(LEAST_INNER_RING, 1 - (longestName + 3 * type) / radius));
  const inner = new Set(withRoom(allInner, innerShare * radius, 0, (node) => net.sizes[node]));
  // Metabolites of a pathway or class come first, and then those that most of the taxa share.
  const isGrouped = (node) => Boolean(net.groups) && net.groups.codes[node] >= 0;
  const nTaxa = (node) => [...part.neighbours[node]].filter((other) => inner.has(other)).length;
  const nSections = new Set(allOuter.map((node) => net.sections[node])).size;
  const outer = withRoom(allOuter, radius, nSections, (node) => isGrouped(node) * inner.size + nTaxa(node));

  const places = [];
  const innerSlot = placeOnCircle(places, [...inner], innerShare, (node) => net.rims?.codes[node] ?? 0, 0);
  const outerSlot = placeOnCircle(places, outer, 1, (node) => net.sections[node], 1);
  const isDrawn = (node) => node in places;
  const hasEnds = (edge) => isDrawn(net.sources[edge]) && isDrawn(net.targets[edge]);
  const drawn = { nodes: part.nodes.filter(isDrawn), near: part.near.filter(isDrawn), edges: part.edges.filter(hasEnds), links: part.links.filter(hasEnds) };
  const cuts = [
    inner.size < allInner.length && `the top ${inner.size} of ${allInner.length} taxa by ${net.sizeMeaning || "their order"}`,
    outer.length < allOuter.length && `the top ${outer.length} of ${allOuter.length} metabolites by ${net.groups ? "group and " : ""}number of taxa`,
  ].filter(Boolean);
  const note = cuts.length ? `Drawn are ${cuts.join(", and ")}${wanted.size ? ", among them all those found and their neighbours" : ""}` : "";
  return { part: { ...part, ...drawn }, places, type, radius, innerShare, innerSlot, outerSlot, outerRoom: side / 2 - radius, note };
}

// Section by section, with `gap` empty slots after each. It gives a slot's length on a circle of radius 1.
function placeOnCircle(places, nodes, radius, sectionOf, gap) {
  const sections = [...new Set(nodes.map(sectionOf))].sort((one, other) => one - other);
  const step = (2 * Math.PI) / (nodes.length + gap * sections.length || 1);
  [...nodes].sort((one, other) => sectionOf(one) - sectionOf(other) || one - other).forEach((node, place) => {
    const angle = step * (place + gap * sections.indexOf(sectionOf(node)));
    places[node] = [radius * Math.sin(angle), -radius * Math.cos(angle)];
  });
  return radius * step;
}

// `scale` is the outer ring's radius, as it is zoomed.
function ringNodeRadius(net, ring, scale, node) {
  return net.outer[node] ? Math.min(4.5, 0.4 * scale * ring.outerSlot) : Math.min(1.2 * ring.type, 0.42 * scale * ring.innerSlot);
}

// Names point outwards. They shrink only where the reader has asked for more nodes than have room.
function drawRingNames(layer, { net, part, at, radius, ring }, scale) {
  for (const node of part.near) {
    const [[x, y], [across, down]] = [at(node), ring.places[node]];
    const [degrees, side] = [(Math.atan2(down, across) * 180) / Math.PI, across < 0 ? -1 : 1];
    const transform = `translate(${x} ${y}) rotate(${side < 0 ? degrees + 180 : degrees})`;
    const [slot, room] = net.outer[node] ? [ring.outerSlot, ring.outerRoom] : [ring.innerSlot, scale * (1 - ring.innerShare) - 2 * NAME_GAP];
    const [size, start] = [Math.min(ring.type, scale * slot), radius(node) + NAME_GAP];
    let length = net.names[node].length;
    while (length > 5 && textWidth(shortened(net.names[node], length), `${size}px`) > room - start) length -= 1;
    const place = { transform, x: start * side, y: 0.35 * size, "text-anchor": side < 0 ? "end" : "start" };
    shape(layer, "text", { ...place, "font-size": size }, shortened(net.names[node], length));
  }
}
