"""Kernel PCA, and the sweep over its kernels and sigma."""

import biom
from q2_types.ordination import PCoAResults
from qiime2.plugin import Bool, Int, List, Range
from skbio import OrdinationResults

from q2_patterns.plugin.parameters import Argument, Positive, Table, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question, open_study
from q2_patterns.study.joined import OTHER_TABLE, open_joined
from q2_patterns.study.training_table import TrainingTable
from q2_rulemine.actions.arguments import OTHER_TABLE_ARGUMENTS
from q2_rulemine.analyses.kernel_pca import (
    DIMENSIONS,
    KERNEL_NAMES,
    SWEPT_SAMPLES,
    KernelChoice,
    Sweep,
    kernel_pca,
    sweep_kernels,
)
from q2_rulemine.artifacts.kernel_sweep import KernelPCASweep
from q2_rulemine.examples.unlabelled import ordinate_a_table, show_a_sweep, try_every_kernel
from q2_rulemine.reports.kernel_sweep import sweep_finding

ARGUMENTS = OTHER_TABLE_ARGUMENTS | {
    "new_table": Argument(
        Table,
        "Further samples, with ids of their own, to place on the axes of `table`, which they do "
        "not move. `other_table`, if given, must hold them too.",
    ),
    "kernel": Argument(
        one_of(KERNEL_NAMES),
        "How alike two samples are, at a distance r. 'anova': exp(-sigma d^2) summed over the "
        "features' differences d, so that no feature counts for more than 1. 'gaussian': "
        "exp(-sigma r^2). 'laplace': exp(-sigma r). 'bessel': a damped wave in sigma r.",
    ),
    "sigma": Argument(
        Positive | one_of(["auto"]),
        "The kernel's scale, as in R's kernlab: the larger, the more local. 'auto' is one over "
        "the median, among pairs of samples, of what sigma multiplies (for 'anova', r^2 per "
        "feature). The paper's is 0.135, with 'anova'.",
    ),
    "degree": Argument(Int % Range(1, 11), "The power that 'anova' and 'bessel' are raised to."),
    "order": Argument(Int % Range(0, 21), "The order of the Bessel function."),
    "autoscale": Argument(Bool, "Divide each feature by its standard deviation."),
    "number_of_dimensions": Argument(Int % Range(2, None), "The most axes to keep."),
    "kernels": Argument(List[one_of(KERNEL_NAMES)], "The kernels to try; by default, all four."),
    "sigmas": Argument(
        List[Positive],
        "The values to try beside each kernel's automatic one; by default, from a sixteenth of "
        "that to four times it.",
    ),
}
PCOA = Argument(PCoAResults, "The samples' scores, and each axis's share of the kernel's variance.")
SWEEP = Argument(KernelPCASweep, "The first axis's share and the groups' evenness, by setting.")
CITATIONS = ["shiokawa2018", "scholkopf1998", "karatzoglou2004"]


@single_blas_thread
def kpca(
    table: biom.Table,
    other_table: biom.Table = None,
    kernel: str = "anova",
    sigma: float = "auto",  # type: ignore[assignment]
    degree: int = 1,
    order: int = 1,
    autoscale: bool = True,
    normalization: str = "relative",
    other_normalization: str = "none",
    number_of_dimensions: int = DIMENSIONS,
    n_jobs: int = 1,
    new_table: biom.Table = None,
    same_feature_ids: bool = False,
    missing_features: str = "error",
    table_kind: str = "auto",
) -> OrdinationResults:
    choice = KernelChoice(kernel, sigma, degree, order, autoscale)
    dataset = Dataset.of(table, table_kind)
    joined = open_joined(dataset, other_table, Question(), normalization, other_normalization)
    new = None
    if new_table is not None:
        new = open_study(
            Dataset.of(new_table, table_kind),
            Question(),
            normalization,
            other=None if other_table is None else Dataset.of(other_table, name=OTHER_TABLE),
            other_normalization=other_normalization,
            training=False,
        )
        TrainingTable.of(joined.study).check(
            new, normalization, same_feature_ids=same_feature_ids, missing_features=missing_features
        )
    return kernel_pca(joined, choice, number_of_dimensions, new, n_jobs)


@single_blas_thread
def kpca_sweep(
    table: biom.Table,
    other_table: biom.Table = None,
    kernels: list = None,
    sigmas: list = None,
    degree: int = 1,
    order: int = 1,
    autoscale: bool = True,
    normalization: str = "relative",
    other_normalization: str = "none",
    missing_samples: str = "error",
    n_jobs: int = 1,
    table_kind: str = "auto",
) -> Sweep:
    joined = open_joined(
        Dataset.of(table, table_kind),
        other_table,
        Question(missing_samples=missing_samples),
        normalization,
        other_normalization,
    )
    names = kernels or KERNEL_NAMES
    choices = [KernelChoice(name, "auto", degree, order, autoscale) for name in names]
    return sweep_kernels(joined, choices, sigmas, n_jobs)


def plot_kpca_sweep(output_dir: str, sweep: Sweep) -> None:
    write_report(output_dir, "Kernels and sigma", sweep_finding(sweep), plugin="rulemine")


def register(registry: Registry) -> None:
    registry.method(
        kpca,
        name="Kernel principal component analysis",
        description=(
            "Normalises and autoscales a table, and ordinates its samples through a nonlinear "
            "kernel. Scores and eigenvalues are those of R's kernlab. `kpca-sweep` shows the "
            "automatic sigma, and what others would give."
        ),
        arguments=ARGUMENTS,
        outputs={"pcoa": PCOA},
        citations=CITATIONS,
        examples=[ordinate_a_table],
    )
    registry.method(
        kpca_sweep,
        name="Try kernel PCA over kernels and sigma",
        description=(
            "Gives the first axis's share of the variance, and the evenness of the four sign "
            f"groups, for each kernel and sigma. It uses at most {SWEPT_SAMPLES:,} samples."
        ),
        arguments=ARGUMENTS,
        outputs={"sweep": SWEEP},
        citations=CITATIONS,
        examples=[try_every_kernel],
    )
    registry.visualizer(
        plot_kpca_sweep,
        name="Show a sweep over kernels and sigma",
        description="The curves of the sweep, and each kernel's ordination at its automatic sigma.",
        arguments={"sweep": SWEEP},
        citations=["shiokawa2018"],
        examples=[show_a_sweep],
    )
