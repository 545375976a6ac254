"""The page of any ordination."""

import numpy as np
import pandas as pd

from q2_nonlinear.analyses.separability import SampleMap
from q2_patterns.report import Answer, Section, text
from q2_patterns.report.blocks import Widget
from q2_patterns.report.plots import PALETTE
from q2_patterns.report.run import cautions, record_section
from q2_patterns.report.scatter import MAX_AXES, scatter_widget
from q2_patterns.runtime.messages import counted
from q2_patterns.study import Samples


def page(
    coordinates: pd.DataFrame, proportions: np.ndarray, samples: Samples, color_by: str | None
) -> list[Section]:
    n_samples, n_axes = coordinates.shape
    answer = f"{counted(n_samples, 'sample')} on {counted(n_axes, 'axis', 'axes')}."
    if proportions.any():
        first = "first two axes hold" if n_axes > 1 else "axis holds"
        answer += f" The {first} {text.percent(proportions[:2].sum())} of what the method maps."
    caption = "For a column of groups, curves along the edges show where each lies on that axis."
    if n_axes > MAX_AXES:
        caption += f" The first {MAX_AXES} axes can be shown; the TSV holds them all."
    widget = scatter_widget(
        "ordination",
        "Samples",
        coordinates,
        _colorings(samples.variables, color_by),
        proportions=proportions,
        caption=f"{caption} To test a separation that you see, run separability.",
    )
    return [
        Section("Answer", [Answer(answer), *cautions(samples.record), widget]),
        record_section(samples.record),
    ]


def map_widget(
    name: str, title: str, shown: SampleMap, colorings: pd.DataFrame, caption: str = ""
) -> Widget:
    if shown.tree is not None:
        caption += " MCE's percentages are shares of its kernel, not of the table's variance."
    return scatter_widget(
        name,
        title,
        shown.coordinates,
        colorings,
        proportions=shown.proportions,
        tree=shown.tree,
        caption=caption,
    )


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
