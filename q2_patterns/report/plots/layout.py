"""The parts of a plot's layout: its axes, legend and reference lines."""

from typing import Any

import numpy as np

from q2_patterns.report.blocks import Plot
from q2_patterns.report.colors import INK

Values = Any  # A list, an array, an Index or a Series.


def axis(title: str, **options: Any) -> dict[str, Any]:
    """The layout of an axis.

    Parameters
    ----------
    title
        What the axis measures, with its unit.
    **options
        Further plotly attributes.

    Returns
    -------
    dict
    """
    return {"title": {"text": title}, **options}


def abundance_axis(values: Values, title: str) -> tuple[np.ndarray, dict[str, Any]]:
    """Where to draw abundances, and their axis: a log one if they span two decades or more.

    Beside zeros one decade is enough, since the least values would lie on top of them. On a log
    axis, zeros are drawn at a tick of their own, below the least value.

    Parameters
    ----------
    values
        Proportions, counts or intensities, not yet logged.
    title
        Of the axis. The page knows a log axis by the words that are added to it.

    Returns
    -------
    tuple of numpy.ndarray and dict
        Where to draw each value, and the layout of the axis.
    """
    values = np.asarray(values, dtype=float)
    present = values[values > 0]
    least_span = 10 if (values == 0).any() else 100
    if not present.size or (values < 0).any() or present.max() < least_span * present.min():
        return values, axis(title)
    lowest, highest = np.ceil(np.log10(present.min())), np.floor(np.log10(present.max()))
    ticks = 10 ** np.arange(lowest, highest + 1, 1 + (highest - lowest) // 7)
    if ticks.size == 1:  # One tick shows no scale.
        ticks = ticks * [0.3, 1, 3]
        ticks = ticks[(ticks >= present.min()) & (ticks <= present.max())]
    labels = [f"{tick:,.10g}" for tick in ticks]
    if (values == 0).any():
        zero = present.min() / (present.max() / present.min()) ** 0.15
        values = np.where(values == 0, zero, values)
        ticks, labels = np.r_[zero, ticks], ["0", *labels]
    return values, axis(f"{title} (log scale)", type="log", tickvals=ticks, ticktext=labels)


def legend_title(title: str | None, groups: Values = None) -> dict[str, Any]:
    """Layout that titles the legend.

    Parameters
    ----------
    title
        If None, the name of `groups`.
    groups
        The column that the legend lists.

    Returns
    -------
    dict
    """
    name = str(getattr(groups, "name", None) or "").replace("_", " ")
    return {"legend": {"title": {"text": name if title is None else title}}}


def with_layout(plot: Plot, **layout: Any) -> Plot:
    """A plot with more layout.

    Parameters
    ----------
    plot
        It is left as it is.
    **layout
        Dictionaries, such as an axis, are merged with the plot's own, and lists are extended.

    Returns
    -------
    Plot
    """
    merged = dict(plot.layout)
    for key, value in layout.items():
        if isinstance(value, dict):
            value = {**merged.get(key, {}), **value}
        elif isinstance(value, list):
            value = [*merged.get(key, []), *value]
        merged[key] = value
    return Plot(plot.traces, merged)


def with_line(plot: Plot, along: str, at: float, label: str = "", color: str = INK) -> Plot:
    """A plot with a dashed reference line.

    Parameters
    ----------
    plot
        It is left as it is.
    along, at
        The line is where this axis, 'x' or 'y', has this value.
    label, color
        Of the line.

    Returns
    -------
    Plot
    """
    across = "y" if along == "x" else "x"
    line = {"type": "line", f"{along}0": at, f"{along}1": at, f"{across}0": 0, f"{across}1": 1}
    line |= {"name": label}
    line |= {f"{across}ref": "paper", "line": {"color": color, "width": 1.2, "dash": "dash"}}
    note = {along: at, across: 1, f"{across}ref": "paper", "text": label, "showarrow": False}
    note |= {"yanchor": "bottom", "xanchor": "center" if along == "x" else "right"}
    if plot.layout.get(f"{along}axis", {}).get("type") == "log":
        note[along] = np.log10(at)
    return with_layout(plot, shapes=[line], annotations=[note] if label else [])


def with_note(plot: Plot, note: str) -> Plot:
    """A plot with a few words over it, which stay with it when it is saved.

    Parameters
    ----------
    plot
        It is left as it is.
    note
        Such as its q-value.

    Returns
    -------
    Plot
    """
    place = {"xref": "paper", "x": 0.5, "yref": "paper", "y": 1, "yanchor": "bottom"}
    return with_layout(plot, annotations=[place | {"text": note, "showarrow": False}])


def with_rows_drawn(plot: Plot, drawn: Values) -> Plot:
    """A plot that draws only some of its rows, until the reader ticks others.

    Parameters
    ----------
    plot
        From `ranked_bars`, `ranked_points` or `heatmap`.
    drawn
        For each row, whether it is drawn at first.

    Returns
    -------
    Plot
    """
    return with_layout(plot, yaxis={"drawn": np.asarray(drawn, dtype=bool)})


def row_layout(labels: Values) -> dict[str, Any]:
    """Layout for one labelled row per item, the first on top. Labels may repeat.

    The page knows such an axis by its labels at 0, 1, 2 and so on without tick marks, and lets
    the reader choose among its rows.

    Parameters
    ----------
    labels
        One for each row, from the top.

    Returns
    -------
    dict
    """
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
