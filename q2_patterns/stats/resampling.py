"""Folds, subsamples and label shuffles that respect subjects, and the p-values they give.

`classes` and `subjects` are integer codes, one per sample. Without subjects, each sample is its
own.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from q2_patterns.stats.shuffles import Shuffles
from q2_patterns.stats.significance import TIE, benjamini_hochberg, permutation_p  # noqa: F401


def subject_codes(subjects: np.ndarray | None, n_samples: int) -> np.ndarray:
    """Subjects numbered from 0 without gaps."""
    return np.arange(n_samples) if subjects is None else np.unique(subjects, return_inverse=True)[1]


def class_counts(classes: np.ndarray, subjects: np.ndarray | None) -> np.ndarray:
    """Samples of each class (columns) from each subject (rows)."""
    codes = subject_codes(subjects, classes.size)
    counts = np.zeros((codes.max() + 1, classes.max() + 1), dtype=np.int64)
    np.add.at(counts, (codes, classes), 1)
    return counts


def assign_folds(
    classes: np.ndarray, subjects: np.ndarray | None, n_folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Each sample's fold: subjects stay whole, and each class is spread as evenly as can be."""
    counts = class_counts(classes, subjects)
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    order = rng.permutation(len(counts))
    # Placing first the subjects that weigh most in a class leaves the light ones to even it out.
    order = order[np.argsort(-shares[order].max(axis=1), kind="stable")]
    filled = np.zeros((n_folds, counts.shape[1]))
    sizes = np.zeros(n_folds, dtype=np.int64)
    fold_of_subject = np.empty(len(counts), dtype=np.int64)
    totals = counts.sum(axis=1)
    for subject, share in zip(order.tolist(), shares[order], strict=True):
        # Crowding that is equal to 15 places is a tie, which goes to the smallest fold.
        crowding = np.rint(np.add.reduce(filled * share, 1) * 1e15)
        fold = fold_of_subject[subject] = np.lexsort((sizes, crowding))[0]
        filled[fold] += share
        sizes[fold] += totals[subject]
    return fold_of_subject[subject_codes(subjects, classes.size)]


def splits(folds: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The training and test rows of each fold. Study codes give leave-one-study-out."""
    return [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in np.unique(folds)]


def subsample(
    classes: np.ndarray, subjects: np.ndarray | None, fraction: float, rng: np.random.Generator
) -> np.ndarray:
    """Sorted rows of `fraction` of each class's subjects (at least one), without replacement.

    A subject with several classes goes by its commonest. Constant `classes` stratify nothing.
    """
    main_class = class_counts(classes, subjects).argmax(axis=1)
    drawn = np.zeros(main_class.size, dtype=bool)
    for label in np.unique(main_class):
        members = np.flatnonzero(main_class == label)
        drawn[rng.permutation(members)[: max(1, round(fraction * members.size))]] = True
    return np.flatnonzero(drawn[subject_codes(subjects, classes.size)])


def bootstrap_weights(
    subjects: np.ndarray | None, n_samples: int, n_resamples: int, rng: np.random.Generator
) -> np.ndarray:
    """How often each sample (columns) is drawn when subjects are resampled with replacement."""
    codes = subject_codes(subjects, n_samples)
    n_subjects = codes.max() + 1
    draws = rng.integers(n_subjects, size=(n_resamples, n_subjects))
    return np.array([np.bincount(draw, minlength=n_subjects) for draw in draws])[:, codes]


def shuffle_labels(
    labels: np.ndarray, subjects: np.ndarray | None, permutations: int, rng: np.random.Generator
) -> Shuffles:
    """Shuffles of classes or numbers; every labelling instead, if they number no more.

    Labels that differ within a subject move within it. Subjects with a single label swap it
    whole with one another.
    """
    unit_of_sample, unit_labels, groups, scheme = _exchangeable_units(labels, subjects)
    exact = permutations > 0 and _few_labellings(unit_labels, groups, permutations)
    if exact:
        orders = [list(_distinct_orders(unit_labels[group])) for group in groups]
        shuffled = np.empty((math.prod(map(len, orders)), unit_labels.size), labels.dtype)
        units = np.concatenate(groups)
        for row, choice in zip(shuffled, itertools.product(*orders), strict=True):
            row[units] = np.concatenate(choice)
        description = f"all {len(shuffled):,} possible labellings{scheme}"
    else:
        shuffled = np.tile(unit_labels, (permutations, 1))
        for group in groups:
            shuffled[:, group] = rng.permuted(shuffled.take(group, axis=1), axis=1)
        description = f"{permutations:,} shuffles of the labels{scheme}"
    return Shuffles(shuffled.take(unit_of_sample, axis=1), exact, description)


def _exchangeable_units(
    labels: np.ndarray, subjects: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray], str]:
    """Units (samples or whole subjects), their labels, and the groups they are shuffled in."""
    codes = subject_codes(subjects, labels.size)
    first_sample = np.unique(codes, return_index=True)[1][codes]
    mixed_subjects = np.unique(codes[labels != labels[first_sample]])
    in_mixed = np.isin(codes, mixed_subjects)
    units, unit_of_sample = np.unique(
        np.where(in_mixed, np.arange(labels.size), first_sample), return_inverse=True
    )
    groups = [np.flatnonzero(codes[units] == subject) for subject in mixed_subjects]
    ways = ["within subjects"] if groups else []
    if not in_mixed.all():
        groups.append(np.flatnonzero(~in_mixed[units]))
        ways.append("between subjects that have one label" if ways else "between whole subjects")
    scheme = "" if subjects is None else ", " + " and ".join(ways)
    return unit_of_sample, labels[units], groups, scheme


def _few_labellings(unit_labels: np.ndarray, groups: list[np.ndarray], limit: int) -> bool:
    count = 1
    for group in groups:
        placed = 0
        for repeats in np.unique(unit_labels[group], return_counts=True)[1].tolist():
            placed += repeats
            count *= math.comb(placed, repeats)
            if count > limit:
                return False
    return True


def _distinct_orders(labels: np.ndarray) -> Iterator[np.ndarray]:
    is_first = labels == labels[0]
    if is_first.all():
        yield labels
        return
    for rest in _distinct_orders(labels[~is_first]):
        for places in itertools.combinations(range(labels.size), rest.size):
            order = np.full_like(labels, labels[0])
            order[list(places)] = rest
            yield order
