"""Examples of making one ordination, and of scoring it."""

from typing import Any

import skbio
from scipy.spatial.distance import pdist

from q2_patterns.plugin.examples import (
    SAMPLE_IDS,
    earlier,
    example_artifact,
    example_metadata,
    example_table,
    run_example,
    show_example,
    simulated_table,
)


def _embedded(use: Any) -> Any:
    return run_example(use, "nonlinear", "mce", "pcoa", table=example_table(use))[0]


def _distances(use: Any) -> Any:
    def bray_curtis() -> skbio.DistanceMatrix:
        proportions = simulated_table().norm().matrix_data.T.toarray()
        return skbio.DistanceMatrix(pdist(proportions, "braycurtis"), SAMPLE_IDS)

    return example_artifact(use, "distances", "DistanceMatrix", bray_curtis)


def embed_a_table(use: Any) -> None:
    pcoa = _embedded(use)
    pcoa.assert_output_type("PCoAResults")
    pcoa.assert_has_line_matching("ordination.txt", r"Site\t48\t3")


def embed_distances(use: Any) -> None:
    (pcoa,) = run_example(
        use, "nonlinear", "mce_from_distances", "pcoa", distance_matrix=_distances(use)
    )
    pcoa.assert_has_line_matching("ordination.txt", r"Site\t48\t3")


def make_distances_curvilinear(use: Any) -> None:
    (curvilinear,) = run_example(
        use, "nonlinear", "mc_distance", "curvilinear_distances", distance_matrix=_distances(use)
    )
    curvilinear.assert_output_type("DistanceMatrix")


def map_with_isomap(use: Any) -> None:
    (pcoa,) = run_example(
        use, "nonlinear", "ordinate", "pcoa", table=example_table(use), method="isomap"
    )
    pcoa.assert_has_line_matching("ordination.txt", r"Site\t48\t3")


def color_by_metadata(use: Any) -> None:
    arguments = {"pcoa": earlier(use, "pcoa", _embedded), "metadata": example_metadata(use)}
    show_example(use, "nonlinear", "plot_ordination", **arguments)


def _scored(use: Any) -> Any:
    metadata = example_metadata(use)
    return run_example(
        use,
        "nonlinear",
        "separability",
        "scores",
        pcoa=earlier(use, "pcoa", _embedded),
        metadata=use.get_metadata_column("group", "group", metadata),
        subjects=use.get_metadata_column("subject", "subject", metadata),
    )[0]


def score_an_ordination(use: Any) -> None:
    scores = _scored(use)
    scores.assert_output_type("SeparabilityScores")
    scores.assert_has_line_matching("scores.tsv", r"ordination\troc\t(0\.9|1\.0).*")


def show_scores(use: Any) -> None:
    show_example(use, "nonlinear", "plot_separability", scores=earlier(use, "scores", _scored))
