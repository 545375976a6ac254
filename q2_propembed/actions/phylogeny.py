"""`compare-phylogeny` and its page."""

import skbio
from qiime2.plugin import Int, Range

from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_propembed.actions.interpret_inputs import INPUTS
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.phylogeny import FEWEST_TIPS, TreeComparison, tree_comparison
from q2_propembed.artifacts.phylogeny import PropertyTreeComparison
from q2_propembed.examples import interpretation as examples
from q2_propembed.reports.phylogeny import phylogeny_finding


@single_blas_thread
def compare_phylogeny(
    embedding: Embedding,
    phylogeny: skbio.TreeNode,
    max_tips: int = 27_000,
    permutations: int = 1000,
    random_state: int = 0,
    n_jobs: int = 1,
) -> TreeComparison:
    return tree_comparison(embedding, phylogeny, max_tips, permutations, random_state, n_jobs)


def plot_phylogeny(output_dir: str, comparison: TreeComparison) -> None:
    finding = phylogeny_finding(comparison)
    write_report(output_dir, "Properties and phylogeny", finding, plugin="propembed")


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
        examples=[examples.compare_with_tree],
    )
    registry.visualizer(
        plot_phylogeny,
        name="Plot an embedding's likeness to a phylogeny",
        description="Each measure beside what shuffled tip labels give.",
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[examples.plot_comparison],
    )
