"use strict";
// A network as plain SVG, with pan, zoom and a threshold (network.py).

drawers.network = (element, net, controls) => {
  const layered = net.groups !== null;
  const [WIDTH, LEGEND] = [1100, 230];
  const HEIGHT = layered ? 860 : net.names.length > 40 ? 720 : 520;
  const EDGE = { positive: "#c0392b", negative: "#222222", dashed: "#8a9096", plain: "#6b7785" };
  const everyNode = net.names.map((_, node) => node);
  const strengths = net.weights.map(Math.abs);
  const steps = [...new Set(strengths)].sort((a, b) => a - b);
  const signed = net.weights.some((weight) => weight < 0) || net.dashed.includes(true);
  const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

  function shape(parent, tag, attributes, text) {
    const child = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
    for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
    if (text !== undefined) child.textContent = text;
    return child;
  }

  const svg = shape(element, "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "font-family": FONT, "font-size": 12 });
  const color = addSelect(controls, "Colour", net.colorings.map((c) => c.name), 0, draw);
  color.parentNode.hidden ||= layered;
  const sliderLabel = add(controls, "label", { textContent: "Weakest edge ", hidden: steps.length < 2 });
  const slider = add(sliderLabel, "input", { type: "range", min: 0, max: steps.length - 1, value: 0, oninput: draw });
  const status = add(controls, "span");
  const showNames = addCheckbox(controls, "Names", true, draw);
  add(controls, "button", { textContent: "Reset view", className: "button", onclick: () => { view = fit(); draw(); } });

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
  const fill = (code) => (code < 0 ? PAGE.grey : (coloring().colors ?? PAGE.palette)[code]);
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

  function drawNode(layer, node, neighbours) {
    const [cx, cy] = at(node);
    const group = shape(layer, "g", { class: "node" });
    const inside = coloring() ? fill(coloring().codes[node]) : PAGE.palette[0];
    shape(group, "circle", { cx, cy, r: radius(node), fill: inside, stroke: "#fff", "stroke-width": 1.2 });
    if (layered && !net.outer[node]) drawPie(group, node, neighbours);
    shape(group, "title", {}, `${net.names[node]}\n${net.details[node]}`);
    const dimOthers = (dim) => svg.querySelectorAll("[data-ends]").forEach((edge) => {
      const own = edge.dataset.ends.split(" ").includes(`${node}`);
      edge.style.opacity = !dim ? "" : own ? 1 : 0.06;
    });
    group.onpointerenter = () => dimOthers(true);
    group.onpointerleave = () => dimOthers(false);
  }

  // The best connected nodes are named first; a name that would cover another waits for a zoom.
  function drawNames(layer, nodes) {
    const taken = [];
    const isFree = (box) => taken.every((other) => Math.abs(box.x - other.x) > box.half + other.half || Math.abs(box.y - other.y) > 13);
    for (const node of nodes) {
      const [x, y] = at(node);
      if (layered) {
        const degrees = (Math.atan2(net.places[node][1], net.places[node][0]) * 180) / Math.PI;
        const side = net.places[node][0] < 0 ? -1 : 1;
        const transform = `translate(${x} ${y}) rotate(${side < 0 ? degrees + 180 : degrees})`;
        const [size, length] = net.outer[node] ? [Math.min(11, (6 * view.scaleY) / net.names.length), 27] : [10, Math.floor(view.scaleY / 17)];
        const place = { transform, x: (radius(node) + 3.5) * side, y: 3.5, "text-anchor": side < 0 ? "end" : "start" };
        shape(layer, "text", { ...place, "font-size": size }, shorten(net.names[node], length));
        continue;
      }
      const name = shorten(net.names[node], 40);
      const [half, right] = [3.1 * name.length, WIDTH - LEGEND];
      const middle = x < 0 || x > right ? x : Math.min(Math.max(x, half + 8), right - half - 8);
      const box = [y - radius(node) - 4, y + radius(node) + 12].map((y) => ({ x: middle, y, half })).find(isFree);
      if (!box) continue;
      taken.push(box);
      const place = { x: middle, y: box.y, "text-anchor": "middle" };
      shape(layer, "rect", { x: middle - half, y: box.y - 10, width: 2 * box.half, height: 13, fill: "#fff", opacity: 0.7 });
      shape(layer, "text", place, name);
    }
  }

  function drawLegend(layer, edges) {
    const left = WIDTH - LEGEND + 12;
    let y = 8;
    const line = (text, indent, more = {}) => shape(layer, "text", { x: left + indent, y: (y += 20), ...more }, shorten(text, 33));
    const entry = (text, indent) => {
      const [first, ...rest] = text.match(/\S.{0,29}(?=\s|$)|\S{30}/g) ?? [""];
      line(first, indent);
      const top = y;
      for (const more of rest.slice(0, 2)) { y -= 6; line(more, indent); }
      return top - 4;
    };
    shape(layer, "rect", { x: WIDTH - LEGEND, width: LEGEND, height: HEIGHT, fill: "#fff" });
    if (coloring()) {
      const { name, levels, codes } = coloring();
      line(name, 0, { "font-weight": "bold" });
      const hasRest = codes.some((code, node) => code < 0 && (!layered || net.outer[node]));
      [...levels.entries(), ...(hasRest ? [[-1, "other or none"]] : [])].forEach(([code, level]) => {
        shape(layer, "circle", { cx: left + 6, cy: entry(level, 18), r: 6, fill: fill(code) });
      });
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
    svg.replaceChildren();
    shape(svg, "rect", { width: WIDTH, height: HEIGHT, fill: "#fff" });
    const [edgeLayer, nodeLayer] = [shape(svg, "g", {}), shape(svg, "g", {})];
    edges.forEach((edge) => drawEdge(edgeLayer, edge, edges.length > 300 ? 0.3 : 0.6));
    nodes.forEach((node) => drawNode(nodeLayer, node, neighbours[node]));
    if (showNames.checked) drawNames(shape(svg, "g", { "pointer-events": "none" }), nodes);
    drawLegend(shape(svg, "g", {}), edges);
    status.textContent = `${edges.length ? `${threshold.toPrecision(3)}: ` : ""}${nodes.length} nodes, ${edges.length} edges`;
  }

  function zoom(event, factor) {
    event.preventDefault();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    view = { scaleX: view.scaleX * factor, scaleY: view.scaleY * factor, x: x + (view.x - x) * factor, y: y + (view.y - y) * factor };
    draw();
  }
  svg.addEventListener("wheel", (event) => zoom(event, event.deltaY < 0 ? 1.15 : 1 / 1.15), { passive: false });
  svg.ondblclick = (event) => zoom(event, 1.8);
  svg.onpointermove = (event) => {
    if (event.buttons !== 1) return;
    view.x += (event.movementX * WIDTH) / svg.clientWidth;
    view.y += (event.movementY * WIDTH) / svg.clientWidth;
    draw();
  };

  draw();
  return () => new XMLSerializer().serializeToString(svg);
};
