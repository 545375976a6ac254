"""The sizes of each taxon's change, as columns of a table."""

import numpy as np
import pandas as pd
from scipy import sparse

from q2_nonlinear.algorithms import fold_changes
from q2_nonlinear.algorithms.fold_changes import FEWEST_CARRIERS, Comparison, Estimates
from q2_nonlinear.analyses.contrasts import Scale

# What `effect_of` may say, and the column that holds each size in full.
ODDS, FOLD, DIFFERENCE = "odds ratio of presence", "fold change where present", "difference"
COLUMN_OF = {ODDS: "log2_odds_ratio", FOLD: "log2_fold_change", DIFFERENCE: "difference"}
# The one size of effects that were stored by 0.2.0.
ROOT_MEAN = "change of the mean square root"

Sizes = dict[str, Estimates]


def sizes_of(values: sparse.csr_matrix, comparison: Comparison | None, scale: Scale) -> Sizes:
    estimators = {ODDS: fold_changes.odds_ratios, FOLD: fold_changes.folds_where_present}
    if scale is Scale.TRANSFORMED:
        estimators = {DIFFERENCE: fold_changes.differences}
    if comparison is None or not values.shape[1]:
        return dict.fromkeys(estimators, Estimates.blank(values.shape[1]))
    return {size: estimate(values, comparison) for size, estimate in estimators.items()}


def columns_of(size: str) -> list[str]:
    """A size's own column, and those of its interval."""
    return [COLUMN_OF[size] + ending for ending in ("", "_lower", "_upper")]


def in_full(sizes: Sizes) -> pd.DataFrame:
    columns: dict[str, np.ndarray] = {}
    for size, found in sizes.items():
        columns |= zip(columns_of(size), (found.effects, *found.interval()), strict=True)
    return pd.DataFrame(columns)


def clearer(sizes: Sizes, directions: np.ndarray) -> pd.DataFrame:
    """Of the sizes that point the test's way, the one whose interval lies furthest from zero.

    If none does, the effect is blank, and `note` says why.
    """
    table = in_full(sizes)
    figures = np.stack([table[columns_of(size)].to_numpy() for size in sizes])
    effects, widths = figures[:, :, 0], figures[:, :, 2] - figures[:, :, 1]
    agrees = np.sign(effects.round(9)) == directions
    clarity = np.where(agrees, np.abs(effects) / np.maximum(widths, 1e-12), -1)
    best, any_agrees = clarity.argmax(axis=0), agrees.any(axis=0)
    chosen = np.where(any_agrees[:, None], figures[best, np.arange(best.size)], np.nan)
    reasons = (
        f"The samples that can be compared do not differ in presence, and under {FEWEST_CARRIERS} "
        "samples or 2 subjects on one side hold it.",
        "The test has no direction, or no size points its way.",
    )
    notes = np.select([np.isnan(effects).all(axis=0), ~any_agrees], reasons, "")
    effect = pd.DataFrame(chosen, columns=["effect", "lower", "upper"])
    effect["effect_of"] = np.where(any_agrees, np.array(list(sizes), dtype=object)[best], "")
    return pd.concat([effect, table], axis="columns").assign(note=notes.astype(object))
