// A figure as a file for a paper: under its own title, if it has one, and at its width in print.

const TITLE_LINE = 18;

async function finishedSvg(figure) {
  const svg = new DOMParser().parseFromString(await figure.viewer.svg(), "image/svg+xml").documentElement;
  const [, , width, drawnHeight] = svg.getAttribute("viewBox").split(" ").map(Number);
  const lines = figure.title.trim() ? wrapped(figure.title, width - 16, "bold 14px") : [];
  const top = lines.length ? TITLE_LINE * lines.length + 8 : 0;
  const height = drawnHeight + top;

  shape(svg, "g", { transform: `translate(0 ${top})` }).append(...[...svg.childNodes].slice(0, -1));
  if (top) shape(svg, "rect", { width, height: top, fill: "#fff" });
  const style = { "font-family": FONT, "font-size": 14, "font-weight": "bold", fill: "#222" };
  lines.forEach((line, row) => shape(svg, "text", { x: 8, y: TITLE_LINE * (row + 1), ...style }, line));

  const length = (pixels) => (figure.widthMm ? `${+((pixels * figure.widthMm) / width).toFixed(2)}mm` : pixels);
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.setAttribute("width", length(width));
  svg.setAttribute("height", length(height));
  return new XMLSerializer().serializeToString(svg);
}
