// The panel under a figure's Edit button: its titles and width, the page's classes, and its rows.

// Nature's widths, which most journals are within a few millimetres of.
const COLUMN_WIDTHS = [["as on the page", null], ["one column", 89], ["two columns", 183]];
const SMALLEST_POINTS = 5;
const [NARROWEST_MM, WIDEST_MM] = [50, 300];

let openEditor = null;

class Editor {
  constructor(figure) {
    this.figure = figure;
    this.panel = figure.box.querySelector(".editor");
    this.button = figure.box.querySelector("button.edit");
    this.button.onclick = () => (openEditor === this ? this.close() : this.open());
    figure.box.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || openEditor !== this) return;
      this.button.focus();
      this.close();
    });
  }

  // One panel is open at a time, so none can show classes that another has changed.
  open() {
    openEditor?.close();
    openEditor = this;
    this.fill();
    this.show(true);
    this.follow();
  }

  close() {
    openEditor = null;
    this.show(false);
    this.panel.replaceChildren();
  }

  show(isOpen) {
    this.panel.hidden = !isOpen;
    this.button.setAttribute("aria-expanded", isOpen);
  }

  editable() {
    const { texts, groupings } = this.figure;
    return [...[...texts].flat(), ...groupings];
  }

  // After a drawing. The fields are made anew only if they must be, since one may have the focus.
  follow() {
    if (openEditor !== this) return;
    const now = this.editable();
    if (now.length !== this.filledFor.length || now.some((item, place) => item !== this.filledFor[place])) this.fill();
    for (const [role, field] of this.textFields) {
      if (field !== document.activeElement) field.value = this.figure.worded(role, this.figure.texts.get(role));
    }
    this.typeSize.textContent = this.figure.widthMm ? typeSizeNote(smallestPoints(this.figure)) : "";
  }

  fill() {
    this.filledFor = this.editable();
    this.panel.replaceChildren();
    const own = addFieldset(this.panel, "This figure");
    this.textFields = [...this.figure.texts].map(([role, text]) => [role, this.addText(own, role, text)]);
    this.addWidth(own);
    addButton(own, "Undo all edits on this page", undoEveryEdit);
    for (const grouping of this.figure.groupings) addGroupingEditor(this.panel, grouping);
    this.figure.viewer.addEditor?.(this.panel);
  }

  addText(parent, role, text) {
    const properties = { type: "text", value: this.figure.worded(role, text), placeholder: "none" };
    return add(addField(parent, role), "input", { ...properties, oninput: (event) => this.figure.reword(role, event.target.value) });
  }

  addWidth(parent) {
    const field = addField(parent, "Width");
    const preset = add(field, "select", { onchange: () => resize(COLUMN_WIDTHS[preset.selectedIndex][1]) });
    for (const [textContent] of COLUMN_WIDTHS) add(preset, "option", { textContent });
    const typed = add(field, "input", { type: "number", min: NARROWEST_MM, max: WIDEST_MM, ariaLabel: "Millimetres" });
    typed.onchange = () => resize(typed.value ? Math.min(Math.max(typed.valueAsNumber, NARROWEST_MM), WIDEST_MM) : null);
    field.append("mm");
    this.typeSize = add(parent, "p", { className: "aside" });
    const show = () => {
      preset.selectedIndex = COLUMN_WIDTHS.findIndex(([, widthMm]) => widthMm === this.figure.widthMm);
      typed.value = this.figure.widthMm ?? "";
    };
    const resize = (widthMm) => {
      this.figure.resize(widthMm);
      show();
    };
    show();
  }
}

function addFieldset(panel, title) {
  const fieldset = add(panel, "fieldset");
  add(fieldset, "legend", { textContent: title });
  return fieldset;
}

function addField(parent, name) {
  const label = add(parent, "label");
  add(label, "span", { textContent: name });
  return label;
}

function addGroupingEditor(panel, grouping) {
  const title = grouping === classes ? "Classes" : (grouping.title ?? "Groups");
  const list = add(addFieldset(panel, `${title}, in every figure`), "div", { className: "list" });
  const lines = new Map(grouping.members.map((member) => [member, addLine(member)]));

  function addLine(member) {
    const line = add(list, "div", { className: "member" });
    const change = (key, fallback) => (event) => {
      member[key] = event.target.value || fallback;
      grouping.edited();
    };
    add(line, "input", { type: "color", value: member.color, ariaLabel: `Colour of ${member.name}`, onchange: change("color") });
    add(line, "input", { type: "text", value: member.label, placeholder: member.name, ariaLabel: `Label of ${member.name}`, onchange: change("label", member.name) });
    addButton(line, "↑", (event) => move(member, -1, event.target), `Move ${member.name} up`);
    addButton(line, "↓", (event) => move(member, 1, event.target), `Move ${member.name} down`);
    return line;
  }

  function move(member, step, button) {
    if (!grouping.members[placeOf(member) + step]) return;
    grouping.move(member, step);
    list.append(...grouping.members.map((other) => lines.get(other)));
    button.focus();
    grouping.edited();
  }
}

function typeSizeNote(points) {
  const advice = points < SMALLEST_POINTS ? ` Journals ask for ${SMALLEST_POINTS} or more: widen the figure, or draw less.` : "";
  return `The smallest type prints at ${points.toFixed(1)} points.${advice}`;
}

function smallestPoints({ element }) {
  const texts = [...element.querySelectorAll("svg text")].filter((text) => text.textContent.trim());
  const pixels = texts.map((text) => {
    const { a, b } = text.getScreenCTM();
    return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
  });
  return POINTS_PER_PIXEL * Math.min(...pixels, 12);
}
