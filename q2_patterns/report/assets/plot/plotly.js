// Draws traces and a layout with plotly, in the page's one look and under the reader's titles.

const AXIS = {
  showline: true, linecolor: "#222", ticks: "outside", zeroline: false, showgrid: false,
  gridcolor: "#eceef0", automargin: true, autotypenumbers: "strict", exponentformat: "power",
  title: { standoff: 6, font: { size: 12 } },
};
const MARGIN = { l: 50, r: 16, t: 22, b: 40 };
const TEMPLATE = {
  layout: {
    font: { family: FONT, size: 12, color: "#222" }, colorway: PAGE.colors,
    margin: MARGIN, hovermode: "closest", xaxis: AXIS, yaxis: AXIS,
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", tracegroupgap: 0, title: { font: { size: 12 } } },
  },
};
const PLOT_HEIGHT = 300;

function drawWithPlotly(figure, { traces, layout }) {
  const whole = withReadersTitles(figure, traces, { height: PLOT_HEIGHT, ...layout, template: TEMPLATE });
  figure.element.style.height = `${whole.height}px`;
  return Plotly.newPlot(figure.element, traces, whole, {
    responsive: true, displaylogo: false,
    modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]],
  });
}

function withReadersTitles(figure, traces, layout) {
  const worded = { ...layout };
  for (const [key, part] of Object.entries(layout)) {
    if (!part?.title?.text) continue;
    const role = key === "legend" ? "Legend" : key.replace(/^(.)axis(\d*)/, (_, letter, number) => `${letter.toUpperCase()} axis ${number}`.trim());
    const lines = wrapped(figure.worded(role, asTyped(part.title.text)), roomForTitle(figure, traces, layout, key));
    // plotly sets a legend's title a little above the entries beside it.
    const text = key === "legend" && lines[0] ? `<span style="baseline-shift:-2px">${asLines(lines)}</span>` : asLines(lines);
    worded[key] = { ...part, title: { ...part.title, text } };
    // Further lines under the plot must not take their room from it.
    if (key.startsWith("x")) worded.height = Math.max(worded.height, layout.height + LINE_HEIGHT * (lines.length - 1));
  }
  return worded;
}

// plotly centres a title on its axis and never breaks it, so a long one would be cut off.
function roomForTitle(figure, traces, layout, key) {
  const [start, end] = layout[key].domain ?? [0, 1];
  const length = key.startsWith("y") ? layout.height - MARGIN.t - MARGIN.b : widthOfData(traces, layout, figure.width);
  return Math.max(100, (end - start) * length + 10);
}

async function plotlySvg(element) {
  // plotly 5 saves a name such as "a&amp;b" as "a&b", so those ampersands pass in disguise.
  const shown = JSON.stringify({ data: element.data, layout: element.layout });
  const disguised = JSON.parse(shown.replace(/&amp;(?=#?\w+;)/g, "\uE000"));
  const address = await Plotly.toImage(disguised, { format: "svg", width: element.clientWidth, height: element.clientHeight });
  return decodeURIComponent(address.slice(address.indexOf(",") + 1)).replaceAll("\uE000", "&amp;");
}
