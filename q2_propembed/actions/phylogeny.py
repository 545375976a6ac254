"""`compare-phylogeny` and its page."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import skbio
from qiime2.plugin import Int, Range

from q2_patterns.plugin.examples import run_example, show_example
from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.work import seeded, single_blas_thread
from q2_patterns.study import LeftOut, Record
from q2_propembed.actions.interpret_inputs import INPUTS, example_phylogeny, rows_shared
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.artifacts.phylogeny import PropertyTreeComparison, TreeComparison
from q2_propembed.examples.embedding import example_embedding
from q2_propembed.reports.findings import page_of
from q2_propembed.reports.phylogeny import phylogeny_finding

FEWEST_TIPS = 4


@single_blas_thread
def compare_phylogeny(
    embedding: Embedding,
    phylogeny: skbio.TreeNode,
    max_tips: int = 27_000,
    permutations: int = 1000,
    random_state: int = 0,
    n_jobs: int = 1,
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
    return TreeComparison(measures, null, test.n_splits, embedding.fingerprint, record)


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
            f"The phylogeny has several tips for {counted(len(repeated), 'feature')}: "
            f"{some_of(repeated)}. Each may occur once."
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
    return Record().noting(
        {
            "tree test": f"{permutations:,} shuffles of the labels of {n_tips:,} tips",
            "seed": random_state,
            "embedding fingerprint": embedding.fingerprint,
        },
        cautions=cautions,
        left_out=[
            LeftOut("feature", "not in the phylogeny", tuple(embedding.feature_ids[~shared]))
        ],
    )


def plot_phylogeny(output_dir: str, comparison: TreeComparison) -> None:
    write_page(output_dir, "Properties and phylogeny", page_of(phylogeny_finding(comparison)))


def _example_comparison(use: Any) -> Any:
    inputs = {"embedding": example_embedding(use), "phylogeny": example_phylogeny(use)}
    return run_example(use, "propembed", "compare_phylogeny", "comparison", **inputs)[0]


def compare_with_tree(use: Any) -> None:
    _example_comparison(use).assert_output_type("PropertyTreeComparison")


def plot_comparison(use: Any) -> None:
    inputs = {"comparison": _example_comparison(use)}
    show_example(use, "propembed", "plot_phylogeny", **inputs)


ARGUMENTS = INPUTS | {
    "max_tips": Argument(
        Int % Range(FEWEST_TIPS, None),
        "Past this many shared tips, a seeded sample of them is compared. Memory grows with its "
        "square: the default needs about 3 GB.",
    ),
    "comparison": Argument(PropertyTreeComparison, "The result of `compare-phylogeny`."),
}


def register(registry: Registry) -> None:
    registry.method(
        compare_phylogeny,
        name="Test whether an embedding follows a phylogeny",
        description=(
            "Builds a tree from the features' properties, and gives its symmetric distance and "
            "branch score from the phylogeny, and the Mantel correlation of cosine with tip-to-tip "
            "distances. Each is judged against shuffles of the tip labels."
        ),
        arguments=ARGUMENTS,
        outputs={"comparison": Argument(PropertyTreeComparison, "Each measure, and its test.")},
        citations=["tataru2020", "robinson1981", "kuhner1994"],
        examples=[compare_with_tree],
    )
    registry.visualizer(
        plot_phylogeny,
        name="Plot an embedding's likeness to a phylogeny",
        description="Each measure beside what shuffled tip labels give.",
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[plot_comparison],
    )
