"""The areas under the ROC and precision-recall curves, in many resamples at once."""

import numpy as np

from q2_patterns.design.codes import members
from q2_patterns.runtime.kernels import kernel


def resampled_areas(is_case: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """AUROC and average precision (2 x rows of `weights`); NaN where a row lacks a class."""
    order = np.argsort(-scores, kind="stable")
    ends_tie = np.r_[scores[order][1:] != scores[order][:-1], True]
    areas = np.empty((2, len(weights)))
    by_row = np.ascontiguousarray(weights, dtype=np.float64)
    _fill_areas(order, is_case[order].astype(np.float64), ends_tie, by_row, areas)
    return areas


@kernel
def _fill_areas(
    order: np.ndarray,
    is_case: np.ndarray,
    ends_tie: np.ndarray,
    weights: np.ndarray,
    areas: np.ndarray,
) -> None:
    for row in range(weights.shape[0]):
        cases = others = cases_above = others_above = outranked = precisions = 0.0
        for place in range(order.size):
            weight = weights[row, order[place]]
            cases += weight * is_case[place]
            others += weight * (1 - is_case[place])
            if ends_tie[place]:
                outranked += (others - others_above) * (cases + cases_above) / 2
                precisions += (cases - cases_above) * cases / max(cases + others, 1e-300)
                cases_above, others_above = cases, others
        areas[0, row], areas[1, row] = outranked / (cases * others), precisions / cases


def resampled_aurocs(
    is_case: np.ndarray, scores: np.ndarray, weights: np.ndarray, strata: np.ndarray
) -> np.ndarray:
    """For each row of `weights`, the AUROC of the pairs that lie in one stratum.

    A stratum's pairs are divided by its size, as in van Elteren's test, so that it counts in
    proportion to its samples and not to their square.

    Parameters
    ----------
    is_case, scores, strata
        One of each for every sample.
    weights
        Resamples x samples.

    Returns
    -------
    np.ndarray
        NaN where no stratum holds both classes.
    """
    outranked, pairs = np.zeros((2, len(weights)))
    for rows in members(strata):
        own, cases = weights[:, rows], is_case[rows]
        count = own[:, cases].sum(axis=1) * own[:, ~cases].sum(axis=1) / rows.size
        outranked += count * np.nan_to_num(resampled_areas(cases, scores[rows], own)[0])
        pairs += count
    return outranked / np.where(pairs > 0, pairs, np.nan)
