"""P-values from shuffles, q-values, and the level at which either is called significant."""

import numpy as np

SIGNIFICANT = 0.05
# Allowing for a nuisance costs little power, so a hint that it follows the outcome is enough.
HINT = 0.1
# Shuffles that tie with the observed value count against it, up to rounding.
TIE = 1e-12


def permutation_p(
    observed: np.ndarray | float, null: np.ndarray, exact: bool = False
) -> np.ndarray:
    """The share of `null` at least as large as each observed value.

    To correct for the best of many, give as `null` each shuffle's maximum over the many.
    """
    null = np.sort(null)
    tie = TIE * np.maximum(1, np.abs(np.nan_to_num(observed, posinf=0, neginf=0)))
    reached = null.size - np.searchsorted(null, observed - tie, side="left")
    return np.asarray(reached / null.size if exact else (reached + 1) / (null.size + 1))


def benjamini_hochberg(p_values: np.ndarray, n_tests: int | None = None) -> np.ndarray:
    """q-values. Give `n_tests` when `p_values` are only the smallest of the tests made."""
    order = np.argsort(p_values, kind="stable")
    scaled = p_values[order] * (n_tests or p_values.size) / np.arange(1, p_values.size + 1)
    q_values = np.empty(p_values.size)
    q_values[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
    return q_values


def standardized(observed: np.ndarray, null: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Statistics, and their shuffles (rows of `null`), on one scale, for taking the best of many.

    Under strata each statistic has a null of its own, and the highest would hide the others.
    """
    everything = np.vstack([observed, null])
    spread = everything.std(axis=0)
    scaled = (everything - everything.mean(axis=0)) / np.where(spread > TIE, spread, np.inf)
    return scaled[0], scaled[1:]
