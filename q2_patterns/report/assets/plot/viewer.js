// Shows a `Plot` of blocks.py with the reader's classes and choice of rows.

viewers.plot = (figure, given) => {
  const flat = { traces: given.traces.map(withFlatCells), layout: given.layout };
  const rowLabels = listedOn(given.layout.yaxis);
  const isDrawn = given.layout.yaxis?.drawn ?? rowLabels?.map(() => true);
  const canWriteValues = rowLabels && !given.layout.xaxis2 && given.traces.every((trace) => trace.x && trace.y && !trace.z);
  let writesValues = false;
  let shown;

  function arranged(plot, letter) {
    const key = `${letter}axis`;
    const labels = listedOn(plot.layout[key]);
    if (!labels) return plot;
    const members = membersListedOn(figure, plot.layout[key]);
    const kept = labels.map((_, place) => place).filter((place) => letter === "x" || isDrawn[place]);
    if (!members) return withPlaces(plot, letter, kept);
    kept.sort((one, other) => placeOf(members[one]) - placeOf(members[other]));
    const labelled = { ...plot.layout[key], ticktext: members.map(({ label }) => asText(label)) };
    return withPlaces({ ...plot, layout: { ...plot.layout, [key]: labelled } }, letter, kept);
  }

  function draw() {
    shown = ["x", "y"].reduce(arranged, withGroupsStyled(figure, flat));
    if (rowLabels) shown = withRoomForLegend(shown, figure.width);
    // plotly writes its own ranges into what it is given.
    return drawWithPlotly(figure, structuredClone(withCellsAsBars(writesValues ? withValuesWritten(shown) : shown)));
  }

  function addEditor(panel) {
    if (!rowLabels || membersListedOn(figure, given.layout.yaxis)) return;
    const fieldset = addFieldset(panel, "Rows to draw");
    addRowChooser(fieldset, rowLabels.map(asTyped), isDrawn, figure.redraw);
    if (!canWriteValues) return;
    addCheckbox(fieldset, "Write the values beside the rows", writesValues, (event) => {
      writesValues = event.target.checked;
      figure.redraw();
    });
  }

  return { draw, addEditor, svg: () => plotlySvg(figure.element), tsv: () => spreadsheetTsv(drawnTable(figure, shown)) };
};
