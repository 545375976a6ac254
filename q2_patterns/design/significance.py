"""P-values from shuffles, q-values, and the level at which either is called significant."""

import numpy as np

# The level that journals expect, for p-values and for false discovery rates.
SIGNIFICANT = 0.05
# Allowing for a nuisance costs little power, so a hint that it follows the outcome is enough.
HINT = 0.1
# Shuffles that tie with the observed value count against it, up to rounding.
TIE = 1e-12
# A list that follows an overall test gets this share of its level if that test finds nothing.
SECOND_CHANCE = 0.2


def permutation_p(
    observed: np.ndarray | float, null: np.ndarray, exact: bool = False
) -> np.ndarray:
    """The share of `null` at least as large as each observed value.

    To correct for the best of many, give as `null` each shuffle's maximum over the many.

    Parameters
    ----------
    observed, null
        Statistics of the real labels, and of the shuffles.
    exact
        Whether `null` is of every labelling, the real one among them.

    Returns
    -------
    np.ndarray
    """
    null = np.sort(null)
    tie = TIE * np.maximum(1, np.abs(np.nan_to_num(observed, posinf=0, neginf=0)))
    reached = null.size - np.searchsorted(null, observed - tie, side="left")
    return np.asarray(reached / null.size if exact else (reached + 1) / (null.size + 1))


def benjamini_hochberg(p_values: np.ndarray, n_tests: int | None = None) -> np.ndarray:
    """Benjamini and Hochberg's q-values.

    Parameters
    ----------
    p_values
        In any order.
    n_tests
        The number of tests made, if `p_values` are only their smallest.

    Returns
    -------
    np.ndarray
        In the same order.
    """
    order = np.argsort(p_values, kind="stable")
    scaled = p_values[order] * (n_tests or p_values.size) / np.arange(1, p_values.size + 1)
    q_values = np.empty(p_values.size)
    q_values[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
    return q_values


def after_overall_test(q_values: np.ndarray, has_passed: bool) -> np.ndarray:
    """The q-values of a list that follows an overall test.

    Each list would add its own false findings to those of the test. So without the test's support,
    no q-value is below five times the smallest: a list needs one clear finding to have any.

    Parameters
    ----------
    q_values
        Of any shape.
    has_passed
        Whether the overall test is significant.

    Returns
    -------
    np.ndarray
    """
    if has_passed:
        return q_values
    return np.maximum(q_values, min(q_values.min() / SECOND_CHANCE, 1))


def standardized(observed: np.ndarray, null: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Statistics, and their shuffles (rows of `null`), on one scale, for taking the best of many.

    Under strata each statistic has a null of its own, and the highest would hide the others.

    Parameters
    ----------
    observed, null
        Some statistics, and a row of them for each shuffle.

    Returns
    -------
    np.ndarray, np.ndarray
        The two, on that scale.
    """
    everything = np.vstack([observed, null])
    spread = everything.std(axis=0)
    scaled = (everything - everything.mean(axis=0)) / np.where(spread > TIE, spread, np.inf)
    return scaled[0], scaled[1:]
