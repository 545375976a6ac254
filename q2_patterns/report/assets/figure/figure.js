// A figure of PAGE (data.js) with what its reader has changed, and when it is drawn.

// By script, a function of (figure, content) that adds the figure's controls and gives
// { draw, svg } and perhaps { tsv, addEditor }.
const viewers = {};
const figures = new Map();

// Type of 12 pixels is printed at 7 points, the size that journals ask for.
const POINTS_PER_PIXEL = 7 / 12;
const MM_PER_PIXEL = (POINTS_PER_PIXEL * 25.4) / 72;

class Figure {
  // What the last drawing used, and so what the reader can edit. Texts are by their role.
  texts = new Map();
  groupings = new Set();

  constructor(element) {
    const { name, script, content } = PAGE.figures[element.dataset.figure];
    const box = element.closest("figure");
    Object.assign(this, { name, element, box, controls: box.querySelector(".controls"), heading: box.querySelector("h3") });
    this.ownTitle = this.heading.textContent;
    const cardTitle = box.closest(".card")?.querySelector("h3").textContent.replace(/\.$/, "");
    this.givenTitle = cardTitle ? `${cardTitle}: ${this.ownTitle}` : this.ownTitle;
    // `typed` is by the text that it replaces. A viewer may add the reader's further choices.
    this.edits = keptEdits(element.dataset.figure) ?? { widthMm: null, typed: {} };
    this.takeWidth();
    this.viewer = viewers[script](this, content);
    this.editor = new Editor(this);
    this.saveOnClick("svg", () => finishedSvg(this));
    this.saveOnClick("tsv", () => this.viewer.tsv());
  }

  get widthMm() {
    return this.edits.widthMm;
  }

  get width() {
    return this.widthMm ? Math.round(this.widthMm / MM_PER_PIXEL) : this.element.clientWidth;
  }

  get title() {
    return this.worded("Title", this.givenTitle);
  }

  worded(role, text) {
    this.texts.set(role, text);
    return this.edits.typed[`${role} ${text}`] ?? withClassLabels(text);
  }

  reword(role, typed) {
    this.edits.typed[`${role} ${this.texts.get(role)}`] = typed;
    this.edited();
  }

  edited = () => {
    keepEdits(this.element.dataset.figure, this.edits);
    this.redraw();
  };

  using(grouping) {
    this.groupings.add(grouping);
    return grouping;
  }

  resize(widthMm) {
    this.edits.widthMm = widthMm;
    keepEdits(this.element.dataset.figure, this.edits);
    this.takeWidth();
    // Its neighbours in a row may have gained or lost room.
    redrawEveryFigure();
  }

  takeWidth() {
    this.element.style.width = this.widthMm ? `${this.width}px` : "";
    this.box.classList.toggle("sized", Boolean(this.widthMm));
    // Its own place is measured first, and only then may it take the whole row.
    this.box.classList.remove("wide");
    this.box.classList.toggle("wide", this.width > this.box.clientWidth);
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
  const waiting = document.querySelectorAll(".drawing:not([data-state], details:not([open]) *)");
  // All take their widths before any is drawn, since a wide one moves its neighbours.
  for (const element of waiting) if (!figures.has(element)) figures.set(element, new Figure(element));
  for (const element of waiting) figures.get(element).redraw();
}

function redrawEveryFigure() {
  for (const element of figures.keys()) delete element.dataset.state;
  drawVisibleFigures();
}

document.addEventListener("DOMContentLoaded", drawVisibleFigures);
document.addEventListener("toggle", drawVisibleFigures, true);
