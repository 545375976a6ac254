"""Groups from the signs of an ordination; for kernel PCA, with checks of what they are worth."""

import biom
from q2_types.ordination import PCoAResults
from q2_types.sample_data import SampleData
from qiime2 import Metadata, MetadataColumn, plugin
from qiime2.plugin import Bool, Int, Range
from skbio import OrdinationResults

from q2_patterns.linalg.ordination import axis_shares, coordinates_of
from q2_patterns.plugin.parameters import Argument, Count, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question
from q2_patterns.study.joined import open_joined
from q2_rulemine.actions import kpca
from q2_rulemine.actions.arguments import COMMON_DEPTH
from q2_rulemine.algorithms.orthants import MAX_AXES, SAMPLES_PER_GROUP
from q2_rulemine.analyses.kernel_groups import GroupSearch, find_groups
from q2_rulemine.analyses.kernel_pca import KernelChoice, as_ordination
from q2_rulemine.analyses.sign_groups import GROUP, Grouping, group_by_signs
from q2_rulemine.artifacts.sign_groups import SignGroups
from q2_rulemine.examples.unlabelled import find_and_check_groups, group_an_ordination, show_groups
from q2_rulemine.reports.group_links import links_findings
from q2_rulemine.reports.sign_groups import groups_finding

MIN_GROUP_SIZE = 3
RESAMPLES = 50
PERMUTATIONS = 20

Axes = Int % Range(1, MAX_AXES + 1) | one_of(["auto"])
SIGNS = "The number of axes whose signs make the groups: 2 gives the paper's four groups, 3 eight."
ARGUMENTS = kpca.ARGUMENTS | {
    "pcoa": Argument(PCoAResults, "Any ordination."),
    "number_of_dimensions": Argument(
        Axes,
        f"{SIGNS} With 'auto' the groups follow the data: if a dip test finds distinct groups, "
        "they are as many as lie apart, and otherwise the two halves of the first axis.",
    ),
    "min_group_size": Argument(
        Int % Range(2, None),
        "A group with fewer samples is marked as tiny, and `kpca-cforest` leaves it out of the "
        "forest and the tests.",
    ),
    "resamples": Argument(Count, "The random halves of the subjects that stability is judged by."),
    "permutations": Argument(
        Int % Range(0, None),
        "The number of tables with every feature shuffled that the groups are set against. With 0, "
        "the sweep over kernels is left out too; the groups and the dip test stay the same.",
    ),
    "variables": Argument(
        plugin.Metadata,
        "Metadata, such as diet or traits, whose every column is tested between the groups and can "
        "colour the ordination. It may have blanks.",
    ),
    "join_other_table": Argument(
        Bool,
        "Let `other_table` shape the groups too, as the paper's minerals do. Otherwise its "
        "features are tested between the groups, as `variables` are.",
    ),
    "depth": COMMON_DEPTH,
}
SIGN_ARGUMENTS = ARGUMENTS | {
    "number_of_dimensions": Argument(
        Axes,
        f"{SIGNS} 'auto' takes the axes before the steepest fall in variance, as long as that "
        f"leaves {SAMPLES_PER_GROUP} samples to an average group.",
    )
}
CLUSTERS = Argument(
    SampleData[SignGroups], f"Each sample's group. As metadata, its column is '{GROUP}'."
)


@single_blas_thread
def sign_groups(
    pcoa: OrdinationResults, number_of_dimensions: int = 2, min_group_size: int = MIN_GROUP_SIZE
) -> Grouping:
    return group_by_signs(
        coordinates_of(pcoa), axis_shares(pcoa), number_of_dimensions, min_group_size
    )


@single_blas_thread
def kpca_groups(
    table: biom.Table,
    other_table: biom.Table = None,
    subjects: MetadataColumn = None,
    kernel: str = "anova",
    sigma: float = "auto",  # type: ignore[assignment]
    degree: int = 1,
    order: int = 1,
    autoscale: bool = True,
    normalization: str = "relative",
    other_normalization: str = "none",
    number_of_dimensions: int = "auto",  # type: ignore[assignment]
    min_group_size: int = MIN_GROUP_SIZE,
    resamples: int = RESAMPLES,
    permutations: int = PERMUTATIONS,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    variables: Metadata = None,
    join_other_table: bool = True,
    table_kind: str = "auto",
    read_depths: MetadataColumn = None,
) -> (OrdinationResults, Grouping):  # type: ignore[syntax]
    question = Question(
        subjects=subjects,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        missing_samples=missing_samples,
    )
    dataset, normalizations = Dataset.of(table, table_kind), (normalization, other_normalization)
    choice = KernelChoice(kernel, sigma, degree, order, autoscale)
    shaping, tested = (other_table, None) if join_other_table else (None, other_table)
    joined, linked = open_joined(dataset, shaping, question, *normalizations), None
    if tested is not None or variables is not None:
        # Opened apart, so that a sample without a record of its diet still gets a group.
        linked = open_joined(
            dataset,
            tested,
            Question(depth=depth, read_depths=read_depths, missing_samples=missing_samples),
            *normalizations,
            variables=variables,
            blank_variables=True,
        )
    search = GroupSearch(
        number_of_dimensions, min_group_size, resamples, permutations, random_state
    )
    axes, grouping = find_groups(joined, linked, choice, search, n_jobs)
    return as_ordination(joined.study, axes), grouping


def plot_sign_groups(output_dir: str, clusters: Grouping) -> None:
    findings = groups_finding(clusters), *links_findings(clusters)
    write_report(output_dir, "Groups of samples", *findings, plugin="rulemine")


def register(registry: Registry) -> None:
    registry.method(
        sign_groups,
        name="Group samples by the signs of their coordinates",
        description=(
            "Two axes give the groups Q1 (+, +), Q2 (-, +), Q3 (-, -) and Q4 (+, -); other "
            "numbers give names such as G+-+. Each axis is first turned so that its most extreme "
            "sample is positive. Any ordination yields such groups, even one of pure noise."
        ),
        arguments=SIGN_ARGUMENTS,
        outputs={"clusters": CLUSTERS},
        citations=["shiokawa2018"],
        examples=[group_an_ordination],
    )
    registry.method(
        kpca_groups,
        name="Find groups by kernel PCA, and check them",
        description=(
            "Tests whether the samples fall into distinct groups at all, and cuts their kernel PCA "
            "into as many as there are. It adds each group's stability in random halves of the "
            "subjects, and tests which `variables` go with the groups."
        ),
        arguments=ARGUMENTS,
        outputs={"pcoa": kpca.PCOA, "clusters": CLUSTERS},
        citations=[*kpca.CITATIONS, "hartigan1985", "hennig2007"],
        examples=[find_and_check_groups],
    )
    registry.visualizer(
        plot_sign_groups,
        name="Show sign groups",
        description="The groups on their ordination, their sizes and any checks of them.",
        arguments={"clusters": CLUSTERS},
        citations=["shiokawa2018"],
        examples=[show_groups],
    )
