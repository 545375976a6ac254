"use strict";
// Two axes of an ordination, with each group's density along them (scatter.py).

drawers.scatter = (element, { labels, axes, colorings, tree, densities }, controls) => {
  const SYMBOLS = ["circle", "diamond", "square", "triangle-up", "cross"];
  const asText = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
  const everyRow = labels.map((_, row) => row);
  const size = labels.length > 1500 ? 4 : labels.length > 200 ? 6 : 9;
  const flat = { label: "", values: labels.map(() => 0) };

  const color = addSelect(controls, "Colour", colorings.map((c) => c.name), 0, draw);
  const across = addSelect(controls, "X", axes.map((a) => a.label), 0, draw);
  const up = addSelect(controls, "Y", axes.map((a) => a.label), 1, draw);
  const showTree = tree && addCheckbox(controls, "Spanning tree", labels.length <= 300, draw);

  function groupsOf(coloring) {
    if (!coloring) return [{ name: "", rows: everyRow, marker: { color: PAGE.palette[0] } }];
    const rowsWhere = (test) => everyRow.filter(test);
    const grey = (name, rows, symbol) => ({ name, rows, marker: { color: PAGE.grey, symbol } });
    if (coloring.values) {
      const rows = rowsWhere((row) => coloring.values[row] !== null);
      const colorbar = { title: { text: asText(coloring.name), side: "right" }, thickness: 12, len: 0.7 };
      const marker = { color: rows.map((row) => coloring.values[row]), colorscale: "Viridis", colorbar };
      const missing = rowsWhere((row) => coloring.values[row] === null);
      return [grey("no value", missing, "circle-open"), { name: "", rows, marker }];
    }
    const withCode = (code) => rowsWhere((row) => coloring.codes[row] === code);
    const count = PAGE.palette.length;
    return [
      grey("no value", withCode(-1), "circle-open"),
      grey("rarer values", withCode(-2), "circle"),
      ...coloring.levels.map((name, code) => ({
        name, rows: withCode(code), hasDensity: densities && coloring.levels.length <= count,
        marker: { color: PAGE.palette[code % count], symbol: SYMBOLS[Math.floor(code / count)] },
      })),
    ];
  }

  // A Gaussian kernel density with Silverman's bandwidth, scaled to a height of 1.
  function density(all, rows) {
    const values = rows.map((row) => all[row]);
    const [low, high] = [Math.min, Math.max].map((end) => all.reduce((a, b) => end(a, b)));
    const span = high - low || 1;
    const mean = values.reduce((a, b) => a + b) / values.length;
    const deviation = Math.sqrt(values.reduce((sum, v) => sum + (v - mean) ** 2, 0) / values.length);
    const width = Math.max(0.9 * deviation * values.length ** -0.2, span / 60);
    const grid = Array.from({ length: 111 }, (_, step) => low + (span * (step - 5)) / 100);
    const heights = grid.map((at) => values.reduce((sum, v) => sum + Math.exp(-(((at - v) / width) ** 2) / 2), 0));
    const peak = Math.max(...heights);
    return [grid, heights.map((height) => height / peak)];
  }

  function densityTraces(group, x, y, legendgroup) {
    const shared = {
      mode: "lines", line: { color: group.marker.color, width: 1.2 }, legendgroup,
      fillcolor: `${group.marker.color}26`, showlegend: false, hoverinfo: "skip",
    };
    const [gridX, overX] = density(x.values, group.rows);
    const [gridY, overY] = density(y.values, group.rows);
    const top = { ...shared, x: gridX, y: overX, yaxis: "y2", fill: "tozeroy" };
    return y === flat ? [top] : [top, { ...shared, x: overY, y: gridY, xaxis: "x2", fill: "tozerox" }];
  }

  function draw() {
    const [x, y] = [axes[across.value], axes[up.value] ?? flat];
    const groups = groupsOf(colorings[color.value]).filter((group) => group.rows.length);
    const traces = groups.flatMap((group, place) => [
      {
        mode: "markers", name: `${asText(group.name)} (${group.rows.length})`, legendgroup: `${place}`,
        showlegend: group.name !== "", hovertemplate: "%{text}<extra></extra>",
        x: group.rows.map((row) => x.values[row]), y: group.rows.map((row) => y.values[row]),
        text: group.rows.map((row) => `${asText(labels[row])}<br>${asText(group.name)}`),
        marker: { size, opacity: 0.85, ...group.marker },
      },
      ...(group.hasDensity ? densityTraces(group, x, y, `${place}`) : []),
    ]);
    if (showTree?.checked) {
      const path = (axis) => tree.flatMap(([from, to]) => [axis.values[from], axis.values[to], null]);
      const line = { color: "#c3c7cb", width: 1 };
      traces.unshift({ mode: "lines", x: path(x), y: path(y), line, showlegend: false, hoverinfo: "skip" });
    }
    const end = groups.some((group) => group.hasDensity) ? 0.87 : 1;
    const beside = groups.length > 9 || (element.clientWidth > 800 && !colorings[color.value]?.values);
    const margin = { domain: [0.88, 1], visible: false, range: [0, 1.05], fixedrange: true };
    return drawers.plot(element, {
      traces,
      layout: {
        height: element.clientWidth > 800 ? 580 : 460, showlegend: true,
        legend: beside ? { orientation: "v", x: 1.02, y: end, yanchor: "top", tracegroupgap: 0 } : {},
        xaxis: { title: { text: asText(x.label) }, domain: [0, end] },
        yaxis: { title: { text: asText(y.label) }, domain: [0, end], visible: y !== flat },
        xaxis2: margin, yaxis2: { ...margin },
      },
    });
  }

  element.style.maxWidth = "900px";
  return draw();
};
