"""The rules that the outer folds learned, and what they say of the delivered ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from q2_patterns.runtime.stored import stored


@stored
@dataclass(frozen=True)
class FoldRules:
    """The chosen features and the rules that came from the samples outside `test`."""

    number: int
    test: np.ndarray
    selected: np.ndarray
    in_rules: np.ndarray
    # The rule that takes each sample of the study, and each rule's class probabilities.
    taken: np.ndarray
    shares: np.ndarray


def recurrence(found: Sequence[np.ndarray], n_features: int) -> np.ndarray:
    """The share of the folds that found each feature."""
    return np.bincount(np.concatenate(found), minlength=n_features) / len(found)


def credit_rules(
    folds: Sequence[FoldRules], taken: np.ndarray, labels: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """For each final rule: folds with a counterpart, held-out samples taken, and those right.

    The final rules saw every sample, so each fold's rule stands in for the final rule of its class
    with which it shares the most training samples. One that shares none stands in for none.
    """
    credit = np.zeros((labels.size, 3), dtype=np.int64)
    for fold in folds:
        fold_labels = fold.shares.argmax(axis=1)
        shared = np.zeros((fold_labels.size, labels.size), dtype=np.int64)
        np.add.at(shared, (np.delete(fold.taken, fold.test), np.delete(taken, fold.test)), 1)
        shared *= fold_labels[:, None] == labels
        counterpart = np.where(shared.any(axis=1), shared.argmax(axis=1), -1)
        credit[np.unique(counterpart[counterpart >= 0]), 0] += 1
        final, truth = counterpart[fold.taken[fold.test]], classes[fold.test]
        np.add.at(credit[:, 1], final[final >= 0], 1)
        np.add.at(credit[:, 2], final[(final >= 0) & (labels[final] == truth)], 1)
    return credit
