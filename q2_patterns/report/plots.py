"""The kinds of plot that reports share. Each takes numbers and gives a `Plot`."""

import colorsys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from q2_patterns.report.blocks import Plot

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
BLUE, VERMILION = PALETTE[:2]
GREY = "#9AA0A6"
INK = "#222222"
DIVERGING = [[0, BLUE], [0.5, "#FFFFFF"], [1, VERMILION]]
SEQUENTIAL = [[0, "#FFFFFF"], [1, BLUE]]
DASHES = ("solid", "dash", "dot", "dashdot")

Values = Any  # A list, an array, an Index or a Series.


def _further_color(place: int) -> str:
    """Golden-angle steps of hue, at three lightnesses, keep successive colours far apart."""
    channels = colorsys.hls_to_rgb((0.78 + 0.381966 * place) % 1, (0.3, 0.68, 0.45)[place % 3], 0.6)
    return "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)


# One for each of the most classes that a column may have.
COLORS = (*PALETTE, *map(_further_color, range(100 - len(PALETTE))))


def class_colors(names: Sequence[str]) -> dict[str, str]:
    """A colour for each class, by its place in the sorted names, as in every other figure."""
    return {name: COLORS[place % len(COLORS)] for place, name in enumerate(sorted(set(names)))}


def axis(title: str, **options: Any) -> dict[str, Any]:
    return {"title": {"text": title}, **options}


