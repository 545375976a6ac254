"""How far an embedding follows a phylogeny."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import skbio

from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.runtime.work import seeded
from q2_patterns.study import LeftOut, Record
from q2_propembed.analyses.embedding import Embedding, rows_shared

FEWEST_TIPS = 4


@dataclass(frozen=True)
class TreeNotes:
    shuffles: str  # How they were made, in words.


@stored
@dataclass(frozen=True)
class TreeComparison:
    measures: pd.DataFrame  # By measure.
    null: pd.DataFrame  # Shuffles x measures.
    n_splits: int  # The largest symmetric distance possible.
    fingerprint: str  # Of the embedding.
    record: Record
    # By the Mantel test. The two tree distances tie too often to decide.
    follows_phylogeny: bool

    def __post_init__(self) -> None:
        require_columns(self.measures, "measures", "value", "null_mean", "p_value")
        require_columns(self.null, "shuffles", *self.measures.index)


def tree_comparison(
    embedding: Embedding,
    phylogeny: skbio.TreeNode,
    max_tips: int,
    permutations: int,
    random_state: int,
    n_jobs: int | str,
) -> TreeComparison:
    from q2_propembed.algorithms.phylogeny import MEASURES, clades_of_tree, compare_trees

    tip_of = _tips_by_feature(phylogeny, embedding)
    shared = rows_shared(embedding, tip_of, "the phylogeny", FEWEST_TIPS)
    rows = np.sort(seeded(random_state, "subsample").permutation(np.flatnonzero(shared))[:max_tips])
    ids = embedding.feature_ids[rows]
    clades = clades_of_tree(phylogeny, {tip_of[feature]: row for row, feature in enumerate(ids)})
    if not (np.isfinite(clades.lengths).all() and clades.lengths.sum() > 0):
        raise ValueError("The phylogeny has no usable branch lengths. Give a tree that has them.")
    test = compare_trees(embedding.vectors[rows], clades, permutations, random_state, n_jobs)
    measures = pd.DataFrame(
        {"value": test.observed, "null_mean": test.null.mean(axis=0), "p_value": test.p_values},
        index=pd.Index(MEASURES, name="measure"),
    )
    null = pd.DataFrame(test.null, columns=list(MEASURES))
    record = _record(embedding, shared, rows.size, permutations, random_state)
    verdict = follows_phylogeny(measures)
    return TreeComparison(measures, null, test.n_splits, embedding.fingerprint, record, verdict)


def follows_phylogeny(measures: pd.DataFrame) -> bool:
    return bool(measures.loc["mantel_r", "p_value"] <= SIGNIFICANT)


def _tips_by_feature(phylogeny: skbio.TreeNode, embedding: Embedding) -> dict[str, str]:
    """Tip names by the feature id that they stand for; other tips stand for themselves."""
    names = Counter(tip.name for tip in phylogeny.tips() if tip.name is not None)
    # Newick readers turn an unquoted ASV_1 into "ASV 1".
    respelled = {feature.replace("_", " "): feature for feature in embedding.feature_ids}
    respelled = {tip: feature for tip, feature in respelled.items() if feature not in names}
    features = set(embedding.feature_ids)
    tip_of = {tip if tip in features else respelled.get(tip, tip): tip for tip in names}
    repeated = [feature for feature in embedding.feature_ids if names[tip_of.get(feature, "")] > 1]
    if repeated:
        raise ValueError(
            f"The phylogeny has several tips for {counted(len(repeated), 'feature')}. Keep one tip "
            f"of each: {some_of(repeated)}."
        )
    return tip_of


def _record(
    embedding: Embedding, shared: np.ndarray, n_tips: int, permutations: int, random_state: int
) -> Record:
    cautions = []
    if n_tips < shared.sum():
        cautions.append(
            f"The trees were compared on {n_tips:,} of their {shared.sum():,} shared tips, drawn "
            "at random. Raise `max_tips` to use them all."
        )
    shuffles = f"{permutations:,} shuffles of the labels of {n_tips:,} tips"
    return Record().noting(
        {
            "tree test": shuffles,
            "seed": random_state,
            "embedding fingerprint": embedding.fingerprint,
        },
        parameters=TreeNotes(shuffles),
        cautions=cautions,
        left_out=[
            LeftOut("feature", "not in the phylogeny", tuple(embedding.feature_ids[~shared]))
        ],
    )
