// Makes elements, and keeps users' text as text.

const SVG = "http://www.w3.org/2000/svg";
const FONT = 'Arial, Helvetica, "Liberation Sans", sans-serif';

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

function addCheckbox(controls, label, checked, onChange) {
  const wrapper = add(controls, "label");
  const box = add(wrapper, "input", { type: "checkbox", checked, onchange: onChange });
  wrapper.append(label);
  return box;
}

function shape(parent, tag, attributes, text) {
  const child = parent.appendChild(document.createElementNS(SVG, tag));
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  if (text !== undefined) child.textContent = text;
  return child;
}

const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, style = "12px") {
  ruler.font = `${style} ${FONT}`;
  return ruler.measureText(text).width;
}

// The pieces between which a line may break. Names in metadata often have _ for a space.
const wordsOf = (text) => text.split(/(?<=[ _])/);

// The lines of `text` that are at most `width` pixels wide. A longer word is broken.
function wrapped(text, width, style = "12px") {
  const lines = [""];
  for (const word of wordsOf(text)) {
    for (const piece of textWidth(word, style) > width ? word : [word]) {
      if (lines.at(-1) && textWidth((lines.at(-1) + piece).trimEnd(), style) > width) lines.push("");
      lines[lines.length - 1] += piece;
    }
  }
  return lines.map((line) => line.trimEnd());
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// plotly reads text as a little HTML. These go from what was typed to that, and back.
const asText = (typed) => `${typed}`.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const asTyped = (text) =>
  `${text}`.replaceAll("<br>", " ").replace(/<[^>]*>/g, "").replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

// A regular expression that matches `typed` alone.
const asPattern = (typed) => typed.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
