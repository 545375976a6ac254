"""Metrics of predicted classes, in many resamples at once, and what chance would score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes

CLASS_METRICS = ("recall", "precision", "specificity", "mcc")


def confusion_matrix(classes: np.ndarray, predicted: np.ndarray, n_classes: int) -> np.ndarray:
    """Counts the samples by their true and their predicted class.

    Parameters
    ----------
    classes, predicted
        Each sample's codes.
    n_classes
        How many there are, whether or not these samples hold them all.

    Returns
    -------
    np.ndarray
        True classes in rows, predicted ones in columns.
    """
    cells = classes.astype(np.int64) * n_classes + predicted
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


def mcc(confusion: np.ndarray) -> np.ndarray:
    """Matthews correlation, for any number of classes.

    Parameters
    ----------
    confusion
        Confusion matrices, on the last two axes.

    Returns
    -------
    np.ndarray
        A value for each matrix; 0 where it is undefined.
    """
    true, called = confusion.sum(axis=-1, dtype=float), confusion.sum(axis=-2, dtype=float)
    total = true.sum(axis=-1)
    covariance = np.trace(confusion, axis1=-2, axis2=-1) * total - (true * called).sum(axis=-1)
    spread = np.sqrt((total**2 - (called**2).sum(axis=-1)) * (total**2 - (true**2).sum(axis=-1)))
    return covariance / np.where(spread > 0, spread, np.inf)


def tallies(is_case: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The number of cases and of others at each distinct score, highest first."""
    level = np.unique(-scores, return_inverse=True)[1]
    cases = np.bincount(level, is_case)
    return cases, np.bincount(level) - cases


def auroc(is_case: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The area under the ROC curve.

    Parameters
    ----------
    is_case, scores
        For each sample. Higher scores stand for cases.

    Returns
    -------
    np.ndarray
        One number, which is NaN if it is undefined for lack of a class.
    """
    cases, others = tallies(is_case, scores)
    return _ratio((others * (cases.cumsum() - cases / 2)).sum(), cases.sum() * others.sum())


def aupr(is_case: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Average precision.

    Parameters
    ----------
    is_case, scores
        For each sample. Higher scores stand for cases.

    Returns
    -------
    np.ndarray
        One number, which is NaN if it is undefined for lack of a class.
    """
    cases, others = tallies(is_case, scores)
    return _ratio((cases * (cases.cumsum() / (cases + others).cumsum())).sum(), cases.sum())


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator > 0, denominator, np.nan)


@dataclass(frozen=True)
class ClassMetrics:
    """The ways to score probabilities of classes. `NumberMetrics` has the same for a number."""

    ranked: list[int]  # The classes that the two areas are means over, each against the rest.

    names = ("auroc", "aupr", "mcc", "accuracy", "balanced_accuracy")
    headline = "auroc"

    @classmethod
    def of(cls, classes: Classes) -> "ClassMetrics":
        count = len(classes.names)
        return cls([classes.positive] if count == 2 else list(range(count)))

    def resampled(
        self, design: Design, probabilities: np.ndarray, weights: np.ndarray
    ) -> pd.DataFrame:
        """A row of metrics for each row of `weights`.

        With confounders like is compared with like: AUROC counts only pairs of one stratum, and the
        other metrics weigh samples so that every stratum has the same mix of classes.
        """
        from q2_patterns.inference.resampled_areas import resampled_areas, resampled_aurocs

        classes, counted = design.labels, weights * standardizing(design)
        n_classes = probabilities.shape[1]
        cells = classes.astype(np.int64) * n_classes + probabilities.argmax(axis=1)
        confusion = np.array([np.bincount(cells, row, n_classes**2) for row in counted])
        confusion = confusion.reshape(-1, n_classes, n_classes)
        hits, true, called = np.diagonal(confusion, 0, 1, 2), confusion.sum(2), confusion.sum(1)
        total = true.sum(axis=1, keepdims=True)
        rejections = total - true - called + hits
        one_against_rest = np.stack([hits, true - hits, called - hits, rejections], axis=-1)
        by_class = {
            "recall": _ratio(hits, true),
            "precision": hits / np.where(called > 0, called, 1),
            "specificity": _ratio(rejections, total - true),
            "mcc": mcc(one_against_rest.reshape(-1, n_classes, 2, 2)),
        }
        areas = [resampled_areas(classes == c, probabilities[:, c], counted) for c in self.ranked]
        if design.adjusted:
            for c, both in zip(self.ranked, areas, strict=True):
                both[0] = resampled_aurocs(
                    classes == c, probabilities[:, c], weights, design.strata
                )
        return pd.DataFrame(
            {
                **dict(zip(("auroc", "aupr"), np.nanmean(areas, axis=0), strict=True)),
                "mcc": mcc(confusion),
                "accuracy": hits.sum(axis=1) / total[:, 0],
                "balanced_accuracy": np.nanmean(by_class["recall"], axis=1),
                **{
                    f"{name} {c}": by_class[name][:, c]
                    for name in by_class
                    for c in range(n_classes)
                },
            }
        )

    def chance(self, design: Design, probabilities: np.ndarray) -> pd.Series:
        """What unrelated predictions score; for accuracy, what naming the largest class does."""
        classes, n_classes = design.labels, probabilities.shape[1]
        shares = np.bincount(classes, minlength=n_classes) / classes.size
        called = np.bincount(probabilities.argmax(axis=1), minlength=n_classes) / classes.size
        present = np.where(shares > 0, shares, np.nan)
        by_class = {
            "recall": called,
            "precision": shares,
            "specificity": 1 - called,
            "mcc": 0 * shares,
        }
        return pd.Series(
            {
                "auroc": 0.5,
                "aupr": np.nanmean(present[self.ranked]),
                "mcc": 0.0,
                "accuracy": shares.max(),
                "balanced_accuracy": 1 / np.count_nonzero(shares),
                **{f"{name} {c}": by_class[name][c] for name in by_class for c in range(n_classes)},
            }
        )


def standardizing(design: Design) -> np.ndarray:
    """Weights that balance the classes in each stratum, and then give each its own size back.

    Parameters
    ----------
    design
        Of samples with classes.

    Returns
    -------
    np.ndarray
        Ones, if there are no confounders.
    """
    if not design.adjusted:
        return np.ones(design.size)
    weights, classes = design.weights(), design.labels
    return weights * np.bincount(classes)[classes] / np.bincount(classes, weights)[classes]
