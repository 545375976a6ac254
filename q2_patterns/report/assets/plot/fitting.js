// Fits a plot's labels and legend to its width. Left alone, plotly takes their room from the
// data, lets them overlap, or leaves some out.

const NARROWEST_PLOT = 130;
const LINE_HEIGHT = 15;
// What plotly gives each entry of a legend for its mark.
const LEGEND_MARK = 45;
const MOST_LINES_UNDER_A_COLUMN = 3;
// Ticks that are not seen, and only keep the labels off the axis.
const LABEL_GAP = { ticks: "outside", ticklen: 3, tickcolor: "rgba(0,0,0,0)" };

const widest = (texts) => Math.max(0, ...texts.map((text) => textWidth(text)));
const asLines = (lines) => lines.map(asText).join("<br>");

function fitted(plot, width) {
  const layout = withColumnsFitted(plot.traces, withRowsFitted(plot, width), width);
  return { traces: plot.traces, layout: withLegendFitted(plot.traces, layout, width) };
}

// About how many pixels lie left and right of the data.
function marginsOf(traces, layout) {
  const lines = (layout.yaxis?.ticktext ?? []).flatMap((label) => `${label}`.split("<br>").map(asTyped));
  const left = Math.max(MARGIN.l, widest(lines) + 12 + (layout.yaxis?.title?.text ? 20 : 0));
  const hasColorbar = traces.some((trace) => trace.marker?.showscale);
  return { left, right: (layout.margin?.r ?? MARGIN.r) + (hasColorbar ? 75 : 0) };
}

function widthOfData(traces, layout, width) {
  const { left, right } = marginsOf(traces, layout);
  return width - left - right;
}

// Long names of rows are broken into lines, so that the data keep some room.
function withRowsFitted({ traces, layout }, width) {
  const labels = listedOn(layout.yaxis)?.map(asTyped);
  if (!labels) return layout;
  const room = Math.max(NARROWEST_PLOT, widest(labels) + widthOfData(traces, layout, width) - NARROWEST_PLOT);
  const broken = labels.map((label) => wrapped(label, room));
  const furtherLines = Math.max(1, ...broken.map((lines) => lines.length)) - 1;
  const height = layout.height + LINE_HEIGHT * furtherLines * labels.length;
  return { ...layout, height, yaxis: { ...layout.yaxis, ...LABEL_GAP, ticktext: broken.map(asLines) } };
}

// The places and labels of the columns of a heatmap, or of the classes under boxes and bars.
function columnsOf(traces, { xaxis }) {
  if (listedOn(xaxis)) return { tickvals: xaxis.tickvals, labels: xaxis.ticktext.map(asTyped) };
  if (xaxis?.type !== "category") return null;
  const tickvals = [...new Set(traces.flatMap((trace) => trace.x ?? [trace.name]))];
  return { tickvals, labels: tickvals.map(asTyped) };
}

// Labels stand level if their words fit under their columns, and otherwise at a slant or upright.
function withColumnsFitted(traces, layout, width) {
  const columns = columnsOf(traces, layout);
  if (!columns) return layout;
  const { tickvals, labels } = columns;
  const room = widthOfData(traces, layout, width) / labels.length;
  const size = Math.min(12, Math.max(4, room / 1.1));
  const xaxis = { ...layout.xaxis, tickvals, ticktext: labels.map(asText), tickfont: { size }, ticklabeloverflow: "allow" };
  // A report that gives the angle has allowed for it in its height.
  if ("tickangle" in xaxis) return { ...layout, xaxis };

  const broken = labels.map((label) => wrapped(label, room - 6));
  const nLines = Math.max(1, ...broken.map((lines) => lines.length));
  if (widest(labels.flatMap(wordsOf)) <= room - 6 && nLines <= MOST_LINES_UNDER_A_COLUMN) {
    const height = layout.height + LINE_HEIGHT * (nLines - 1);
    return { ...layout, height, xaxis: { ...xaxis, tickangle: 0, ticktext: broken.map(asLines) } };
  }
  const [tickangle, drop] = room > 1.5 * LINE_HEIGHT ? [-45, Math.SQRT1_2] : [-90, 1];
  return { ...layout, height: layout.height + Math.round(drop * widest(labels)), xaxis: { ...xaxis, tickangle } };
}

// A legend that is wider than the data starts over the rows' names, and the figure grows by its lines.
function withLegendFitted(traces, layout, width) {
  const listed = traces.filter((trace) => layout.showlegend && trace.name && trace.showlegend !== false);
  if (!listed.length) return layout;
  const title = asTyped(layout.legend?.title?.text ?? "");
  const entries = listed.map((trace) => textWidth(asTyped(trace.name)) + LEGEND_MARK);
  const total = entries.reduce((sum, entry) => sum + entry);
  const ofData = Math.max(NARROWEST_PLOT, widthOfData(traces, layout, width));
  const needed = textWidth(title) + 10 + total;
  const shift = needed > ofData ? marginsOf(traces, layout).left - 10 : 0;
  const room = ofData + shift;
  // plotly forgets a title beside the entries when it breaks their line, and then makes them all as wide as the widest.
  const isTitleAbove = title !== "" && needed > room;
  const perLine = total <= room ? entries.length : Math.max(1, Math.floor(room / Math.max(...entries)));
  const furtherLines = Math.ceil(entries.length / perLine) - 1 + Number(isTitleAbove);
  // A note, such as the label of a dashed line, stands between the legend and the data.
  const notes = layout.annotations.filter((note) => note.yref === "paper" && note.y === 1);
  const lift = LINE_HEIGHT * Math.max(0, ...notes.map((note) => note.text.split("<br>").length));
  const legend = {
    x: -shift / ofData, xanchor: "left", y: 1 + (5 + lift) / (layout.height - MARGIN.t - MARGIN.b),
    ...layout.legend, title: { ...layout.legend?.title, side: isTitleAbove ? "top" : "left" },
  };
  return { ...layout, legend, height: layout.height + lift + ROW_HEIGHT * furtherLines };
}
