"""Groups of samples from the signs of their coordinates."""

import numpy as np
from scipy.special import entr

MAX_AXES = 6
# The automatic choice takes no more axes than leave this many samples to an average group.
SAMPLES_PER_GROUP = 10
QUADRANTS = {"++": "Q1", "-+": "Q2", "--": "Q3", "+-": "Q4"}


def orthant_codes(coordinates: np.ndarray) -> np.ndarray:
    """Bit i is set where axis i is negative. Zero, up to rounding, counts as positive."""
    negative = coordinates < -1e-12 * np.abs(coordinates).max(axis=0)
    return negative @ (1 << np.arange(coordinates.shape[1]))


def orthant_signs(n_axes: int) -> list[str]:
    """Each code's signs, such as '+-+'."""
    return ["".join("+-"[code >> axis & 1] for axis in range(n_axes)) for code in range(2**n_axes)]


def orthant_name(signs: str) -> str:
    return QUADRANTS.get(signs, f"G{signs}")


def evenness(sizes: np.ndarray) -> float:
    """The entropy of the groups' sizes, from 0 (one has all) to 1 (all are equal)."""
    return float(entr(sizes / sizes.sum()).sum() / np.log(sizes.size))


def automatic_axes(coordinates: np.ndarray) -> int:
    """The axes before the steepest fall in variance. Axes of like variance can swap or mix."""
    size, available = coordinates.shape
    most = int(np.clip(np.log2(size / SAMPLES_PER_GROUP), 1, MAX_AXES))
    variances = coordinates.var(axis=0)
    if available <= 2:  # Nothing shows how far the variance falls after the last axis.
        return max(1, min(most, int(np.count_nonzero(variances))))
    variances = np.maximum(variances[: most + 1], 1e-12 * variances.max() + np.finfo(float).tiny)
    return int((variances[:-1] / variances[1:]).argmax()) + 1
