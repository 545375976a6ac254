// A network with its controls: search, colours, a threshold, and downloads of what stands out.

// Below this width the legend goes under the picture.
const LEGEND_BESIDE_FROM = 640;
// On the page, rings are drawn for a journal's two columns and then scaled, so that they can be saved as they are.
const RING_MM = 183;

viewers.network = (figure, content) => {
  const { element, controls, redraw } = figure;
  const strengths = [...new Set(content.weights.map(Math.abs))].sort((a, b) => a - b);
  const net = { ...content, strengths, isSigned: content.weights.some((weight) => weight < 0) || content.dashed.includes(true) };
  const { isRing } = net;
  const view = new NetworkView(net, redraw);
  // The nodes that the reader found or clicked, if any, and the size that the view was fitted to.
  let picked = null;
  let fittedTo = null;
  let part;

  const svg = shape(element, "svg", { "font-family": FONT, "font-size": 12, tabindex: 0 });
  const facts = add(element.parentNode, "div", { className: "picked" });
  const search = add(controls, "input", { type: "search", placeholder: "Find a name or id", title: "Part several by commas", oninput: find });
  const onlyPicked = addCheckbox(controls, "Only their links", false, refit);
  const color = addSelect(controls, "Colour", isRing ? [] : net.colorings.map((c) => c.name), 0, redraw);
  const sliderLabel = add(controls, "label", { textContent: "Weakest edge ", hidden: strengths.length < 2 });
  const slider = add(sliderLabel, "input", { type: "range", min: 0, max: strengths.length - 1, value: 0, oninput: redraw });
  const showNames = addCheckbox(controls, "Names", true, redraw);
  const drawsAll = addCheckbox(controls, "Every node", false, redraw);
  view.listen(svg, add(controls, "span"), refit, click);
  const status = add(controls, "span", { role: "status" });
  figure.box.querySelector(".meanings").before(
    addButton(controls, "TSV as shown", () => save(linksTsv(net, part), `${figure.name}-shown.tsv`)),
    addButton(controls, "GraphML as shown", () => save(linksGraphml(net, part), `${figure.name}-shown.graphml`)),
  );

  function refit() {
    fittedTo = null;
    redraw();
  }

  function find() {
    picked = search.value.trim() ? new Set(nodesNamed(net, search.value)) : null;
    refit();
  }

  function click(node) {
    if (node === undefined && !picked) return;
    picked = node === undefined ? null : new Set([Number(node)]);
    search.value = net.names[node] ?? "";
    (onlyPicked.checked ? refit : redraw)();
  }

  function pictureSize(width) {
    const own = width >= LEGEND_BESIDE_FROM ? width - LEGEND_WIDTH : width;
    const count = part.nodes.length;
    return { width: own, height: isRing ? own : Math.min(own, count > 40 ? 560 : count > 12 ? 420 : 300) };
  }

  function draw() {
    const weakest = strengths[slider.value] ?? 0;
    part = partOf(net, weakest, picked);
    const uncutEdges = part.edges;
    if (onlyPicked.checked) part = { ...part, nodes: part.near, edges: part.links };
    const width = isRing && !figure.widthMm ? Math.round(RING_MM / MM_PER_PIXEL) : figure.width;
    const picture = pictureSize(width);
    const ring = isRing ? ringOf(net, part, picture.width, drawsAll.checked) : null;
    part = ring?.part ?? part;
    drawsAll.parentNode.hidden = !drawsAll.checked && !ring?.note;
    if (fittedTo !== JSON.stringify(picture)) {
      if (ring) view.fitRing(ring, picture);
      else view.fit(part.found.length ? part.near : [...net.names.keys()], picture);
    }
    fittedTo = JSON.stringify(picture);
    const at = (node) => view.at((ring ?? net).places[node]);
    const radius = (node) => (ring ? ringNodeRadius(net, ring, view.scaleY, node) : (net.names.length > 120 ? 3.5 : 6) * (1 + 0.9 * net.sizes[node]));

    const coloring = isRing ? net.groups : net.colorings[color.value];
    const activities = activityStyles(figure, net, coloring);
    const [levels, rims] = [coloring, net.rims].map((own) => (own ? coloredLevels(figure, own) : []));
    const scene = { net, part, at, radius, coloring, activities, levels, ring, rims, uncutEdges };
    paint(scene, width, picture);
    describe(scene, weakest);
  }

  function paint(scene, width, picture) {
    svg.replaceChildren();
    const paper = shape(svg, "rect", { width, fill: "#fff" });
    const clip = `picture-${element.dataset.figure}`;
    shape(shape(svg, "clipPath", { id: clip }), "rect", picture);
    const inside = shape(svg, "g", { "clip-path": `url(#${clip})` });
    drawEdges(shape(inside, "g", {}), scene);
    drawNodes(shape(inside, "g", {}), scene);
    const names = shape(inside, "g", { class: "names", "pointer-events": "none" });
    if (showNames.checked && isRing) drawRingNames(names, scene, view.scaleY);
    else if (showNames.checked) drawNames(names, scene, picture);

    const isBeside = picture.width < width;
    const legend = shape(svg, "g", { class: "legend", transform: isBeside ? `translate(${picture.width} 0)` : `translate(0 ${picture.height})` });
    const legendHeight = drawLegend(legend, legendEntries(figure, scene), isBeside ? 1 : Math.max(1, Math.floor(width / LEGEND_WIDTH)));
    const height = isBeside ? Math.max(picture.height, legendHeight) : picture.height + legendHeight;
    paper.setAttribute("height", height);
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  }

  function describe(scene, weakest) {
    const { nodes, edges, found, near } = part;
    onlyPicked.parentNode.hidden = !found.length;
    if (found.length) status.textContent = `${found.length} found, with ${counted(near.length - found.length, "neighbour")}`;
    else if (picked) status.textContent = "No node that is drawn matches";
    else status.textContent = `${counted(nodes.length, "node")}, ${counted(edges.length, "edge")}${edges.length ? ` of ${weakest.toPrecision(3)} or more` : ""}`;
    facts.replaceChildren();
    if (found.length === 1) listFacts(facts, scene, found[0]);
  }

  function saved() {
    const copy = svg.cloneNode(true);
    copy.querySelectorAll("title").forEach((tooltip) => tooltip.remove());
    return new XMLSerializer().serializeToString(copy);
  }

  return { draw, svg: saved };
};

// Writes out what hovering shows of one node and its links, which are listed by their kind.
function listFacts(parent, scene, node) {
  const { net, part } = scene;
  const linksByKind = new Map();
  for (const edge of part.links) {
    const other = net.sources[edge] === node ? net.targets[edge] : net.sources[edge];
    const kind = activityOf(scene, edge)?.label
      ?? (!net.directed ? "linked to" : other === net.targets[edge] ? "leads to" : "follows from");
    const weight = net.outer[node] || net.outer[other] ? "" : ` (${+net.weights[edge].toPrecision(3)})`;
    linksByKind.set(kind, [...(linksByKind.get(kind) ?? []), net.names[other] + weight]);
  }
  const list = add(parent, "dl");
  const own = net.details[node].map((pair) => pair.join(": "));
  for (const [term, items] of [[net.names[node], own], ...linksByKind]) {
    add(list, "dt", { textContent: term });
    add(list, "dd", { textContent: items.join("; ") });
  }
}
