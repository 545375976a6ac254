"""Examples of Markov clustering."""

from typing import Any

from q2_patterns.plugin.examples import earlier, example_study, run_example, show_example


def clustered(use: Any) -> Any:
    arguments = {**example_study(use), "n_clusters": 2, "permutations": 99}
    return run_example(use, "nonlinear", "mc_mcl", "clusters", **arguments)[0]


def find_two_clusters(use: Any) -> None:
    clusters = clustered(use)
    clusters.assert_output_type("SampleData[MarkovClusters]")
    clusters.assert_has_line_matching("sizes.tsv", r"C2\t\d+")


def show_clusters(use: Any) -> None:
    show_example(use, "nonlinear", "plot_clusters", clusters=earlier(use, "clusters", clustered))
