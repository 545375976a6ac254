// The samples behind one cell of the heatmap that stands beside it (reports/related_pairs.py).

viewers.pair = (figure, { samples, names, otherNames, first, notes, measured, ranks, startsWithRanks }) => {
  const row = addSelect(figure.controls, "X", names, Math.floor(first / otherNames.length), figure.redraw);
  const column = addSelect(figure.controls, "Y", otherNames, first % otherNames.length, figure.redraw);
  for (const menu of [row, column]) menu.classList.add("whole");
  const scale = addSelect(figure.controls, "Show", ["as measured", "as tested"], Number(startsWithRanks), figure.redraw);

  // plotly drops an element's listeners whenever it draws there.
  const heatmap = figure.box.parentNode.querySelector(".drawing");
  heatmap.addEventListener("pointerover", () => {
    heatmap.removeAllListeners?.("plotly_click");
    heatmap.on?.("plotly_click", ({ points }) => choose(asTyped(points[0].customdata)));
  });

  function choose(label) {
    const cells = names.flatMap((name) => otherNames.map((other) => `${name} × ${other}`));
    const cell = cells.indexOf(label);
    [row.value, column.value] = [Math.floor(cell / otherNames.length), cell % otherNames.length];
    figure.redraw();
  }

  function side(place) {
    if (scale.selectedIndex === 0) return measured[place];
    const text = `${[...names, ...otherNames][place]}, adjusted rank (SD)`;
    return { values: ranks[place], places: ranks[place], axis: { title: { text } } };
  }

  const sides = () => [side(row.selectedIndex), side(names.length + column.selectedIndex)];

  function draw() {
    const [x, y] = sides();
    const axisOf = ({ axis }) => ({ ...structuredClone(axis), title: { text: asText(axis.title.text) } });
    const points = {
      mode: "markers", x: x.places, y: y.places, text: samples.map(asText), hovertemplate: "%{text}<extra></extra>",
      marker: { color: PAGE.colors[0], size: samples.length > 200 ? 6 : 8, opacity: 0.7 },
    };
    const lines = wrapped(notes[row.selectedIndex * otherNames.length + column.selectedIndex], figure.width - 80);
    const note = { text: asLines(lines), xref: "paper", yref: "paper", x: 0, y: 1, xanchor: "left", yanchor: "bottom", align: "left", showarrow: false };
    const layout = { xaxis: axisOf(x), yaxis: axisOf(y), annotations: [note], margin: { t: 7 + LINE_HEIGHT * lines.length }, height: 420 };
    return drawWithPlotly(figure, { traces: [points], layout });
  }

  function tsv() {
    const [x, y] = sides();
    const rows = samples.map((sample, place) => [sample, x.values[place], y.values[place]]);
    return spreadsheetTsv([["id", x.axis.title.text, y.axis.title.text], ...rows]);
  }

  return { draw, tsv, svg: () => plotlySvg(figure.element) };
};
