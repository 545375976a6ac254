"""Rows and columns scaled so that their products are cosines and correlations."""

import numpy as np


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """A row of zeros stays so, and thus has a cosine of 0 with every other."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def unit_columns(values: np.ndarray) -> np.ndarray:
    """Centred columns of length 1. A constant one becomes zeros."""
    return unit_rows(((values - values.mean(axis=0)) * (np.ptp(values, axis=0) > 0)).T).T
