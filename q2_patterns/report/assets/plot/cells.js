// Heatmaps as one rectangle a cell. plotly's own are bitmaps, which other programs blur.

// A heatmap as a list of points, so that its rows and columns move as those of any other trace.
function withFlatCells(trace) {
  if (trace.type !== "heatmap") return trace;
  const cells = trace.z.flatMap((values, row) => values.flatMap((value, column) => (value === null ? [] : [[row, column]])));
  const flat = (table) => table && cells.map(([row, column]) => table[row][column]);
  const places = { y: cells.map(([row]) => row), x: cells.map(([, column]) => column) };
  return { ...trace, ...places, z: flat(trace.z), text: flat(trace.text), customdata: flat(trace.customdata) };
}

function withCellsAsBars({ traces, layout }) {
  if (!traces.some((trace) => trace.type === "heatmap")) return { traces, layout };
  const xaxis = { range: [-0.5, layout.xaxis.tickvals.length - 0.5], ...layout.xaxis };
  return {
    traces: traces.map((trace) => (trace.type === "heatmap" ? cellBars(trace) : trace)),
    layout: { ...layout, xaxis, barmode: "overlay" },
  };
}

function cellBars({ x, y, z, text, customdata, textfont, texttemplate, hovertemplate, ...scale }) {
  const ofColor = (template) => template?.replaceAll("%{z", "%{marker.color");
  return {
    type: "bar", orientation: "h", showlegend: false, y, width: 1, base: x.map((column) => column - 0.5), x: x.map(() => 1),
    text, customdata, textfont, texttemplate: ofColor(texttemplate), hovertemplate: ofColor(hovertemplate),
    textposition: texttemplate ? "inside" : "none", insidetextanchor: "middle", textangle: 0,
    // plotly shrinks a text to its cell, which would make a mark such as • vanish.
    constraintext: text?.every((mark) => `${mark}`.length <= 1) ? "none" : "both",
    marker: {
      color: z, colorscale: scale.colorscale, cmin: scale.zmin, cmax: scale.zmax, cmid: scale.zmid,
      showscale: scale.showscale ?? true, colorbar: scale.colorbar, line: { color: "#fff", width: scale.xgap ?? 0.5 },
    },
  };
}
