// Gives a plot's classes and other groups the labels, colours and order that the page has for them.

function withGroupsStyled(figure, { traces, layout }) {
  const styled = traces.map((trace) => {
    const name = asTyped(trace.name ?? "");
    const byColor = [trace.marker?.color, trace.line?.color, trace.fillcolor].map((color) => memberOf(figure, color)).find(Boolean);
    const member = byColor ?? (classes.named(name) && figure.using(classes).named(name));
    const label = member?.name === name ? member.label : withClassLabels(name);
    return { member, trace: { ...withColors(figure, trace), ...(label !== name && { name: asText(label) }) } };
  });
  // Groups swap places among themselves, and other traces stay where they are.
  const grouped = styled.filter(({ member }) => member).sort((one, other) => placeOf(one.member) - placeOf(other.member));
  const annotations = (layout.annotations ?? []).map((note) => {
    const [typed, labelled] = [asTyped(note.text), withClassLabels(asTyped(note.text))];
    return labelled === typed ? note : { ...note, text: asText(labelled) };
  });
  return {
    traces: styled.map((entry) => (entry.member ? grouped.shift() : entry).trace),
    layout: withColors(figure, { ...layout, annotations }),
  };
}

// Bars that stand at the classes' names follow them, whatever the bars' colours stand for.
function withCategoriesStyled(figure, { traces, layout }) {
  const names = layout.xaxis?.type === "category" ? traces.flatMap((trace) => trace.x ?? []).map(asTyped) : [];
  const grouping = groupingThatHolds(figure, names);
  if (!grouping) return { traces, layout };
  const labelOf = (name) => asText(grouping.named(asTyped(name)).label);
  const categoryarray = grouping.members.filter(({ name }) => names.includes(name)).map(({ label }) => asText(label));
  return {
    traces: traces.map((trace) => (trace.x ? { ...trace, x: trace.x.map(labelOf) } : trace)),
    layout: { ...layout, xaxis: { ...layout.xaxis, categoryorder: "array", categoryarray } },
  };
}

function withColors(figure, part) {
  if (part === null || typeof part !== "object") return part;
  if (part.among) return memberOf(figure, part).color + part.opacity;
  if (Array.isArray(part)) return part.map((item) => withColors(figure, item));
  return Object.fromEntries(Object.entries(part).map(([key, value]) => [key, withColors(figure, value)]));
}

// The member that each label of an axis is, if they are all of one grouping that the figure shows.
function membersListedOn(figure, axis) {
  const names = listedOn(axis)?.map(asTyped) ?? [];
  const grouping = groupingThatHolds(figure, names);
  return grouping && names.map((name) => grouping.named(name));
}

function groupingThatHolds(figure, names) {
  const grouping = [...figure.groupings, classes].find((other) => other.holds(names));
  return grouping && figure.using(grouping);
}
