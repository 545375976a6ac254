"""The kinds of plot that reports share. Each takes numbers and gives a `Plot`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from q2_patterns.report.blocks import Plot
from q2_patterns.report.colors import (
    BLUE,
    GREY,
    INK,
    PALETTE,
    VERMILION,
    class_colors,
    group_colors,
)
from q2_patterns.report.plots.layout import (
    Values,
    abundance_axis,
    axis,
    legend_title,
    row_layout,
    with_layout,
    with_line,
)

DIVERGING = [[0, BLUE], [0.5, "#FFFFFF"], [1, VERMILION]]
SEQUENTIAL = [[0, "#FFFFFF"], [1, BLUE]]
# More values than these would not be legible in a heatmap of half the page's width.
MOST_CELLS_WRITTEN, MOST_COLUMNS_WRITTEN = 300, 10
DASHES = ("solid", "dash", "dot", "dashdot")


def _by_group(
    groups: Values | None, count: int, colors: Mapping[str, str] | None
) -> list[tuple[str, str, np.ndarray]]:
    """Each group's name, colour and rows. A group that `colors` lacks is grey."""
    if groups is None:
        return [("", BLUE, np.arange(count))]
    groups = np.asarray(groups, dtype=object)
    colors = colors or class_colors(list(groups))
    names = dict.fromkeys([*(name for name in colors if name in groups), *groups])
    return [(name, colors.get(name, GREY), np.flatnonzero(groups == name)) for name in names]


def _error_bars(values: Values, lower: Values | None, upper: Values, rows: np.ndarray) -> dict:
    if lower is None:
        return {"visible": False}
    values, lower, upper = (np.asarray(v, dtype=float)[rows] for v in (values, lower, upper))
    return {"array": upper - values, "arrayminus": values - lower, "thickness": 1.2, "width": 0}


def ranked_bars(
    labels: Values,
    values: Values,
    title: str,
    *,
    groups: Values | None = None,
    colors: Mapping[str, str] | None = None,
    lower: Values | None = None,
    upper: Values | None = None,
    hover: Values | None = None,
    legend: str | None = None,
) -> Plot:
    """A horizontal bar for each label.

    Parameters
    ----------
    labels, values
        One for each row, from the top.
    title
        Of the values' axis.
    groups
        Each one's group, which gives its colour.
    colors
        By group, usually from `class_colors`. A group that they lack is grey.
    lower, upper
        The ends of each value's interval.
    hover
        Fuller names than the labels, such as ids.
    legend
        The legend's title; by default, the name of `groups`.

    Returns
    -------
    Plot
    """
    hover = np.asarray(labels if hover is None else hover, dtype=object)
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": np.asarray(values)[rows],
            "y": rows,
            "width": 0.72,
            "marker": {"color": color},
            "error_x": {**_error_bars(values, lower, upper, rows), "color": INK},
            "customdata": hover[rows],
            "hovertemplate": "%{customdata}<br>%{x:.3g}<extra></extra>",
        }
        for name, color, rows in _by_group(groups, len(labels), colors)
    ]
    layout = {"xaxis": axis(title), "barmode": "overlay", "showlegend": groups is not None}
    return Plot(traces, row_layout(labels) | layout | legend_title(legend, groups))


