"""Which features a model rests on."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_propembed.algorithms.models import Model
from q2_propembed.algorithms.profiles import Labelled, Profiles
from q2_propembed.algorithms.representations import ColumnGroup


@dataclass(frozen=True)
class Attribution:
    """`groups` sums to 1. `features` splits the part of it that rests on abundances."""

    groups: np.ndarray
    features: np.ndarray


def attribute(model: Model, profiles: Profiles) -> Attribution:
    """A forest's Gini importance, or the spread that a group gives to a logistic model's score.

    What falls to a weighted sum of features is passed on by each one's part in its variance.
    """
    groups, features = np.zeros(len(model.groups)), np.zeros(profiles.abundances.shape[1])
    stop = 0
    for place, group in enumerate(model.groups):
        span = slice(stop, stop := stop + group.width)
        vectors = group.vectors
        if model.logistic is not None or vectors is not None:
            sums = group.values(profiles)
        if model.logistic is not None:
            coefficients = model.logistic.coefficients[span]
            sums = sums @ coefficients
            vectors = coefficients if vectors is None else vectors @ coefficients
            importance = sums.std(axis=0)
        elif model.forest is not None:
            importance = model.forest.importance[span]
        groups[place] = importance.sum()
        if group.reads_features:
            if vectors is not None:
                importance = _parts_in_variance(group, profiles, vectors, sums) @ importance
            features[group.columns] += importance
    total = groups.sum() or 1
    return Attribution(groups / total, features / total)


def _parts_in_variance(
    group: ColumnGroup, profiles: Profiles, vectors: np.ndarray, sums: np.ndarray
) -> np.ndarray:
    """Features x sums: the size of each term's covariance with its sum, as a share."""
    covariances = profiles.abundances[:, group.columns].T @ (sums - sums.mean(axis=0))
    parts = np.abs(vectors * covariances)
    return parts / np.maximum(parts.sum(axis=0), 1e-300)


def passed_to_table(
    importance: np.ndarray, normalized: sparse.csr_matrix, shares: sparse.csr_matrix
) -> np.ndarray:
    """From known features to the table's own that matched them, by how much each put in."""
    put_in = shares.multiply(np.asarray(abs(normalized).sum(axis=0)).T).tocsr()
    return put_in @ (importance / np.maximum(np.asarray(put_in.sum(axis=0)).ravel(), 1e-300))


def highest_class(normalized: sparse.csr_matrix, training: Labelled) -> np.ndarray:
    """For each feature, the class with the highest mean, counting each study alike."""
    members = np.eye(training.n_classes)[training.classes] * training.weights()[:, None]
    return (normalized.T @ (members / members.sum(axis=0))).argmax(axis=1)
