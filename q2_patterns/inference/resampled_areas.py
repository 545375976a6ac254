"""The areas under the ROC and precision-recall curves, in many resamples at once."""

import numpy as np

from q2_patterns.design.codes import members
from q2_patterns.runtime.kernels import kernel


def resampled_areas(is_case: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """AUROC and average precision (2 x rows of `weights`); NaN where a row lacks a class."""
    order = np.argsort(-scores, kind="stable")
    ends_tie = np.r_[scores[order][1:] != scores[order][:-1], True]
    areas = np.zeros((2, len(weights)))
    by_sample = np.ascontiguousarray(weights.T, dtype=np.float64)
    _fill_areas(order, is_case[order], ends_tie, by_sample, areas)
    return areas


@kernel
def _fill_areas(
    order: np.ndarray,
    is_case: np.ndarray,
    ends_tie: np.ndarray,
    weights: np.ndarray,
    areas: np.ndarray,
) -> None:
    """`weights` are samples x resamples, so that each inner loop runs over all the resamples."""
    count, outranked, precisions = weights.shape[1], areas[0], areas[1]
    cases, others, cases_above, others_above = np.zeros((4, count))
    for place in range(order.size):
        own, total = weights[order[place]], cases if is_case[place] else others
        for row in range(count):
            total[row] += own[row]
        if not ends_tie[place]:
            continue
        for row in range(count):
            outranked[row] += (others[row] - others_above[row]) * (cases[row] + cases_above[row])
            others_above[row] = others[row]
        for row in range(count):
            precision = cases[row] / max(cases[row] + others[row], 1e-300)
            precisions[row] += (cases[row] - cases_above[row]) * precision
            cases_above[row] = cases[row]
    for row in range(count):
        outranked[row] /= 2 * cases[row] * others[row]
        precisions[row] /= cases[row]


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
        count = (own @ cases) * (own @ ~cases) / rows.size
        outranked += count * np.nan_to_num(resampled_areas(cases, scores[rows], own)[0])
        pairs += count
    return outranked / np.where(pairs > 0, pairs, np.nan)
