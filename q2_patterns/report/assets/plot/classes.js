// Gives a plot's classes and other groups the labels, colours and order that the page has for them.

function withGroupsStyled(figure, { traces, layout }) {
  const styled = traces.map((trace) => {
    const name = asTyped(trace.name ?? "");
    const byColor = [trace.marker?.color, trace.line?.color, trace.fillcolor].map((color) => memberOf(figure, color)).find(Boolean);
    const member = byColor ?? (classes.named(name) && figure.using(classes).named(name));
    const label = member?.name === name ? member.label : withClassLabels(name);
    return { member, trace: { ...withColors(figure, trace), ...categoryLabels(trace, member), ...(label !== name && { name: asText(label) }) } };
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

// A trace that stands at its own group's name, as a bar over a box does, must follow that box.
function categoryLabels(trace, member) {
  const isOwnName = (at) => typeof at === "string" && asTyped(at) === member?.name;
  return trace.x?.some(isOwnName) ? { x: trace.x.map((at) => (isOwnName(at) ? asText(member.label) : at)) } : {};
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
  const grouping = [...figure.groupings, classes].find((other) => other.holds(names));
  return grouping && names.map((name) => figure.using(grouping).named(name));
}