def ranked_points(
    labels: Values,
    values: Values,
    title: str,
    *,
    groups: Values | None = None,
    colors: Mapping[str, str] | None = None,
    lower: Values | None = None,
    upper: Values | None = None,
    chance: Values | None = None,
    legend: str | None = None,
) -> Plot:
    """A point for each label.

    Parameters
    ----------
    labels, values
        One for each row, from the top.
    title
        Of the values' axis.
    groups
        Each one's group, which gives its colour.
    colors
        By group, usually from `class_colors`. A group that they lack is grey.
    lower, upper
        The ends of each value's interval.
    chance
        Each row's chance level, which is drawn as a tick.
    legend
        The legend's title; by default, the name of `groups`.

    Returns
    -------
    Plot
    """
    traces: list[dict[str, Any]] = [
        {
            "mode": "markers",
            "name": name,
            "showlegend": groups is not None,
            "x": np.asarray(values)[rows],
            "y": rows,
            "marker": {"color": color, "size": 9},
            "error_x": {**_error_bars(values, lower, upper, rows), "color": color},
            "hovertemplate": "%{x:.3f}<extra></extra>",
        }
        for name, color, rows in _by_group(groups, len(labels), colors)
    ]
    if chance is not None:
        tick = {"symbol": "line-ns", "size": 12, "line": {"color": INK, "width": 1.5}}
        traces.append(
            {"mode": "markers", "name": "chance", "x": chance, "y": range(len(labels))}
            | {"marker": tick, "hovertemplate": "chance %{x:.3f}<extra></extra>"}
        )
    has_legend = groups is not None or chance is not None
    layout = {"xaxis": axis(title, showgrid=True), "showlegend": has_legend}
    return Plot(traces, row_layout(labels) | layout | legend_title(legend, groups))


