// Shows a `Plot` of blocks.py with the reader's classes, and choice of rows and columns.

viewers.plot = (figure, given) => {
  const flat = { traces: given.traces.map(withFlatCells), layout: { height: PLOT_HEIGHT, ...given.layout } };
  const canWriteValues = !given.layout.xaxis2 && given.traces.every((trace) => trace.x && trace.y && !trace.z);
  // For each axis that lists things, the label of each and whether it is drawn.
  const itemsOn = (axis) => listedOn(axis)?.map((label, place) => ({ label: asTyped(label), isDrawn: axis.drawn?.[place] ?? true }));
  const choices = (figure.edits.choices ??= { x: itemsOn(given.layout.xaxis), y: itemsOn(given.layout.yaxis), writesValues: false });
  let shown;

  function arranged(plot, letter) {
    const [key, items] = [`${letter}axis`, choices[letter]];
    if (!items) return plot;
    const members = membersListedOn(figure, plot.layout[key]);
    const kept = items.flatMap(({ isDrawn }, place) => (isDrawn ? [place] : []));
    if (members) kept.sort((one, other) => placeOf(members[one]) - placeOf(members[other]));
    const labelled = { ...plot.layout[key], ticktext: (members ?? items).map(({ label }) => asText(label)) };
    return withPlaces({ ...plot, layout: { ...plot.layout, [key]: labelled } }, letter, kept);
  }

  function draw() {
    shown = ["x", "y"].reduce(arranged, withCategoriesStyled(figure, withGroupsStyled(figure, flat)));
    const drawn = withCellsAsBars(choices.writesValues ? withValuesWritten(shown) : shown);
    // plotly writes its own ranges into what it is given.
    return drawWithPlotly(figure, structuredClone(fitted(drawn, figure.width)));
  }

  function addEditor(panel) {
    for (const [letter, noun] of [["y", "row"], ["x", "column"]]) {
      const axis = given.layout[`${letter}axis`];
      if (!choices[letter] || membersListedOn(figure, axis)) continue;
      const fieldset = addFieldset(panel, `${letter === "y" ? "Rows" : "Columns"} to draw`);
      addItemChooser(fieldset, noun, axis.ticktext.map(asTyped), choices[letter], figure.edited);
      if (letter === "x" || !canWriteValues) continue;
      addCheckbox(fieldset, "Write the values beside the rows", choices.writesValues, (event) => {
        choices.writesValues = event.target.checked;
        figure.edited();
      });
    }
  }

  // A click on the legend hides a trace.
  function tsv() {
    const traces = shown.traces.filter((_, place) => figure.element.data[place].visible !== "legendonly");
    return spreadsheetTsv(drawnTable(figure, { ...shown, traces }));
  }

  return { draw, addEditor, tsv, svg: () => plotlySvg(figure.element) };
};
