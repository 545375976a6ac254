"""Rows and columns scaled so that their products are cosines and correlations."""

import numpy as np


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """A row of zeros stays so, and thus has a cosine of 0 with every other."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def unit_columns(values: np.ndarray) -> np.ndarray:
    """Centred columns of length 1. A constant one becomes zeros."""
    return unit_rows(((values - values.mean(axis=0)) * (np.ptp(values, axis=0) > 0)).T).T


def extreme_rows(vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each column (rows of the results), its highest rows and its lowest, the utmost first."""
    order = np.argsort(vectors.T, axis=1, kind="stable")
    count = max(1, min(count, len(vectors) // 2))
    return order[:, ::-1][:, :count], order[:, :count]
