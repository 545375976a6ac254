"use strict";
// A network as plain SVG, with search, pan, zoom and a threshold (network.py).

drawers.network = (element, net, controls, name) => {
  const layered = net.groups !== null;
  const [WIDTH, LEGEND] = [layered ? 1100 : Math.max(element.clientWidth, 700), 210];
  const HEIGHT = layered ? 860 : net.names.length > 40 ? 560 : net.names.length > 12 ? 420 : 300;
  const FADED = 0.12;
  const EDGE = { positive: "#c0392b", negative: "#222222", dashed: "#8a9096", plain: "#6b7785" };
  const everyNode = net.names.map((_, node) => node);
  const strengths = net.weights.map(Math.abs);
  const steps = [...new Set(strengths)].sort((a, b) => a - b);
  const signed = net.weights.some((weight) => weight < 0) || net.dashed.includes(true);
  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

  const svg = shape(element, "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "font-family": FONT, "font-size": 12, tabindex: 0 });
  const search = add(controls, "input", { type: "search", placeholder: "Find a name or id", oninput: find });
  const color = addSelect(controls, "Colour", net.colorings.map((c) => c.name), 0, draw);
  color.parentNode.hidden ||= layered;
  const sliderLabel = add(controls, "label", { textContent: "Weakest edge ", hidden: steps.length < 2 });
  const slider = add(sliderLabel, "input", { type: "range", min: 0, max: steps.length - 1, value: 0, oninput: draw });
  const showNames = addCheckbox(controls, "Names", true, draw);
  const zoomButtons = add(controls, "span");
  addButton(zoomButtons, "+", () => zoom(1.4), "Zoom in (key +)");
  addButton(zoomButtons, "−", () => zoom(1 / 1.4), "Zoom out (key −)");
  addButton(zoomButtons, "Reset view", reset, "Key 0; the arrow keys move the picture");
  const status = add(controls, "span", { role: "status" });
  const meanings = element.closest("figure").querySelector(".meanings");
  meanings.before(
    addButton(controls, "TSV as shown", () => save(shownTsv(), `${name}-shown.tsv`)),
    addButton(controls, "GraphML as shown", () => save(shownGraphml(), `${name}-shown.graphml`)),
  );

  // `picked` holds the nodes that the reader found or clicked, if any.
  let picked = null;
  let shown = { nodes: [], edges: [] };

  function find() {
    const wanted = search.value.trim().toLowerCase();
    const matches = (node) => `${net.names[node]}\n${net.details[node]}`.toLowerCase().includes(wanted);
    picked = wanted ? new Set(everyNode.filter(matches)) : null;
    draw();
  }

  function shownTsv() {
    const [header, ...rows] = net.tsv.match(/(?:[^"\n]|"[^"]*")*\n/g);
    return header + rows.slice(0, shown.edges.length).join("");
  }

  function shownGraphml() {
    const graph = new DOMParser().parseFromString(net.graphml, "application/xml");
    const nodes = [...graph.querySelectorAll("node")];
    const key = (ends) => JSON.stringify(net.directed ? ends : ends.sort());
    const ends = (edge) => [net.sources[edge], net.targets[edge]].map((node) => nodes[node].id);
    const kept = new Set(shown.edges.map((edge) => key(ends(edge))));
    for (const edge of graph.querySelectorAll("edge")) {
      if (!kept.has(key([edge.getAttribute("source"), edge.getAttribute("target")]))) edge.remove();
    }
    nodes.forEach((node, number) => shown.nodes.includes(number) || node.remove());
    return new XMLSerializer().serializeToString(graph);
  }

  // The view maps places to the picture. Nodes and names keep their size when it is zoomed.
  function fit() {
    const [xs, ys] = [0, 1].map((axis) => (layered ? [-1, 1] : net.places.map((place) => place[axis])));
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const [padX, padY] = layered ? [165, 160] : [90, 40];
    const scaleY = Math.min((HEIGHT - 2 * padY) / (bottom - top || 1), 300);
    const scaleX = layered ? scaleY : Math.min((WIDTH - LEGEND - 2 * padX) / (right - left || 1), 300);
    const [x, y] = [(WIDTH - LEGEND - scaleX * (left + right)) / 2, (HEIGHT - scaleY * (top + bottom)) / 2];
    return { scaleX, scaleY, x, y };
  }
  let view = fit();
  const at = (node) => [view.x + view.scaleX * net.places[node][0], view.y + view.scaleY * net.places[node][1]];
  const radius = (node) => {
    if (layered) return net.outer[node] ? 4.5 : Math.min(20, 400 / net.outer.filter((outer) => !outer).length);
    return (net.names.length > 120 ? 3.5 : 6) * (1 + 0.9 * net.sizes[node]);
  };
  const coloring = () => (layered ? net.groups : net.colorings[color.value]);
  const fill = (code) => (coloring().colors ?? PAGE.colors)[coloring().common.indexOf(code)] ?? PAGE.grey;
  const edgeKind = (edge) => {
    if (layered && (net.outer[net.sources[edge]] || net.outer[net.targets[edge]])) return "plain";
    if (net.dashed[edge]) return "dashed";
    return !signed ? "plain" : net.weights[edge] > 0 ? "positive" : "negative";
  };

  function drawEdge(layer, edge, opacity) {
    const [source, target, kind] = [net.sources[edge], net.targets[edge], edgeKind(edge)];
    const [[x1, y1], [x2, y2]] = [at(source), at(target)];
    const share = (strengths[edge] - steps[0]) / (steps.at(-1) - steps[0] || 1);
    const faint = layered && kind === "plain";
    const group = shape(layer, "g", { opacity: faint ? opacity / 2 : opacity, "data-ends": `${source} ${target}` });
    const outerEnd = [target, source].find((node) => net.outer[node]);
    const stroke = outerEnd === undefined ? EDGE[kind] : fill(net.groups.codes[outerEnd]);
    const line = { x1, y1, x2, y2, stroke, "stroke-width": faint ? 0.9 : 0.8 + 2 * share };
    shape(group, "line", kind === "dashed" ? { ...line, "stroke-dasharray": "5 4" } : line);
    if (net.directed) {
      const degrees = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
      const transform = `translate(${x2} ${y2}) rotate(${degrees}) translate(${-radius(target)} 0)`;
      shape(group, "path", { d: "M0 0L-9 -3.5L-9 3.5Z", fill: stroke, transform });
    }
    shape(group, "title", {}, `${net.names[source]} ${net.directed ? "→" : "–"} ${net.names[target]}\n${net.weights[edge].toPrecision(3)}`);
  }

  // A node of the inner layer is a pie of its neighbours' groups.
  function drawPie(group, node, neighbours) {
    const codes = [...neighbours].filter((other) => net.outer[other]).map((other) => net.groups.codes[other]);
    const [[x, y], r] = [at(node), radius(node)];
    const rim = (turn) => `${x + r * Math.sin(2 * Math.PI * turn)} ${y - r * Math.cos(2 * Math.PI * turn)}`;
    let start = 0;
    for (const code of [...new Set(codes)].sort((a, b) => a - b)) {
      const count = codes.filter((other) => other === code).length;
      const end = start + Math.min(count / codes.length, 0.9999);
      const d = `M${x} ${y}L${rim(start)}A${r} ${r} 0 ${+(end - start > 0.5)} 1 ${rim(end)}Z`;
      const slice = shape(group, "path", { d, fill: fill(code) });
      shape(slice, "title", {}, `${net.names[node]}\n${net.groups.levels[code] ?? "other"}: ${count} of ${codes.length}`);
      start = end;
    }
  }

  function drawNode(layer, node, neighbours, opacity) {
    const [cx, cy] = at(node);
    const group = shape(layer, "g", { class: "node", opacity, "data-node": node });
    const inside = coloring() ? fill(coloring().codes[node]) : PAGE.colors[0];
    shape(group, "circle", { cx, cy, r: radius(node), fill: inside, stroke: picked?.has(node) ? "#000" : "#fff", "stroke-width": 1.5 });
    if (layered && !net.outer[node]) drawPie(group, node, neighbours);
    shape(group, "title", {}, `${net.names[node]}\n${net.details[node]}`);
  }

  // The best connected nodes are named first; a name that would cover another waits for a zoom.
  // Only the first few may cover a node.
  function drawNames(layer, nodes) {
    const taken = [];
    const isFree = (box) => taken.every((other) => Math.abs(box.x - other.x) > box.half + other.half || Math.abs(box.y - other.y) > 13);
    for (const node of nodes) {
      const [x, y] = at(node);
      if (taken.length === 8) taken.push(...nodes.map(at).map(([x, y]) => ({ x, y: y + 4, half: 4 })));
      if (layered) {
        const degrees = (Math.atan2(net.places[node][1], net.places[node][0]) * 180) / Math.PI;
        const side = net.places[node][0] < 0 ? -1 : 1;
        const transform = `translate(${x} ${y}) rotate(${side < 0 ? degrees + 180 : degrees})`;
        const [size, length] = net.outer[node] ? [Math.min(11, (6 * view.scaleY) / net.names.length), 27] : [10, Math.floor(view.scaleY / 17)];
        const place = { transform, x: (radius(node) + 3.5) * side, y: 3.5, "text-anchor": side < 0 ? "end" : "start" };
        shape(layer, "text", { ...place, "font-size": size }, shorten(net.names[node], length));
        continue;
      }
      const label = shorten(net.names[node], 40);
      const [half, right] = [3.1 * label.length, WIDTH - LEGEND];
      const middle = x < 0 || x > right ? x : Math.min(Math.max(x, half + 8), right - half - 8);
      const box = [y - radius(node) - 6, y + radius(node) + 14].map((y) => ({ x: middle, y, half })).find(isFree);
      if (!box) continue;
      taken.push(box);
      const place = { x: middle, y: box.y, "text-anchor": "middle" };
      shape(layer, "rect", { x: middle - half, y: box.y - 10, width: 2 * box.half, height: 13, fill: "#fff", opacity: 0.7 });
      shape(layer, "text", place, label);
    }
  }

  function drawLegend(layer, edges) {
    const left = WIDTH - LEGEND + 12;
    let y = 8;
    const line = (text, indent, more = {}) => shape(layer, "text", { x: left + indent, y: (y += 18), ...more }, shorten(text, 30));
    const entry = (text, indent) => {
      const [first, ...rest] = wrapped(text, 26);
      line(first, indent);
      const top = y;
      for (const more of rest.slice(0, 2)) { y -= 4; line(more, indent); }
      return top - 4;
    };
    if (coloring()) {
      const { levels, codes, common } = coloring();
      line(coloring().name, 0, { "font-weight": "bold" });
      const hasRest = codes.some((code, node) => !common.includes(code) && (!layered || net.outer[node]));
      for (const code of hasRest ? [...common, -1] : common) {
        shape(layer, "circle", { cx: left + 6, cy: entry(levels[code] ?? "other or none", 18), r: 6, fill: fill(code) });
      }
      y += 8;
    }
    const kinds = new Set(edges.map(edgeKind));
    for (const [kind, label] of [["positive", "positive"], ["negative", "negative"], ["dashed", "frustrated"]]) {
      if (!kinds.has(kind)) continue;
      const middle = entry(label, 32);
      const dashes = kind === "dashed" ? "5 4" : "none";
      shape(layer, "line", { x1: left, x2: left + 24, y1: middle, y2: middle, stroke: EDGE[kind], "stroke-width": 2, "stroke-dasharray": dashes });
    }
    if (layered) entry("Pies: each taxon's metabolites, by group", 0);
    else if (edges.length) entry(`Edge width: ${net.weightMeaning}`, 0);
    if (net.sizeMeaning && !layered) entry(`Node size: ${net.sizeMeaning}`, 0);
    // A long legend shrinks to fit.
    const scale = Math.min(1, HEIGHT / (y + 10));
    layer.setAttribute("transform", `translate(${left * (1 - scale)} 0) scale(${scale})`);
  }

  function draw() {
    const threshold = steps[slider.value] ?? 0;
    const edges = strengths.flatMap((strength, edge) => (strength >= threshold ? [edge] : [])).reverse();
    const neighbours = everyNode.map(() => new Set());
    for (const edge of edges) {
      neighbours[net.sources[edge]].add(net.targets[edge]);
      neighbours[net.targets[edge]].add(net.sources[edge]);
    }
    const nodes = everyNode.filter((node) => Number(slider.value) <= 0 || neighbours[node].size);
    nodes.sort((one, other) => neighbours[other].size - neighbours[one].size);
    shown = { nodes, edges };
    const found = nodes.filter((node) => picked?.has(node));
    const near = found.length ? [...new Set([...found, ...found.flatMap((node) => [...neighbours[node]])])] : nodes;
    const touches = (edge) => picked.has(net.sources[edge]) || picked.has(net.targets[edge]);
    const opacity = (edge) => (found.length ? (touches(edge) ? 1 : FADED / 2) : edges.length > 300 ? 0.3 : 0.6);

    svg.replaceChildren();
    shape(svg, "rect", { width: WIDTH, height: HEIGHT, fill: "#fff" });
    const [edgeLayer, nodeLayer] = [shape(svg, "g", {}), shape(svg, "g", {})];
    edges.forEach((edge) => drawEdge(edgeLayer, edge, opacity(edge)));
    nodes.forEach((node) => drawNode(nodeLayer, node, neighbours[node], near.includes(node) ? 1 : FADED));
    if (showNames.checked || found.length) drawNames(shape(svg, "g", { "pointer-events": "none" }), near);
    shape(svg, "rect", { x: WIDTH - LEGEND, width: LEGEND, height: HEIGHT, fill: "#fff" });
    drawLegend(shape(svg, "g", {}), edges);

    if (found.length) status.textContent = `${found.length} found, with ${counted(near.length - found.length, "neighbour")}`;
    else if (picked) status.textContent = "No node that is drawn matches";
    else status.textContent = `${counted(nodes.length, "node")}, ${counted(edges.length, "edge")}${edges.length ? ` of ${threshold.toPrecision(3)} or more` : ""}`;
  }

  function zoom(factor, { x, y } = { x: (WIDTH - LEGEND) / 2, y: HEIGHT / 2 }) {
    view = { scaleX: view.scaleX * factor, scaleY: view.scaleY * factor, x: x + (view.x - x) * factor, y: y + (view.y - y) * factor };
    draw();
  }

  function move(across, down) {
    view = { ...view, x: view.x + across, y: view.y + down };
    draw();
  }

  function reset() {
    view = fit();
    draw();
  }

  const keys = {
    "+": () => zoom(1.4), "=": () => zoom(1.4), "-": () => zoom(1 / 1.4), 0: reset,
    ArrowLeft: () => move(40, 0), ArrowRight: () => move(-40, 0), ArrowUp: () => move(0, 40), ArrowDown: () => move(0, -40),
  };
  svg.onkeydown = (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };
  svg.ondblclick = (event) => zoom(1.8, new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse()));

  let dragged = 0;
  svg.onpointerdown = () => { dragged = 0; };
  svg.onpointermove = (event) => {
    if (event.buttons !== 1) return;
    dragged += Math.hypot(event.movementX, event.movementY);
    move((event.movementX * WIDTH) / svg.clientWidth, (event.movementY * WIDTH) / svg.clientWidth);
  };
  svg.onpointerup = (event) => {
    const node = event.target.closest(".node")?.dataset.node;
    if (dragged > 4 || (node === undefined && !picked)) return;
    picked = node === undefined ? null : new Set([Number(node)]);
    search.value = net.names[node] ?? "";
    draw();
  };

  draw();
  return () => new XMLSerializer().serializeToString(svg);
};
