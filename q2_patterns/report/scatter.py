"""Points on two axes of an ordination, coloured, shaped and joined by columns of choice."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from q2_patterns.data.cells import is_number
from q2_patterns.data.labels import natural_order
from q2_patterns.report.blocks import Widget
from q2_patterns.report.colors import PALETTE, column_colors
from q2_patterns.report.text import percent

MAX_AXES = 10
MAX_LEVELS = 40


def scatter_widget(
    name: str,
    title: str,
    coordinates: pd.DataFrame,
    colorings: pd.DataFrame | None = None,
    *,
    proportions: Sequence[float] | np.ndarray | None = None,
    labels: Sequence[str] | pd.Series | None = None,
    tree: np.ndarray | None = None,
    densities: bool = True,
    ellipses: bool = False,
    shape_by: str | None = None,
    join_by: str | None = None,
    order_by: str | None = None,
    caption: str = "",
) -> Widget:
    """A scatter plot whose points the reader can colour, shape and join by any column.

    Parameters
    ----------
    name, title, caption
        As of any `Exhibit`.
    coordinates
        Points x axes, indexed by id.
    colorings
        Columns, joined by id. The first is shown first.
    proportions
        Each axis's share of the variance.
    labels
        They replace the ids on hover.
    tree
        Pairs of rows, drawn as lines that the reader can hide.
    densities
        Whether each group's density is drawn along the axes.
    ellipses, shape_by
        What is shown at first.
    join_by, order_by
        At first, the points that share a value of `join_by` (a subject) are joined in the order of
        `order_by` (time), or else to their centre.

    Returns
    -------
    Widget
    """
    coordinates = coordinates.rename_axis("id")
    colorings = pd.DataFrame() if colorings is None else colorings
    colorings = colorings.reindex(coordinates.index)
    axes = [
        {"label": str(axis), "values": values}
        for axis, values in coordinates.iloc[:, :MAX_AXES].items()
    ]
    for shown, share in zip(axes, [] if proportions is None else proportions, strict=False):
        if share > 0:
            shown["label"] += f" ({percent(share)})"
    return Widget(
        name=name,
        title=title,
        caption=caption,
        script="scatter",
        saves_what_is_drawn=True,
        content={
            "labels": coordinates.index if labels is None else list(labels),
            "labelTitle": "id" if labels is None else "name",
            "axes": axes,
            "colorings": [_of_samples(str(column), values) for column, values in colorings.items()],
            "tree": tree,
            "densities": densities,
            "start": {"ellipses": ellipses, "shape": shape_by, "join": join_by, "order": order_by},
        },
        data=pd.concat([coordinates, colorings], axis="columns"),
        meanings={str(axis): "A coordinate." for axis in coordinates.columns[:3]}
        | {"*": "Further coordinates, then the columns that points can be coloured by."},
    )


def _of_samples(name: str, values: pd.Series) -> dict[str, Any]:
    """An ordination's page may know no outcome, yet must colour it as other pages do."""
    column = coloring(name, values)
    if not 2 <= len(column.get("levels", ())) <= len(PALETTE):
        return column
    codes = column["codes"]
    colors = column_colors(pd.Series(column["levels"][codes[codes >= 0]], name=name))
    order = column["levels"].get_indexer(list(colors))
    return column | {"common": order, "firstColors": list(colors.values())}


def coloring(name: str, values: pd.Series, max_levels: int = MAX_LEVELS) -> dict[str, Any]:
    """A column as the viewers' scripts take it.

    Parameters
    ----------
    name, values
        Of the column.
    max_levels
        Only so many of the commonest levels get a colour of their own.

    Returns
    -------
    dict
        `values` for numbers. Otherwise `levels` in their natural order, each point's code in
        `codes` (-1 if it has no value), and the `common` codes.
    """
    if is_number(values):
        return {"name": name, "values": values}
    values = values.astype(object)
    labels = values.where(values != "").map(str, na_action="ignore")
    levels = pd.Index(natural_order(labels.dropna().unique()), dtype=object)
    codes = levels.get_indexer(labels)
    by_size = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
    return {"name": name, "levels": levels, "codes": codes, "common": np.sort(by_size[:max_levels])}
