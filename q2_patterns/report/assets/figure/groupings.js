// The label, colour and place of each class or other group, kept once for the whole page.

class Grouping {
  // `colors` holds pairs of a name and its colour.
  constructor(title, colors) {
    this.title = title;
    this.key = JSON.stringify([title, colors.map(([name]) => name).sort()]);
    const members = keptEdits(this.key) ?? colors.map(([name, color]) => ({ name, label: name, color }));
    this.members = members.map((member) => ({ ...member, grouping: this }));
  }

  edited() {
    keepEdits(this.key, this.members.map(({ name, label, color }) => ({ name, label, color })));
    redrawEveryFigure();
    document.dispatchEvent(new Event("regrouped"));
  }

  named(name) {
    return this.members.find((member) => member.name === name);
  }

  holds(names) {
    return names.length > 0 && names.every((name) => this.named(name));
  }

  move(member, step) {
    const place = placeOf(member);
    this.members.splice(place + step, 0, ...this.members.splice(place, 1));
  }
}

const placeOf = (member) => member.grouping.members.indexOf(member);
const classes = new Grouping(PAGE.classes.title, PAGE.classes.colors);
const otherGroupings = new Map();

// The places of a table's rows or columns, each of which is null or a { kind, name }. Those of one
// kind that name classes swap places among themselves, and all others stay where they are.
function inClassOrder(items) {
  const order = [...items.keys()];
  const placesByKind = new Map();
  items.forEach((item, place) => {
    if (item && classes.named(item.name)) placesByKind.set(item.kind, [...(placesByKind.get(item.kind) ?? []), place]);
  });
  const rank = (place) => placeOf(classes.named(items[place].name));
  for (const places of placesByKind.values()) {
    [...places].sort((one, other) => rank(one) - rank(other)).forEach((from, turn) => { order[places[turn]] = from; });
  }
  return order;
}

// Another column may hold "yes" and "no" too, so names with a title are the classes only under theirs.
function groupingOf(names, title = classes.title, colors = PAGE.colors) {
  if (title === classes.title && classes.holds(names)) return classes;
  const ownTitle = title === classes.title ? null : title;
  const key = JSON.stringify([ownTitle, names]);
  if (!otherGroupings.has(key)) {
    const same = [...otherGroupings.values()].find((other) => !(other.title && ownTitle) && other.members.length === names.length && other.holds(names));
    otherGroupings.set(key, same ?? new Grouping(ownTitle, names.map((name, place) => [name, colors[place % colors.length]])));
  }
  return otherGroupings.get(key);
}

// A `GroupColor` of colors.py stands for a member. Any other colour stands for none.
function memberOf(figure, color) {
  return color?.among && figure.using(groupingOf(color.among)).named(color.group);
}

// The commonest levels of a `coloring` of scatter.py, each with its code, label and colour, in the reader's order.
function coloredLevels(figure, { name, levels, common, colors, firstColors }, mayBeClasses = false) {
  const names = common.map((code) => levels[code]);
  const grouping = colors ? null : figure.using(mayBeClasses && classes.holds(names) ? classes : groupingOf(names, name, firstColors));
  const entries = common.map((code, place) => {
    const member = grouping?.named(names[place]) ?? memberOf(figure, colors[place]);
    if (!member) return { code, label: names[place], color: colors[place], place: levels.length + place };
    return { code, label: member.label, color: member.color, place: placeOf(member) };
  });
  return entries.sort((one, other) => one.place - other.place);
}

// A title with the classes under their labels. A class may be called "no" or "1", so its name
// counts only where a title of ours would name a class: as in "higher in CD" or "CD against control".
function withClassLabels(title) {
  if (!classes.members.length) return title;
  const names = classes.members.map(({ name }) => name).sort((one, other) => other.length - one.length);
  const anyName = names.map(asPattern).join("|");
  const before = "^|[,:←] |\\b(?:in|is|for|of|from|against|than|towards|to|tell|between|and) ";
  const after = "$|[,:;)]| (?:(?:against|than|and|at|on|from)\\b|→|\\()";
  return title.replace(new RegExp(`(${before})(${anyName})(?=${after})`, "g"), (_, lead, name) => lead + classes.named(name).label);
}
