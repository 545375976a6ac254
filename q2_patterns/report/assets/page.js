"use strict";
// Draws the figures of PAGE (data.js), and pages and sorts the tables.

const ROWS_PER_PAGE = 15;
const FONT = 'Arial, Helvetica, "Liberation Sans", sans-serif';

const AXIS = {
  showline: true, linecolor: "#222", ticks: "outside", zeroline: false, showgrid: false,
  gridcolor: "#eceef0", automargin: true, autotypenumbers: "strict", exponentformat: "power",
  title: { standoff: 8, font: { size: 13 } },
};
const TEMPLATE = {
  layout: {
    font: { family: FONT, size: 13, color: "#222" }, colorway: PAGE.palette,
    margin: { l: 50, r: 20, t: 28, b: 44 }, hovermode: "closest", xaxis: AXIS, yaxis: AXIS,
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
  },
};

// Each takes (element, content, controls), and resolves to a function that gives its SVG.
const drawers = {
  async plot(element, { traces, layout }) {
    await Plotly.react(element, traces, { height: 340, ...layout, template: TEMPLATE }, {
      responsive: true, displaylogo: false,
      modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]],
    });
    return async () => {
      const size = { width: element.clientWidth, height: element.clientHeight };
      const address = await Plotly.toImage(element, { format: "svg", ...size });
      return decodeURIComponent(address.slice(address.indexOf(",") + 1));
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
  const toSvg = await drawers[script](element, content, figure.querySelector(".controls"));
  figure.querySelector("button.svg").onclick = async () => {
    const href = URL.createObjectURL(new Blob([await toSvg()], { type: "image/svg+xml" }));
    Object.assign(document.createElement("a"), { href, download: `${name}.svg` }).click();
  };
  element.dataset.state = "drawn";
}

// A figure takes its width from its place, so one that is folded away waits until it is opened.
function drawVisibleFigures() {
  for (const element of document.querySelectorAll(".drawing:not([data-state])")) {
    if (!element.closest("details:not([open])")) drawFigure(element);
  }
}

function enliven(table) {
  const rows = [...table.tBodies[0].rows];
  const controls = table.closest("figure").querySelector(".controls");
  let page = 0;
  let filter = "";
  const button = (textContent, step) => add(controls, "button", {
    textContent, type: "button", className: "button", onclick: () => show(page + step),
  });
  const [previous, next] = [button("Previous", -1), button("Next", 1)];
  const position = add(controls, "span");
  add(controls, "input", {
    type: "search", placeholder: "Find",
    oninput: (event) => { filter = event.target.value.toLowerCase(); show(0); },
  });
  controls.hidden = rows.length <= ROWS_PER_PAGE;

  function show(wanted) {
    page = wanted;
    const found = rows.filter((row) => row.textContent.toLowerCase().includes(filter));
    const first = page * ROWS_PER_PAGE;
    const shown = found.slice(first, first + ROWS_PER_PAGE);
    table.tBodies[0].replaceChildren(...shown);
    position.textContent = `${first + Math.min(1, shown.length)}–${first + shown.length} of ${found.length}`;
    previous.disabled = page === 0;
    next.disabled = first + ROWS_PER_PAGE >= found.length;
  }

  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => {
    header.firstChild.onclick = () => {
      const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      rows.sort((one, other) => compareCells(one.cells[column], other.cells[column], sign));
      show(0);
    };
  });
  show(0);
}

function compareCells(one, other, sign) {
  if (!("value" in one.dataset)) {
    return sign * one.textContent.localeCompare(other.textContent, "en", { numeric: true });
  }
  const [a, b] = [Number(one.dataset.value), Number(other.dataset.value)];
  return Number.isNaN(a) - Number.isNaN(b) || sign * (a - b);
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("table").forEach(enliven);
  document.addEventListener("toggle", drawVisibleFigures, true);
  drawVisibleFigures();
});
