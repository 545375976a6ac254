// What a network holds (network.py), and which part of it the reader has asked for.

// The nodes that `typed` names. A whole word wins, so that a genus does not bring its family's
// other genera. Commas part several searches.
function nodesNamed(net, typed) {
  const wanted = typed.trim().toLowerCase();
  if (!wanted) return [];
  const names = net.names.map((name) => name.toLowerCase());
  const everything = names.map((name, node) => [name, ...net.details[node].map(([, value]) => value.toLowerCase())].join("\n"));
  const word = new RegExp(`(^|[^\\p{L}\\d])${asPattern(wanted)}($|[^\\p{L}\\d])`, "u");
  const tests = [(node) => word.test(everything[node]), (node) => names[node].includes(wanted), (node) => everything[node].includes(wanted)];
  const found = tests.map((test) => [...names.keys()].filter(test)).find((nodes) => nodes.length);
  return found ?? (wanted.includes(",") ? wanted.split(",").flatMap((part) => nodesNamed(net, part)) : []);
}

// The edges of at least `weakest`, and their nodes, the best connected first. `near` and `links`
// are those that stand out: the `picked` nodes' own or, if none of these is there, all.
function partOf(net, weakest, picked) {
  const edges = net.weights.flatMap((weight, edge) => (Math.abs(weight) >= weakest ? [edge] : []));
  const neighbours = net.names.map(() => new Set());
  for (const edge of edges) {
    neighbours[net.sources[edge]].add(net.targets[edge]);
    neighbours[net.targets[edge]].add(net.sources[edge]);
  }
  const nodes = [...net.names.keys()].filter((node) => edges.length === net.weights.length || neighbours[node].size);
  nodes.sort((one, other) => neighbours[other].size - neighbours[one].size);
  const found = nodes.filter((node) => picked?.has(node));
  if (!found.length) return { nodes, edges, neighbours, found, near: nodes, links: edges };
  const near = [...new Set([...found, ...found.flatMap((node) => [...neighbours[node]])])];
  const links = edges.filter((edge) => picked.has(net.sources[edge]) || picked.has(net.targets[edge]));
  return { nodes, edges, neighbours, found, near, links };
}

function linksTsv(net, { links }) {
  const [header, ...rows] = net.tsv.match(/(?:[^"\n]|"[^"]*")*\n/g);
  return header + links.map((edge) => rows[edge]).join("");
}

function linksGraphml(net, { near, links }) {
  const graph = new DOMParser().parseFromString(net.graphml, "application/xml");
  const nodes = [...graph.querySelectorAll("node")];
  const key = (ends) => JSON.stringify(net.directed ? ends : ends.sort());
  const ends = (edge) => [net.sources[edge], net.targets[edge]].map((node) => nodes[node].id);
  const kept = new Set(links.map((edge) => key(ends(edge))));
  for (const edge of graph.querySelectorAll("edge")) {
    if (!kept.has(key([edge.getAttribute("source"), edge.getAttribute("target")]))) edge.remove();
  }
  nodes.forEach((node, number) => near.includes(number) || node.remove());
  return new XMLSerializer().serializeToString(graph);
}
