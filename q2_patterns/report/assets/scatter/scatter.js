// Two axes of an ordination, with each group's density along them (scatter.py).

viewers.scatter = (figure, { labels, axes, colorings, tree, densities, start }) => {
  const { controls, redraw } = figure;
  const SYMBOLS = ["circle", "triangle-up", "square", "diamond", "cross", "triangle-down", "star", "x", "pentagon", "hourglass"];
  const FEW_GROUPS = 8;
  const everyRow = labels.map((_, row) => row);
  const size = labels.length > 1500 ? 4 : labels.length > 200 ? 6 : 8;
  const flat = { label: "", values: labels.map(() => 0) };
  const mean = (values) => values.reduce((a, b) => a + b) / values.length;

  // A point's number or code in a column, which is null where it has no value.
  const keyOf = (column, row) => (column.values ? column.values[row] : column.codes[row] < 0 ? null : column.codes[row]);
  // A page's first column holds its classes under any name, such as "class".
  const levelsOf = (column) => coloredLevels(figure, column, column === colorings[0]);

  function namer(column) {
    const labelled = new Map(column.levels ? levelsOf(column).map(({ code, label }) => [code, label]) : []);
    return (key) => asText(labelled.get(key) ?? column.levels?.[key] ?? key ?? "no value");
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
  const showEllipses = addCheckbox(controls, "Ellipses", start.ellipses, redraw);
  const showTree = tree && addCheckbox(controls, "Spanning tree", labels.length <= 300 && !start.join, redraw);

  function colorGroups(coloring) {
    if (!coloring) return [{ name: "", rows: everyRow, marker: { color: PAGE.colors[0] } }];
    const rowsWhere = (test) => everyRow.filter((row) => test(keyOf(coloring, row)));
    const missing = { name: "no value", rows: rowsWhere((key) => key === null), marker: { color: "#d5d8db" } };
    if (coloring.values) {
      const rows = rowsWhere((key) => key !== null);
      const colorbar = { title: { text: asText(figure.worded("Legend", coloring.name)), side: "right" }, thickness: 12, len: 0.5, y: 0, yanchor: "bottom" };
      return [missing, { name: "", rows, marker: { color: rows.map((row) => coloring.values[row]), colorscale: "Viridis", colorbar } }];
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

  // The commonest values get a symbol each, and the rest share an open circle.
  function shapeGroups(column) {
    const [all, nameOf] = [rowsByKey(column), namer(column)];
    const commonest = [...all].sort(([, one], [, other]) => other.length - one.length).slice(0, SYMBOLS.length);
    const groups = all.filter((group) => commonest.includes(group))
      .map(([key, rows], place) => ({ name: nameOf(key), rows, symbol: SYMBOLS[place] }));
    const taken = new Set(groups.flatMap((group) => group.rows));
    const rest = { name: all.length > SYMBOLS.length ? "other" : "no value", rows: everyRow.filter((row) => !taken.has(row)), symbol: "circle-open" };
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

  function draw() {
    const [x, y] = [axes[across.value], axes[up.value] ?? flat];
    const [coloring, shaping] = [colorings[color.value], shapeBy()];
    const groups = colorGroups(coloring).filter((group) => group.rows.length);
    const shapes = shaping ? shapeGroups(shaping) : [];
    const symbols = new Map(shapes.flatMap(({ rows, symbol }) => rows.map((row) => [row, symbol])));
    const withDensities = densities && coloring?.common?.length <= FEW_GROUPS;
    const canEncircle = (group) => group.isLevel && group.rows.length > 3 && y !== flat;
    const described = [...new Set([coloring, shaping, joinBy()])].filter(Boolean);
    const namers = described.map((column) => (column === joinBy() ? (key) => asText(column.levels?.[key] ?? key) : namer(column)));
    const hover = (row) => [asText(labels[row]), ...described.map((c, place) => `${asText(c.name)}: ${namers[place](keyOf(c, row))}`)].join("<br>");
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
    const points = groups.flatMap((group, place) => [
      {
        mode: "markers", legendgroup: `${place}`, showlegend: false, hovertemplate: "%{text}<extra></extra>",
        x: group.rows.map((row) => x.values[row]), y: group.rows.map((row) => y.values[row]), text: group.rows.map(hover),
        marker: { size, opacity: 0.85, ...group.marker, ...(shaping && { symbol: group.rows.map((row) => symbols.get(row)) }) },
      },
      ...(withDensities && group.isLevel ? densityTraces(group, x, y, `${place}`) : []),
    ]);
    // The legend has entries of its own, since a colour's points may differ in shape.
    const entry = (name, rows, marker, legendgroup) => ({ mode: "markers", x: [null], y: [null], name: `${name} (${rows.length})`, marker: { size: 8, ...marker }, legendgroup });
    const titled = (entries, column, role) => entries.map((trace, place) => (place ? trace : { ...trace, legendgrouptitle: { text: `<b>${asText(figure.worded(role, column.name))}</b>` } }));
    const legend = [
      ...titled(groups.flatMap(({ name, rows, marker }, place) => (name ? [entry(asText(name), rows, marker, `${place}`)] : [])), coloring, "Legend"),
      ...titled(shapes.map(({ name, rows, symbol }) => entry(name, rows, { color: "#555", symbol }, "shapes")), shaping, "Legend of shapes"),
    ];

    const end = withDensities ? 0.88 : 1;
    const margin = { domain: [0.89, 1], visible: false, range: [0, 1.05], fixedrange: true };
    const isWide = figure.width > 700;
    const note = { text: notes.join(isWide ? " " : "<br>"), xref: "paper", yref: "paper", x: 0, y: 1, xanchor: "left", yanchor: "bottom", showarrow: false, align: "left", font: { size: 11, color: "#5f6368" } };
    return drawWithPlotly(figure, {
      traces: [...under, ...points, ...legend],
      layout: {
        height: Math.max(isWide ? 440 : Math.min(380, 0.75 * figure.width), Math.min(19 * legend.length + 110, 920)),
        margin: { t: isWide ? 22 : 8 + 14 * Math.max(1, notes.length) },
        showlegend: true, annotations: notes.length ? [note] : [],
        legend: { orientation: "v", x: 1.02, y: 1, yanchor: "top", tracegroupgap: 0, grouptitlefont: { size: 12 } },
        xaxis: { title: { text: asText(x.label) }, domain: [0, end] },
        yaxis: { title: { text: asText(y.label) }, domain: [0, end], visible: y !== flat },
        xaxis2: margin, yaxis2: { ...margin },
      },
    });
  }

  return { draw, svg: () => plotlySvg(figure.element) };
};
