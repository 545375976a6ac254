"""Which features a model rests on."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_propembed.algorithms.models import Model
from q2_propembed.algorithms.profiles import Profiles
from q2_propembed.algorithms.representations import COVARIATES, TAXA, ColumnGroup, side_by_side


@dataclass(frozen=True)
class Attribution:
    """`groups` sums to 1. `features` and `taxa` split the parts that rest on those."""

    groups: np.ndarray
    features: np.ndarray
    taxa: np.ndarray


def attribute(model: Model, profiles: Profiles) -> Attribution:
    """The importance of a model's columns, or the spread that a group gives to a linear score.

    What falls to a weighted sum of features is passed on by each one's part in its variance.
    """
    groups, features = np.zeros(len(model.groups)), np.zeros(profiles.abundances.shape[1])
    taxa = np.zeros(profiles.taxa.shape[1])
    of_columns, stop = _importance_of_columns(model, profiles), 0
    for place, group in enumerate(model.groups):
        span = slice(stop, stop := stop + group.width)
        vectors, sums, importance = group.vectors, group.values(profiles), of_columns[span]
        if model.logistic is not None:
            coefficients = model.logistic.coefficients[span]
            sums = sums @ coefficients
            vectors = coefficients if vectors is None else vectors @ coefficients
            importance = sums.std(axis=0)
        groups[place] = importance.sum()
        if group.reads_features:
            if vectors is not None:
                importance = _parts_in_variance(group, profiles, vectors, sums) @ importance
            features[group.columns] += importance
        elif group.name == TAXA:
            taxa[group.columns] += importance
    total = groups.sum() or 1
    return Attribution(groups / total, features / total, taxa / total)


def _importance_of_columns(model: Model, profiles: Profiles) -> np.ndarray:
    if model.ranks is None:
        return np.empty(0) if model.forest is None else model.forest.importance
    scorer, head = model.ranks.scorer, model.ranks.head
    if model.groups[-1].name != COVARIATES:
        return scorer.importance
    scores = scorer.scores(sparse.csr_matrix(side_by_side(model.groups[:-1], profiles)))
    of_scores, of_covariates = np.split(head.coefficients, [scores.shape[1]])
    spreads = profiles.covariates.std(axis=0) * np.abs(of_covariates).sum(axis=1)
    return np.r_[scorer.importance * (scores @ of_scores).std(axis=0).sum(), spreads]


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
    """From known features or taxa to the table's features in them, by how much each put in."""
    put_in = shares.multiply(np.asarray(abs(normalized).sum(axis=0)).T).tocsr()
    return put_in @ (importance / np.maximum(np.asarray(put_in.sum(axis=0)).ravel(), 1e-300))
