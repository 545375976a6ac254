"""Studies over time: each subject's change becomes one unit of a test."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.design.codes import crossed
from q2_patterns.design.confounders import Adjustment, adjustment_for
from q2_patterns.design.design import Design
from q2_patterns.study import Study
from q2_patterns.study.confounders import is_category


@dataclass(frozen=True)
class Changes:
    # Units x samples. Its product with a table is each unit's slope over time, scaled so that a
    # short series is no noisier than a long one.
    weights: sparse.csr_matrix
    units: Design


def allowing_for_time(study: Study, times: pd.Series) -> Design:
    """With time as one more confounder, so that a group that was sampled later does not differ."""
    others = [values for name, values in study.confounders.items() if name != times.name]
    design = Design.of(
        study.design.outcome or study.design.size,
        study.design.subjects,
        categories=[crossed(values.to_numpy()) for values in others if is_category(values)],
        numbers=[values.to_numpy() for values in others if not is_category(values)]
        + [times.to_numpy()],
    )
    if not design.contrasts(design.labels[np.newaxis]).any():
        raise ValueError(
            f"{study.record.column!r} is fixed by the time {times.name!r}, so the two cannot be "
            "told apart. Leave out `time`: it is for groups that were each followed over time."
        )
    return design


def changes_over(times: pd.Series, design: Design) -> Changes:
    """Of the units that have samples at two or more times."""
    weights = design.unit_averaging()
    sizes, values = np.diff(weights.indptr), times.to_numpy()
    weights.data = values[weights.indices] - np.repeat(weights @ values, sizes)
    lengths = np.sqrt(weights.power(2) @ np.ones(design.size))
    followed = np.flatnonzero(lengths > 1e-9 * np.abs(values).max())
    if np.unique(design.units.labels[followed]).size < 2:
        raise ValueError(
            f"`time` needs subjects that were sampled at two or more values of {times.name!r}, in "
            "at least two groups. Give `subjects`, and an outcome that stays the same over a "
            "subject's samples; or, to allow for time, name it among the `confounders` instead."
        )
    weights, units = weights[followed], design.units.take(followed)
    weights.data /= np.repeat(lengths[followed], sizes[followed])
    # A curve that all subjects share gives different slopes to those seen at different times.
    curve = adjustment_for([], [values], np.arange(design.size), None).columns
    columns = np.hstack([units.confounders.columns, weights @ curve])
    confounders = Adjustment(units.confounders.cells, columns)
    return Changes(weights, replace(units, confounders=confounders))
