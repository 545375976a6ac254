"""The page of any ordination."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from q2_nonlinear.analyses.maps import SampleMap
from q2_patterns.report import Finding, Text, text
from q2_patterns.report.blocks import Widget
from q2_patterns.report.plots import PALETTE
from q2_patterns.report.scatter import MAX_AXES, scatter_widget
from q2_patterns.runtime.messages import counted
from q2_patterns.study import Record, Samples

Colorings = Sequence[pd.Series | pd.DataFrame | None]

MOST_SAMPLES_JOINED, MOST_SHAPES = 60, 5
_VALUES = {
    "none": "the values as given",
    "relative": "relative abundances",
    "log-relative": "log-transformed relative abundances",
    "log": "log-transformed values",
    "feature-sum": "counts divided by their feature's total",
    "pqn": "values under probabilistic quotient normalisation",
}


def finding(
    coordinates: pd.DataFrame, proportions: np.ndarray, samples: Samples, color_by: str | None
) -> Finding:
    n_samples, n_axes = coordinates.shape
    axes = counted(n_axes, "axis", "axes")
    answer = f"The ordination places {counted(n_samples, 'sample')} on {axes}."
    first_axis, shares = coordinates.iloc[:, 0], {}
    if proportions.any() and ((first_axis > 0).all() or (first_axis < 0).all()):
        answer += (
            " It is not centred, so the first axis's percentage is mostly its distance from zero, "
            "and no share of the variation."
        )
    elif proportions.any():
        first = "first two axes hold" if n_axes > 1 else "axis holds"
        answer += f" The {first} {text.percent(proportions[:2].sum())} of what the method maps."
        shares["Share of the first two axes"] = proportions[:2].sum()
    caption = "For a column of groups, curves along the edges show where each lies on that axis."
    if n_axes > MAX_AXES:
        caption += f" {MAX_AXES} axes can be shown, and the full table under Columns has all."
    widget = scatter_widget(
        "ordination",
        "Samples",
        coordinates,
        _colorings(samples.variables, color_by),
        proportions=proportions,
        caption=caption,
    )
    untested = "This page tests nothing. To test a pattern that you see, run `separability`."
    return Finding(
        answer=answer, record=samples.record, numbers=shares, lead=[widget], trust=[Text(untested)]
    )


def map_widget(
    name: str,
    title: str,
    shown: SampleMap,
    colorings: Colorings,
    record: Record,
    caption: str = "",
) -> Widget:
    """Coloured by the first of `colorings`. Batches and subjects are marked while they are few."""
    columns = pd.concat(colorings, axis="columns")
    few = len(columns) <= min(MOST_SAMPLES_JOINED, 3 * (record.n_subjects or 0))
    batches = [
        table.column
        for table in record.confounders
        if table.column in columns and not table.numeric and len(table.counts) <= MOST_SHAPES
    ]
    if shown.tree is not None:
        caption += " MCE's percentages are shares of its kernel, not of the table's variance."
    return scatter_widget(
        name,
        title,
        shown.coordinates,
        columns.loc[:, ~columns.columns.duplicated()],
        proportions=shown.proportions,
        tree=shown.tree,
        shape_by=batches[0] if batches else None,
        join_by=record.subject_column if few else None,
        caption=caption,
    )


def normalized_values(normalization: str) -> str:
    """As in 'distances between ...', for a methods paragraph."""
    return _VALUES.get(normalization) or f"values under the {normalization} normalisation"


def _colorings(columns: pd.DataFrame | None, first: str | None) -> pd.DataFrame | None:
    if columns is None:
        return None
    few_groups = [
        name
        for name, values in columns.items()
        if values.dtype.kind == "O" and 2 <= values.nunique() <= len(PALETTE)
    ]
    leading = few_groups[:1] if first is None else [first]
    return columns[list(dict.fromkeys([*leading, *columns]))]
