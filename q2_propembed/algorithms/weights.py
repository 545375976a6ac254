"""Sample weights."""

import numpy as np


def balanced_weights(classes: np.ndarray, studies: np.ndarray | None = None) -> np.ndarray:
    """Weights of mean 1 under which every class weighs the same, in each study if there are any.

    Knowing a sample's study then says nothing about its class.
    """
    cells = classes if studies is None else studies * (classes.max() + 1) + classes
    weights = 1 / np.bincount(cells)[cells]
    return weights / weights.mean()
