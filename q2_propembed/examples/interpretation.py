"""Examples of the actions that say what an embedding's properties mean."""

import functools
from typing import Any

import pandas as pd
import skbio

from q2_patterns.plugin.examples import (
    FEATURE_IDS,
    SAMPLE_IDS,
    earlier,
    example_artifact,
    example_study,
    example_table,
    example_taxonomy,
    run_example,
    show_example,
    simulated_metadata,
)
from q2_patterns.runtime.work import seeded
from q2_propembed.examples.embedding import example_embedding

COHORTS = {"north": SAMPLE_IDS[:24], "south": SAMPLE_IDS[24:]}


def example_pathways(use: Any) -> Any:
    def make() -> pd.DataFrame:
        presence = seeded(0, "example pathways").random((len(FEATURE_IDS), 8)) < 0.5
        return pd.DataFrame(presence, FEATURE_IDS, [f"PWY-{number}" for number in range(1, 9)])

    return example_artifact(use, "pathways", "FeatureData[PathwayProfile]", make)


def example_phylogeny(use: Any) -> Any:
    def make() -> skbio.TreeNode:
        tips = [f"{feature}:0.1" for feature in FEATURE_IDS]
        clades = (f"({','.join(tips[start : start + 5])}):0.2" for start in range(0, len(tips), 5))
        return skbio.TreeNode.read([f"({','.join(clades)});"])

    return example_artifact(use, "phylogeny", "Phylogeny[Unrooted]", make)


def _result(use: Any, action: str, output: str, **arguments: Any) -> Any:
    return run_example(use, "propembed", action, output, **arguments)[0]


def _neighbors(use: Any) -> Any:
    inputs = {"embedding": example_embedding(use), "table": example_table(use)}
    return _result(use, "find_neighbors", "neighbors", **inputs)


def find_neighbors_and_pairs(use: Any) -> None:
    _neighbors(use).assert_output_type("PropertyNeighbors")


def look_up_a_feature(use: Any) -> None:
    inputs = {"neighbors": earlier(use, "neighbors", _neighbors), "taxonomy": example_taxonomy(use)}
    show_example(use, "propembed", "plot_neighbors", features=["F05"], **inputs)


def _comparison(use: Any) -> Any:
    inputs = {"embedding": example_embedding(use), "phylogeny": example_phylogeny(use)}
    return _result(use, "compare_phylogeny", "comparison", **inputs)


def compare_with_tree(use: Any) -> None:
    _comparison(use).assert_output_type("PropertyTreeComparison")


def plot_comparison(use: Any) -> None:
    comparison = earlier(use, "comparison", _comparison)
    show_example(use, "propembed", "plot_phylogeny", comparison=comparison)


def _correlations(use: Any) -> Any:
    inputs = {"embedding": example_embedding(use), "pathways": example_pathways(use)}
    inputs |= {"table": example_table(use), "permutations": 200}
    return _result(use, "correlate_pathways", "correlations", **inputs)


def correlate_beside_pca(use: Any) -> None:
    _correlations(use).assert_output_type("PropertyPathwayCorrelations")


def plot_correlations(use: Any) -> None:
    correlations = earlier(use, "correlations", _correlations)
    show_example(use, "propembed", "plot_pathways", correlations=correlations)


def plot_imported_pathways(use: Any) -> None:
    show_example(use, "propembed", "plot_pathway_profile", pathways=example_pathways(use))


def _classifier(use: Any, ids: list[str] = SAMPLE_IDS) -> Any:
    """A classifier of these samples of the simulated study, made out of the example's sight."""

    def fit(use: Any) -> Any:
        metadata = use.init_metadata("cohort", lambda: simulated_metadata().filter_ids(ids))
        inputs = {"table": example_table(use), "embedding": example_embedding(use), "n_trees": 20}
        inputs["metadata"] = use.get_metadata_column("group", "group", metadata)
        inputs["subjects"] = use.get_metadata_column("subject", "subject", metadata)
        return _result(use, "fit_classifier", "classifier", missing_samples="ignore", **inputs)

    return earlier(use, "classifier", fit)


def _associations(use: Any, ids: list[str] = SAMPLE_IDS) -> Any:
    return _result(use, "score_associations", "associations", classifier=_classifier(use, ids))


def score_with_other_settings(use: Any) -> None:
    inputs = {"classifier": _classifier(use), **example_study(use), "resamples": 4}
    scores = _result(use, "score_associations", "associations", case_weight=20.0, **inputs)
    scores.assert_output_type("PropertyAssociations")


def score_a_classifier(use: Any) -> None:
    _associations(use).assert_output_type("PropertyAssociations")


def plot_scores(use: Any) -> None:
    inputs = {"associations": earlier(use, "associations", _associations)}
    show_example(use, "propembed", "plot_associations", taxonomy=example_taxonomy(use), **inputs)


def _agreement(use: Any) -> Any:
    scores = [
        earlier(use, f"{name}_scores", functools.partial(_associations, ids=ids))
        for name, ids in COHORTS.items()
    ]
    return _result(use, "combine_associations", "agreement", associations=scores, names=[*COHORTS])


def combine_two_cohorts(use: Any) -> None:
    _agreement(use).assert_output_type("PropertyAgreement")


def plot_two_cohorts(use: Any) -> None:
    inputs = {"agreement": earlier(use, "agreement", _agreement), "taxonomy": example_taxonomy(use)}
    show_example(use, "propembed", "plot_agreement", **inputs)


def interpret_a_classifier(use: Any) -> None:
    def fit(use: Any) -> Any:
        return _result(use, "fit_classifier", "classifier", **example_study(use))

    inputs = {"classifiers": [earlier(use, "classifier", fit)], "taxonomy": example_taxonomy(use)}
    show_example(use, "propembed", "interpret", **example_study(use), **inputs)


def interpret_with_pathways_and_tree(use: Any) -> None:
    inputs = {"classifiers": [_classifier(use)], "taxonomy": example_taxonomy(use)}
    inputs |= {"pathways": example_pathways(use), "phylogeny": example_phylogeny(use)}
    show_example(use, "propembed", "interpret", permutations=200, **inputs)


def plot_an_embedding_alone(use: Any) -> None:
    inputs = {"embedding": example_embedding(use), "taxonomy": example_taxonomy(use)}
    show_example(use, "propembed", "plot_interpretation", **inputs)
