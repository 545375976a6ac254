// A figure of PAGE (data.js) with what its reader has changed, and when it is drawn.

// By script, a function of (figure, content) that adds the figure's controls and gives
// { draw, svg } and perhaps { tsv, addEditor }.
const viewers = {};
const figures = new Map();

// Type of 12 pixels is printed at 7 points, the size that journals ask for.
const POINTS_PER_PIXEL = 7 / 12;
const MM_PER_PIXEL = (POINTS_PER_PIXEL * 25.4) / 72;

class Figure {
  widthMm = null;
  // What the reader typed, by the text that it replaces.
  edits = new Map();
  // What the last drawing used, and so what the reader can edit. Texts are by their role.
  texts = new Map();
  groupings = new Set();

  constructor(element) {
    const { name, script, content } = PAGE.figures[element.dataset.figure];
    const box = element.closest("figure");
    Object.assign(this, { name, element, box, controls: box.querySelector(".controls"), heading: box.querySelector("h3") });
    this.ownTitle = this.heading.textContent;
    this.givenTitle = [box.closest(".card")?.querySelector("h3").textContent, this.ownTitle].filter(Boolean).join(": ");
    this.viewer = viewers[script](this, content);
    this.editor = new Editor(this);
    this.saveOnClick("svg", () => finishedSvg(this));
    this.saveOnClick("tsv", () => this.viewer.tsv());
  }

  get width() {
    return this.widthMm ? Math.round(this.widthMm / MM_PER_PIXEL) : this.element.clientWidth;
  }

  get title() {
    return this.worded("Title", this.givenTitle);
  }

  worded(role, text) {
    this.texts.set(role, text);
    return this.edits.get(`${role} ${text}`) ?? withClassLabels(text);
  }

  reword(role, typed) {
    this.edits.set(`${role} ${this.texts.get(role)}`, typed);
    this.redraw();
  }

  using(grouping) {
    this.groupings.add(grouping);
    return grouping;
  }

  resize(widthMm) {
    this.widthMm = widthMm;
    this.element.style.width = widthMm ? `${this.width}px` : "";
    this.box.classList.toggle("sized", Boolean(widthMm));
    this.box.classList.remove("wide");
    this.box.classList.toggle("wide", this.width > this.box.clientWidth);
    // Its neighbours in a row may have gained or lost room.
    redrawEveryFigure();
  }

  redraw = () => {
    this.element.dataset.state = "drawing";
    [this.texts, this.groupings] = [new Map(), new Set()];
    const isRetitled = this.title !== withClassLabels(this.givenTitle);
    this.heading.textContent = isRetitled ? this.title : withClassLabels(this.ownTitle);
    const drawing = Promise.resolve(this.viewer.draw()).then(() => {
      if (this.drawing !== drawing) return;
      this.editor.follow();
      this.element.dataset.state = "drawn";
    });
    this.drawing = drawing;
  };

  saveOnClick(extension, content) {
    this.box.querySelector(`button.${extension}`)?.addEventListener("click", async () => {
      await this.drawing;
      save(await content(), `${this.name}.${extension}`);
    });
  }
}

// A figure takes its width from its place, so one that is folded away waits until it is opened.
function drawVisibleFigures() {
  for (const element of document.querySelectorAll(".drawing:not([data-state])")) {
    if (element.closest("details:not([open])")) continue;
    if (!figures.has(element)) figures.set(element, new Figure(element));
    figures.get(element).redraw();
  }
}

function redrawEveryFigure() {
  for (const element of figures.keys()) delete element.dataset.state;
  drawVisibleFigures();
}

document.addEventListener("DOMContentLoaded", drawVisibleFigures);
document.addEventListener("toggle", drawVisibleFigures, true);
