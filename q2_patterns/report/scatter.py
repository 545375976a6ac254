"""Points on two axes of an ordination, coloured by a column that the reader picks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from q2_patterns.report.blocks import Widget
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
    caption: str = "",
) -> Widget:
    """A scatter plot of `coordinates` (points x axes, indexed by id).

    `colorings` is joined by id, and its first column is shown first. `labels` replace the ids on
    hover. `tree` holds pairs of rows, drawn as lines that the reader can hide.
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
        content={
            "labels": coordinates.index if labels is None else list(labels),
            "axes": axes,
            "colorings": [coloring(str(column), values) for column, values in colorings.items()],
            "tree": tree,
            "densities": densities,
        },
        data=pd.concat([coordinates, colorings], axis="columns"),
        meanings={str(axis): "A coordinate." for axis in coordinates.columns[:3]}
        | {"*": "Further coordinates, then the columns that points can be coloured by."},
    )


def coloring(name: str, values: pd.Series, max_levels: int = MAX_LEVELS) -> dict[str, Any]:
    """Numbers, or sorted levels with a code for each point: -1 if missing, -2 if of a rare one."""
    if values.dtype.kind in "iuf":
        return {"name": name, "values": values}
    values = values.where(values != "").dropna().astype(str).reindex(values.index)
    sizes = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    levels = sorted(sizes.index[:max_levels])
    codes = pd.Index(levels, dtype=object).get_indexer(values)
    return {
        "name": name,
        "levels": levels,
        "codes": np.where(values.notna() & (codes < 0), -2, codes),
    }
