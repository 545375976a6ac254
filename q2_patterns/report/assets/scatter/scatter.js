// Two axes of an ordination, with each group's density along them (scatter.py).

viewers.scatter = (figure, { labels, labelTitle, axes, colorings, tree, densities, start }) => {
  const { controls, redraw } = figure;
  const SYMBOLS = ["circle", "triangle-up", "square", "diamond", "cross", "triangle-down", "star", "x", "pentagon", "hourglass"];
  const FEW_GROUPS = 8;
  const MOST_LAYERS = 60;
  const everyRow = labels.map((_, row) => row);
  const size = labels.length > 1500 ? 4 : labels.length > 200 ? 6 : 8;
  const flat = { label: "", values: labels.map(() => 0) };
  const mean = (values) => values.reduce((a, b) => a + b) / values.length;

  // A point's number or code in a column, which is null where it has no value.
  const keyOf = (column, row) => (column.values ? column.values[row] : column.codes[row] < 0 ? null : column.codes[row]);
  // A page's first column holds its classes under any name, such as "class".
  const levelsOf = (column) => coloredLevels(figure, column, column === colorings[0]);

  // From a key to what the reader calls it. Only the columns in the legend can be relabelled.
  function namer(column) {
    const isInLegend = column.levels && [colorings[color.value], shapeBy()].includes(column);
    const labelled = new Map(isInLegend ? levelsOf(column).map(({ code, label }) => [code, label]) : []);
    return (key) => labelled.get(key) ?? column.levels?.[key] ?? key;
  }

  // A column's rows by their key, in order.
  function rowsByKey(column) {
    const groups = new Map();
    for (const row of everyRow) {
      const key = keyOf(column, row);
      if (key !== null) (groups.get(key) ?? groups.set(key, []).get(key)).push(row);
    }
    return [...groups].sort(([one], [other]) => one - other);
  }

  // Gives a function that tells which of the columns is chosen, if any.
  function addChoice(label, nothing, columns, first) {
    const names = columns.map((column) => column.name);
    const select = addSelect(controls, label, [nothing, ...names], names.indexOf(first) + 1, redraw);
    return Object.assign(() => columns[select.value - 1], { label: select.parentNode });
  }

  const levelCounts = new Map(colorings.map((column) => [column, rowsByKey(column).length]));
  const repeats = (column) => levelCounts.get(column) > 1 && levelCounts.get(column) < everyRow.filter((row) => keyOf(column, row) !== null).length;
  const color = addSelect(controls, "Colour", colorings.map((c) => c.name), 0, redraw);
  const shapeBy = addChoice("Shape", "none", colorings.filter((c) => c.levels || levelCounts.get(c) <= SYMBOLS.length), start.shape);
  const joinBy = addChoice("Join", "none", colorings.filter(repeats), start.join);
  const orderBy = addChoice("in order of", "none", colorings, start.order);
  const across = addSelect(controls, "X", axes.map((a) => a.label), 0, redraw);
  const up = addSelect(controls, "Y", axes.map((a) => a.label), 1, redraw);
  for (const menu of [across, up]) menu.classList.add("whole");
  const showEllipses = addCheckbox(controls, "Ellipses", start.ellipses, redraw);
  const showTree = tree && addCheckbox(controls, "Spanning tree", labels.length <= 300 && !start.join, redraw);

  function colorGroups(coloring) {
    if (!coloring) return [{ name: "", rows: everyRow, marker: { color: PAGE.colors[0] } }];
    const rowsWhere = (test) => everyRow.filter((row) => test(keyOf(coloring, row)));
    const missing = { name: "no value", rows: rowsWhere((key) => key === null), marker: { color: "#d5d8db" } };
    if (coloring.values) {
      const rows = rowsWhere((key) => key !== null);
      const colorbar = { title: { text: asText(figure.worded("Colour scale", coloring.name)), side: "right" }, thickness: 12 };
      return [missing, { name: "", rows, marker: { color: rows.map((row) => coloring.values[row]), colorscale: "Viridis", showscale: true, colorbar } }];
    }
    const rare = rowsWhere((key) => key !== null && !coloring.common.includes(key));
    return [
      missing,
      { name: "rarer values", rows: rare, marker: { color: PAGE.grey } },
      ...levelsOf(coloring).map(({ code, label, color }, place) => ({
        name: label, rows: rowsWhere((key) => key === code), isLevel: true,
        marker: { color, symbol: SYMBOLS[shapeBy() ? 0 : Math.floor(place / FEW_GROUPS)] },
      })),
    ];
  }

  // The commonest values get a symbol each, and the rest share an asterisk.
  function shapeGroups(column) {
    const [all, nameOf] = [rowsByKey(column), namer(column)];
    const commonest = [...all].sort(([, one], [, other]) => other.length - one.length).slice(0, SYMBOLS.length);
    const groups = all.filter((group) => commonest.includes(group))
      .map(([key, rows], place) => ({ name: asText(nameOf(key)), rows, symbol: SYMBOLS[place] }));
    const taken = new Set(groups.flatMap((group) => group.rows));
    const rest = { name: all.length > SYMBOLS.length ? "other" : "no value", rows: everyRow.filter((row) => !taken.has(row)), symbol: "asterisk-open" };
    return rest.rows.length ? [...groups, rest] : groups;
  }

  // A Gaussian kernel density with Silverman's bandwidth, scaled to a height of 1.
  function density(all, rows) {
    const values = rows.map((row) => all[row]);
    const [low, high] = [Math.min, Math.max].map((end) => all.reduce((a, b) => end(a, b)));
    const span = high - low || 1;
    const middle = mean(values);
    const deviation = Math.sqrt(mean(values.map((value) => (value - middle) ** 2)));
    const width = Math.max(0.9 * deviation * values.length ** -0.2, span / 60);
    const grid = Array.from({ length: 111 }, (_, step) => low + (span * (step - 5)) / 100);
    const heights = grid.map((at) => values.reduce((sum, v) => sum + Math.exp(-(((at - v) / width) ** 2) / 2), 0));
    const peak = Math.max(...heights);
    return [grid, heights.map((height) => height / peak)];
  }

  function outline({ marker: { color } }, legendgroup) {
    return { mode: "lines", line: { color, width: 1.2 }, fillcolor: `${color}14`, legendgroup, showlegend: false, hoverinfo: "skip" };
  }

  function densityTraces(group, x, y, legendgroup) {
    const [gridX, overX] = density(x.values, group.rows);
    const [gridY, overY] = density(y.values, group.rows);
    const top = { ...outline(group, legendgroup), x: gridX, y: overX, yaxis: "y2", fill: "tozeroy" };
    return y === flat ? [top] : [top, { ...outline(group, legendgroup), x: overY, y: gridY, xaxis: "x2", fill: "tozerox" }];
  }

  // The ellipse that holds 95% of a normal cloud with the group's mean and covariance.
  function ellipseTrace(group, x, y, legendgroup) {
    const [xs, ys] = [x, y].map((axis) => group.rows.map((row) => axis.values[row]));
    const [middleX, middleY] = [mean(xs), mean(ys)];
    const covariance = (product) => (mean(xs.map((value, i) => product(value - middleX, ys[i] - middleY))) * xs.length) / (xs.length - 1);
    const spreadX = Math.sqrt(covariance((dx) => dx * dx));
    const slant = spreadX ? covariance((dx, dy) => dx * dy) / spreadX : 0;
    const spreadY = Math.sqrt(Math.max(0, covariance((_, dy) => dy * dy) - slant ** 2));
    const radius = Math.sqrt(-2 * Math.log(0.05));
    const angles = Array.from({ length: 73 }, (_, step) => (step * Math.PI) / 36);
    return {
      ...outline(group, legendgroup), name: "ellipse", fill: "toself",
      x: angles.map((angle) => middleX + radius * spreadX * Math.cos(angle)),
      y: angles.map((angle) => middleY + radius * (slant * Math.cos(angle) + spreadY * Math.sin(angle))),
    };
  }

  // Without an order, a path through the points would mean nothing, so each goes to their centre.
  function joinedPath(axis) {
    const order = orderBy();
    return rowsByKey(joinBy()).flatMap(([, rows]) => {
      if (!order) {
        const centre = mean(rows.map((row) => axis.values[row]));
        return rows.flatMap((row) => [centre, axis.values[row], null]);
      }
      const inOrder = rows.filter((row) => keyOf(order, row) !== null).sort((one, other) => keyOf(order, one) - keyOf(order, other));
      return [...inOrder.map((row) => axis.values[row]), null];
    });
  }

  function lineTrace(name, path, x, y) {
    return { name, mode: "lines", x: path(x), y: path(y), line: { color: "#b9bec3", width: 1 }, showlegend: false, hoverinfo: "skip" };
  }

  // The levels take turns, a few points at a time, or a mixed cloud would have the last one's colour.
  function inLayers(groups) {
    const placed = groups.map((group, place) => ({ ...group, legendgroup: `${place}` }));
    const levels = placed.filter((group) => group.isLevel);
    const turns = Math.ceil(MOST_LAYERS / (levels.length || 1));
    const layers = Array.from({ length: turns }, (_, turn) => levels.map((group) => {
      const [from, to] = [turn, turn + 1].map((end) => Math.round((end * group.rows.length) / turns));
      return { ...group, rows: group.rows.slice(from, to) };
    }));
    return [...placed.filter((group) => !group.isLevel), ...layers.flat()].filter((layer) => layer.rows.length);
  }

  function chosen() {
    const coloring = colorings[color.value];
    const groups = colorGroups(coloring).filter((group) => group.rows.length);
    return { x: axes[across.value], y: axes[up.value] ?? flat, coloring, shaping: shapeBy(), groups };
  }

  // A click on the legend hides a group.
  function tsv() {
    const { x, y, coloring, shaping, groups } = chosen();
    const hidden = figure.element.data.filter((trace) => trace.visible === "legendonly").map((trace) => trace.legendgroup);
    const rows = groups.flatMap((group, place) => (hidden.includes(`${place}`) ? [] : group.rows)).sort((one, other) => one - other);
    const drawn = [["X axis", x], ["Y axis", y]].filter(([, axis]) => axis !== flat);
    const described = [...new Set([coloring, shaping, joinBy(), joinBy() && orderBy()])].filter(Boolean);
    const namers = described.map(namer);
    return spreadsheetTsv([
      [labelTitle, ...drawn.map(([role, { label }]) => figure.worded(role, label) || label), ...described.map(({ name }) => name)],
      ...rows.map((row) => [labels[row], ...drawn.map(([, axis]) => axis.values[row]), ...described.map((column, place) => namers[place](keyOf(column, row)))]),
    ]);
  }

  function draw() {
    const { x, y, coloring, shaping, groups } = chosen();
    const shapes = shaping ? shapeGroups(shaping) : [];
    const symbols = new Map(shapes.flatMap(({ rows, symbol }) => rows.map((row) => [row, symbol])));
    const withDensities = densities && coloring?.common?.length <= FEW_GROUPS;
    const canEncircle = (group) => group.isLevel && group.rows.length > 3 && y !== flat;
    const described = [...new Set([coloring, shaping, joinBy()])].filter(Boolean);
    const namers = described.map(namer);
    const hover = (row) => [asText(labels[row]), ...described.map((c, place) => `${asText(c.name)}: ${asText(namers[place](keyOf(c, row)) ?? "no value")}`)].join("<br>");
    orderBy.label.hidden = !joinBy();
    showEllipses.parentNode.hidden = !groups.some(canEncircle);

    const [under, notes] = [[], []];
    if (showEllipses.checked && groups.some(canEncircle)) {
      under.push(...groups.flatMap((group, place) => (canEncircle(group) ? [ellipseTrace(group, x, y, `${place}`)] : [])));
      notes.push("Ellipses hold 95% of a normal distribution.");
    }
    if (showTree?.checked) {
      under.push(lineTrace("tree", (axis) => tree.flatMap(([from, to]) => [axis.values[from], axis.values[to], null]), x, y));
      notes.push("Lines are the spanning tree.");
    }
    if (joinBy()) {
      under.push(lineTrace("joins", joinedPath, x, y));
      notes.push(`Lines join each ${asText(joinBy().name)}${orderBy() ? `, by ${asText(orderBy().name)}` : ""}.`);
    }
    const points = inLayers(groups).map(({ rows, marker, legendgroup }) => ({
      mode: "markers", legendgroup, showlegend: false, hovertemplate: "%{text}<extra></extra>",
      x: rows.map((row) => x.values[row]), y: rows.map((row) => y.values[row]), text: rows.map(hover),
      marker: { size, opacity: 0.85, ...marker, ...(shaping && { symbol: rows.map((row) => symbols.get(row)) }) },
    }));
    const curves = groups.flatMap((group, place) => (withDensities && group.isLevel ? densityTraces(group, x, y, `${place}`) : []));
    // The legend has entries of its own, since a colour's points may differ in shape.
    const entry = (name, rows, marker, legendgroup) => ({ mode: "markers", x: [null], y: [null], name: `${name} (${rows.length})`, marker: { size: 8, ...marker }, legendgroup });
    const colorEntries = groups.flatMap(({ name, rows, marker }, place) => (name ? [entry(asText(name), rows, marker, `${place}`)] : []));
    // They are hollow, or a shape's entry would pass for the reference class's.
    const shapeEntries = shapes.map(({ name, rows, symbol }) => entry(name, rows, { color: "#222", symbol: symbol.replace(/(-open)?$/, "-open") }, "shapes"));
    const explained = [colorEntries.length && coloring, shaping].filter(Boolean).map(({ name }) => name);
    const legendTitle = explained.length > 1 ? `${explained[0]} (colours) and ${explained[1]} (shapes)` : explained[0];

    const end = withDensities ? 0.88 : 1;
    const margin = { domain: [0.89, 1], visible: false, range: [0, 1.05], fixedrange: true };
    const isWide = figure.width > 700;
    const note = { text: notes.join(isWide ? " " : "<br>"), xref: "paper", yref: "paper", x: 0, y: 1, xanchor: "left", yanchor: "bottom", showarrow: false, align: "left", font: { size: 11, color: "#5f6368" } };
    const traces = [...under, ...points, ...curves, ...colorEntries, ...shapeEntries];
    const layout = {
      height: isWide ? 425 : Math.min(375, 0.85 * figure.width),
      margin: { t: 8 + LINE_HEIGHT * (isWide ? 1 : Math.max(1, notes.length)) },
      showlegend: true, annotations: notes.length ? [note] : [],
      legend: { traceorder: "normal", title: { text: asText(legendTitle ?? "") } },
      xaxis: { title: { text: asText(x.label) }, domain: [0, end] },
      yaxis: { title: { text: asText(y.label) }, domain: [0, end], visible: y !== flat },
      xaxis2: margin, yaxis2: { ...margin },
    };
    return drawWithPlotly(figure, { traces, layout: withLegendFitted(traces, layout, figure.width) });
  }

  return { draw, tsv, svg: () => plotlySvg(figure.element) };
};
