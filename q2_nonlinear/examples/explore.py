"""Examples of `explore`, and of its report."""

from typing import Any

from q2_nonlinear.examples.clusters import clustered
from q2_nonlinear.examples.scan import compared
from q2_patterns.plugin.examples import (
    earlier,
    example_study,
    example_taxonomy,
    run_example,
    show_example,
)


def explore_a_study(use: Any) -> None:
    arguments = {**example_study(use), "taxonomy": example_taxonomy(use), "permutations": 99}
    pcoa, _, clusters, network, _ = run_example(
        use, "nonlinear", "explore", "pcoa scores clusters network visualization", **arguments
    )
    pcoa.assert_output_type("PCoAResults")
    clusters.assert_has_line_matching("sizes.tsv", r"C2\t\d+")
    network.assert_has_line_matching("nodes.tsv", r"F05\t.*\tcontrol\t.*")


def _network(use: Any) -> Any:
    arguments = {**example_study(use), "permutations": 99}
    return run_example(use, "nonlinear", "pc_corr", "network", **arguments)[0]


def add_names_to_a_report(use: Any) -> None:
    show_example(
        use,
        "nonlinear",
        "plot_exploration",
        scores=earlier(use, "scores", lambda use: compared(use, methods=["pca"]).scores),
        clusters=earlier(use, "clusters", clustered),
        network=earlier(use, "network", _network),
        taxonomy=example_taxonomy(use),
    )