def abundance_axis(values: Values, title: str) -> tuple[np.ndarray, dict[str, Any]]:
    """Where to draw abundances, and their axis: a log one if they span two decades or more.

    On a log axis, zeros are drawn at a tick of their own, below the least value.
    """
    values = np.asarray(values, dtype=float)
    present = values[values > 0]
    if not present.size or (values < 0).any() or present.max() < 100 * present.min():
        return values, axis(title)
    lowest, highest = np.ceil(np.log10(present.min())), np.floor(np.log10(present.max()))
    ticks = 10 ** np.arange(lowest, highest + 1, 1 + (highest - lowest) // 7)
    labels = [f"{tick:,.10g}" for tick in ticks]
    if (values == 0).any():
        zero = present.min() / (present.max() / present.min()) ** 0.15
        values = np.where(values == 0, zero, values)
        ticks, labels = np.r_[zero, ticks], ["0", *labels]
    return values, axis(f"{title} (log scale)", type="log", tickvals=ticks, ticktext=labels)


def legend_title(title: str | None, groups: Values = None) -> dict[str, Any]:
    """Layout that titles the legend; by default, after the column that `groups` is."""
    name = str(getattr(groups, "name", None) or "").replace("_", " ")
    return {"legend": {"title": {"text": name if title is None else title}}}


def with_layout(plot: Plot, **layout: Any) -> Plot:
    """`plot` with more layout; dictionaries such as an axis are merged, and lists extended."""
    merged = dict(plot.layout)
    for key, value in layout.items():
        if isinstance(value, dict):
            value = {**merged.get(key, {}), **value}
        elif isinstance(value, list):
            value = [*merged.get(key, []), *value]
        merged[key] = value
    return Plot(plot.traces, merged)


def with_line(plot: Plot, along: str, at: float, label: str = "", color: str = INK) -> Plot:
    """Adds a dashed reference line where the axis `along` ('x' or 'y') has the value `at`."""
    across = "y" if along == "x" else "x"
    line = {"type": "line", f"{along}0": at, f"{along}1": at, f"{across}0": 0, f"{across}1": 1}
    line |= {f"{across}ref": "paper", "line": {"color": color, "width": 1.2, "dash": "dash"}}
    note = {along: at, across: 1, f"{across}ref": "paper", "text": label, "showarrow": False}
    note |= {"yanchor": "bottom", "xanchor": "center" if along == "x" else "right"}
    if plot.layout.get(f"{along}axis", {}).get("type") == "log":
        note[along] = np.log10(at)
    return with_layout(plot, shapes=[line], annotations=[note] if label else [])


def _rows(labels: Values) -> dict[str, Any]:
    """Layout for one labelled row per item, the first on top. Labels may repeat."""
    count = len(labels)
    return {
        "height": 90 + 19 * max(count, 3),
        "yaxis": {
            "tickvals": list(range(count)),
            "ticktext": list(labels),
            "range": [count - 0.5, -0.5],
            "ticks": "",
        },
    }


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
    """A horizontal bar per label, coloured by group, with optional intervals."""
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
    return Plot(traces, _rows(labels) | layout | legend_title(legend, groups))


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
    """A point per label, with optional intervals, and a tick at each one's chance level."""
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
    layout = {"xaxis": axis(title, showgrid=True), "showlegend": len(traces) > 1}
    return Plot(traces, _rows(labels) | layout | legend_title(legend, groups))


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
    """A line per value of the column `by`, with a shaded band between two further columns.

    `colors` fixes the lines' colours by name. Past the eighth line, dashes tell them apart too.
    """
    traces: list[dict[str, Any]] = []
    for place, (name, rows) in enumerate(data.groupby(by, sort=False) if by else [(y_title, data)]):
        color = colors[name] if colors else COLORS[place % len(COLORS)]
        line = {"color": color, "width": 2, "dash": DASHES[place // len(PALETTE) % len(DASHES)]}
        if band:
            traces.append(
                {"x": np.r_[rows[x], rows[x][::-1]], "y": np.r_[rows[band[0]], rows[band[1]][::-1]]}
                | {"mode": "none", "fill": "toself", "fillcolor": color + "26"}
                | {"legendgroup": str(name), "showlegend": False, "hoverinfo": "skip"}
            )
        traces.append(
            {"x": rows[x], "y": rows[y], "mode": mode, "name": str(name), "legendgroup": str(name)}
            | {"line": line, "marker": {"color": color, "size": 6}}
        )
    layout = {"xaxis": axis(x_title), "yaxis": axis(y_title), "showlegend": bool(by)}
    return Plot(traces, layout | legend_title(legend, data[by] if by else None))


def null_histogram(null: Values, observed: float, title: str, label: str = "observed") -> Plot:
    """The values that shuffles gave, and a line at the observed one."""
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
    """A box per group, with every point on it while they are few enough to see.

    `abundances` are proportions, counts or intensities, not yet logged: see `abundance_axis`.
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
            "text": [f"{labels[row]}: {values[row]:.3g}" for row in rows],
            "hoveron": "points",
            "hovertemplate": "%{text}<extra></extra>",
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
    """The table's cells as colours, its first row on top."""
    trace = {
        "type": "heatmap",
        "z": table.to_numpy(),
        "customdata": [[f"{row} × {column}" for column in table.columns] for row in table.index],
        "hovertemplate": "%{customdata}<br>%{z:.3g}<extra></extra>",
        "colorscale": DIVERGING if diverging else SEQUENTIAL,
        "zmid": 0 if diverging else None,
        "colorbar": {"title": {"text": title, "side": "right"}, "thickness": 12, "len": 0.8},
    }
    columns = {"tickvals": range(table.shape[1]), "ticktext": table.columns, "ticks": ""}
    return with_layout(Plot([trace], _rows(table.index)), xaxis=columns)


def cross_table(counts: pd.DataFrame, row_title: str, column_title: str) -> Plot:
    """Counts written in their cells, shaded by their share of the row."""
    shares = counts.div(counts.sum(axis="columns").clip(lower=1), axis="index")
    plot = heatmap(shares, "")
    trace = {**plot.traces[0], "zmin": 0, "zmax": 1, "showscale": False, "xgap": 2, "ygap": 2}
    trace |= {"text": counts.to_numpy(), "texttemplate": "%{text}", "textfont": {"size": 15}}
    return with_layout(
        Plot([trace], plot.layout),
        xaxis=axis(column_title),
        yaxis=axis(row_title),
        height=min(720, max(240, 120 + 36 * len(counts))),
    )