def curves(
    data: pd.DataFrame,
    x: str,
    y: str,
    x_title: str,
    y_title: str,
    *,
    by: str | None = None,
    band: tuple[str, str] | None = None,
    mode: str = "lines",
    colors: Mapping[str, str] | None = None,
    legend: str | None = None,
) -> Plot:
    """Lines through the rows of a table. Past the eighth line, dashes tell them apart too.

    Parameters
    ----------
    data
        A row for each point, in the order of the lines.
    x, y, x_title, y_title
        The columns to draw, and the titles of their axes.
    by
        A column, each of whose values gets a line.
    band
        Two columns, between which a band is shaded.
    mode
        plotly's, such as 'lines+markers'.
    colors
        By line.
    legend
        The legend's title; by default, `by`.

    Returns
    -------
    Plot
    """
    traces: list[dict[str, Any]] = []
    lines = list(data.groupby(by, sort=False)) if by else [(y_title, data)]
    if not colors:
        colors = group_colors([name for name, _ in lines]) if by else {y_title: BLUE}
    for place, (name, rows) in enumerate(lines):
        color = colors[name]
        line = {"color": color, "width": 2, "dash": DASHES[place // len(PALETTE) % len(DASHES)]}
        if band:
            traces.append(
                {"x": np.r_[rows[x], rows[x][::-1]], "y": np.r_[rows[band[0]], rows[band[1]][::-1]]}
                | {"mode": "none", "fill": "toself", "fillcolor": color + "26"}
                | {"name": f"{name}, edge of the band"}
                | {"legendgroup": str(name), "showlegend": False, "hoverinfo": "skip"}
            )
        traces.append(
            {"x": rows[x], "y": rows[y], "mode": mode, "name": str(name), "legendgroup": str(name)}
            | {"line": line, "marker": {"color": color, "size": 6}}
        )
    layout = {"xaxis": axis(x_title), "yaxis": axis(y_title), "showlegend": bool(by)}
    return Plot(traces, layout | legend_title(legend, data[by] if by else None))


def null_histogram(null: Values, observed: float, title: str, label: str = "observed") -> Plot:
    """What chance gives, beside what was seen.

    Parameters
    ----------
    null
        The values that shuffles gave.
    observed
        Drawn as a line.
    title, label
        Of the axis, and of the line.

    Returns
    -------
    Plot
    """
    null = np.asarray(null, dtype=float)
    ends = np.r_[null[np.isfinite(null)], observed]
    margin = 0.06 * (np.ptp(ends) or 1)
    trace = {"type": "histogram", "x": null, "nbinsx": 30, "marker": {"color": GREY}}
    layout = {
        "xaxis": axis(title, range=[ends.min() - margin, ends.max() + margin]),
        "yaxis": axis("shuffles"),
        "bargap": 0.05,
        "height": 240,
    }
    return with_line(Plot([trace], layout), "x", observed, label, VERMILION)


def boxes(
    values: Values,
    groups: Values,
    title: str,
    *,
    colors: Mapping[str, str] | None = None,
    hover: Values | None = None,
    abundances: bool = False,
) -> Plot:
    """A box for each group, with every point on it while they are few enough to see.

    Parameters
    ----------
    values
        One for each point.
    groups
        Each point's group.
    title
        Of the values' axis.
    colors
        By group, usually from `class_colors`. A group that they lack is grey.
    hover
        Each point's name, such as its sample's id.
    abundances
        Whether the values may need a log axis: see `abundance_axis`.

    Returns
    -------
    Plot
    """
    values = np.asarray(values, dtype=float)
    drawn, y_axis = abundance_axis(values, title) if abundances else (values, axis(title))
    if y_axis.get("type") == "log":  # plotly would measure the whiskers before taking logs.
        drawn = np.log10(drawn)
        y_axis |= {"type": "linear", "tickvals": np.log10(y_axis["tickvals"])}
    labels = np.asarray(groups if hover is None else hover, dtype=object)
    traces = [
        {
            "type": "box",
            "name": name,
            "y": drawn[rows],
            "customdata": labels[rows],
            "text": [f"{value:.3g}" for value in values[rows]],
            "hoveron": "points",
            "hovertemplate": "%{customdata}: %{text}<extra></extra>",
            "boxpoints": "all" if len(values) <= 600 else "outliers",
            "pointpos": 0,
            "jitter": 0.6,
            "marker": {"color": color, "size": 4, "opacity": 0.6},
            "line": {"color": color, "width": 1.3},
            "fillcolor": color + "1A",
        }
        for name, color, rows in _by_group(groups, len(values), colors)
    ]
    layout = {"xaxis": {"type": "category"}, "yaxis": y_axis, "showlegend": False}
    return Plot(traces, layout | {"height": 240})


def heatmap(table: pd.DataFrame, title: str, *, diverging: bool = False) -> Plot:
    """A table's cells as colours, with their values written in them while those fit.

    Parameters
    ----------
    table
        Its first row is on top.
    title
        Of the colour bar.
    diverging
        Whether zero is the middle of the scale.

    Returns
    -------
    Plot
    """
    trace = {
        "type": "heatmap",
        "z": table.to_numpy(),
        "customdata": [[f"{row} × {column}" for column in table.columns] for row in table.index],
        "hovertemplate": "%{customdata}<br>%{z:.3g}<extra></extra>",
        "meta": title,
        "colorscale": DIVERGING if diverging else SEQUENTIAL,
        "zmid": 0 if diverging else None,
        "colorbar": {"title": {"text": title, "side": "right"}, "thickness": 12, "len": 0.8},
    }
    if table.size <= MOST_CELLS_WRITTEN and table.shape[1] <= MOST_COLUMNS_WRITTEN:
        trace["texttemplate"] = "%{z:.2f}"
    columns = {"tickvals": range(table.shape[1]), "ticktext": table.columns, "ticks": ""}
    return with_layout(Plot([trace], row_layout(table.index)), xaxis=columns)


def cross_table(counts: pd.DataFrame, row_title: str, column_title: str) -> Plot:
    """Counts written in their cells, shaded by their share of the row.

    Parameters
    ----------
    counts
        Its first row is on top.
    row_title, column_title
        Of the axes.

    Returns
    -------
    Plot
    """
    shares = counts.div(counts.sum(axis="columns").clip(lower=1), axis="index")
    plot = heatmap(shares, "share of the row")
    trace = {**plot.traces[0], "zmin": 0, "zmax": 1, "showscale": False, "xgap": 2, "ygap": 2}
    trace |= {"text": counts.to_numpy(), "texttemplate": "%{text}", "textfont": {"size": 15}}
    return with_layout(
        Plot([trace], plot.layout),
        xaxis=axis(column_title),
        yaxis=axis(row_title),
        height=min(720, max(240, 120 + 36 * len(counts))),
    )
