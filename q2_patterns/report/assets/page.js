"use strict";
// Draws the figures of PAGE (data.js), and saves figures and downloads.

const SVG = "http://www.w3.org/2000/svg";
const FONT = 'Arial, Helvetica, "Liberation Sans", sans-serif';

const AXIS = {
  showline: true, linecolor: "#222", ticks: "outside", zeroline: false, showgrid: false,
  gridcolor: "#eceef0", automargin: true, autotypenumbers: "strict", exponentformat: "power",
  title: { standoff: 6, font: { size: 12 } },
};
const TEMPLATE = {
  layout: {
    font: { family: FONT, size: 12, color: "#222" }, colorway: PAGE.colors,
    margin: { l: 50, r: 16, t: 22, b: 40 }, hovermode: "closest", xaxis: AXIS, yaxis: AXIS,
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", title: { font: { size: 12 } } },
  },
};

// Each takes (element, content, controls, name), and resolves to a function that gives its SVG.
const drawers = {
  async plot(element, { traces, layout }) {
    await Plotly.react(element, traces, { height: 300, ...layout, template: TEMPLATE }, {
      responsive: true, displaylogo: false,
      modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]],
    });
    return async () => {
      const size = { width: element.clientWidth, height: element.clientHeight };
      // plotly 5 saves a name such as "a&amp;b" as "a&b", so those ampersands pass in disguise.
      const shown = JSON.stringify({ data: element.data, layout: element.layout });
      const figure = JSON.parse(shown.replace(/&amp;(?=#?\w+;)/g, "\uE000"));
      const address = await Plotly.toImage(figure, { format: "svg", ...size });
      return decodeURIComponent(address.slice(address.indexOf(",") + 1)).replaceAll("\uE000", "&amp;");
    };
  },
};

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addSelect(controls, label, options, selected, onChange) {
  const wrapper = add(controls, "label", { textContent: `${label} `, hidden: options.length < 2 });
  const select = add(wrapper, "select", { onchange: onChange });
  options.forEach((text, value) => add(select, "option", { textContent: text, value }));
  select.value = selected;
  return select;
}

function addButton(parent, textContent, onclick, title = "") {
  return add(parent, "button", { textContent, onclick, title, type: "button", className: "button" });
}

function shape(parent, tag, attributes, text) {
  const child = parent.appendChild(document.createElementNS(SVG, tag));
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  if (text !== undefined) child.textContent = text;
  return child;
}

function wrapped(text, width) {
  return text.match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S{${width}}`, "g")) ?? [""];
}

function save(content, download) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download }).click();
}

function loadScript(src) {
  return new Promise((resolve, onerror) => add(document.body, "script", { src, onerror, onload: (event) => resolve(event.target) }));
}

async function unpacked(address) {
  const bytes = Uint8Array.from(atob((await loadScript(address)).packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

// QIIME 2 View serves a page from a service worker, which Chrome's plain downloads go around, so
// the page fetches them. A page on disk cannot fetch. There the plain link saves a TSV, but would
// open other files in the page's place, so those come packed in a script as well.
async function saveDownload(event) {
  const link = event.target.closest("a[download]");
  const isOnDisk = location.protocol === "file:";
  if (!link || (isOnDisk && !link.dataset.packed)) return;
  event.preventDefault();
  const response = await (isOnDisk ? unpacked(link.dataset.packed) : fetch(link.href));
  if (!response.ok) throw new Error(`${link.href}: ${response.status}`);
  save(await response.blob(), link.getAttribute("href").split("/").at(-1));
}

// A saved figure has no page around it, so it takes its own title and the page's along.
function withTitle(drawing, title) {
  const svg = new DOMParser().parseFromString(drawing, "image/svg+xml").documentElement;
  const [, , width, height] = svg.getAttribute("viewBox").split(" ").map(Number);
  const lines = wrapped(title, Math.floor(width / 8.5));
  const top = 18 * lines.length + 26;
  svg.setAttribute("viewBox", `0 ${-top} ${width} ${height + top}`);
  svg.setAttribute("width", width);
  svg.setAttribute("height", height + top);
  shape(svg, "rect", { y: -top, width, height: top, fill: "#fff" });
  const write = (text, y, style) => shape(svg, "text", { x: 8, y: y - top, "font-family": FONT, ...style }, text);
  write(document.title, 15, { "font-size": 11, fill: "#5f6368" });
  lines.forEach((line, row) => write(line, 18 * row + 34, { "font-size": 14, "font-weight": "bold", fill: "#222" }));
  return new XMLSerializer().serializeToString(svg);
}

function addCheckbox(controls, label, checked, onChange) {
  const wrapper = add(controls, "label");
  const box = add(wrapper, "input", { type: "checkbox", checked, onchange: onChange });
  wrapper.append(label);
  return box;
}

async function drawFigure(element) {
  const { name, script, content } = PAGE.figures[element.dataset.figure];
  const figure = element.closest("figure");
  element.dataset.state = "drawing";
  const toSvg = await drawers[script](element, content, figure.querySelector(".controls"), name);
  const headings = [figure.closest(".card"), figure].map((part) => part?.querySelector("h3").textContent);
  const title = headings.filter(Boolean).join(": ");
  figure.querySelector("button.svg").onclick = async () => save(withTitle(await toSvg(), title), `${name}.svg`);
  element.dataset.state = "drawn";
}

// A figure takes its width from its place, so one that is folded away waits until it is opened.
function drawVisibleFigures() {
  for (const element of document.querySelectorAll(".drawing:not([data-state])")) {
    if (!element.closest("details:not([open])")) drawFigure(element);
  }
}

document.addEventListener("DOMContentLoaded", () => {
  document.addEventListener("click", saveDownload);
  document.addEventListener("toggle", drawVisibleFigures, true);
  drawVisibleFigures();
});
