"""Groups from the signs of an ordination; for kernel PCA, with checks of what they are worth."""

from dataclasses import replace

import biom
import numpy as np
import pandas as pd
from q2_types.ordination import PCoAResults
from q2_types.sample_data import SampleData
from qiime2 import MetadataColumn
from qiime2.plugin import Int, Range
from skbio import OrdinationResults

from q2_patterns.linalg.ordination import axis_shares, coordinates_of, orient
from q2_patterns.plugin.parameters import Argument, Count, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.work import single_blas_thread, thread_count
from q2_patterns.stats.design import Design
from q2_patterns.stats.outcomes import Classes
from q2_patterns.stats.resampling import permutation_p
from q2_patterns.study import Record, Study
from q2_patterns.study.depth import check_depth
from q2_patterns.study.joined import open_joined, require_subjects
from q2_rulemine.actions import kpca
from q2_rulemine.algorithms import orthants
from q2_rulemine.algorithms.feature_values import scaled
from q2_rulemine.analyses.kernel_pca import KERNEL_NAMES, Projection
from q2_rulemine.analyses.sign_groups import GROUP, GroupChecks, Grouping
from q2_rulemine.artifacts.sign_groups import SignGroups
from q2_rulemine.examples.unlabelled import find_and_check_groups, group_an_ordination, show_groups
from q2_rulemine.reports.sign_groups import groups_page

MIN_GROUP_SIZE = 3
RESAMPLES = 50
PERMUTATIONS = 20

ARGUMENTS = kpca.ARGUMENTS | {
    "pcoa": Argument(PCoAResults, "Any ordination."),
    "number_of_dimensions": Argument(
        Int % Range(1, orthants.MAX_AXES + 1) | one_of(["auto"]),
        "The number of axes whose signs make the groups: 2 gives four groups, 3 eight. 'auto' "
        "takes the axes before the steepest fall in variance, as long as that leaves "
        f"{orthants.SAMPLES_PER_GROUP} samples to an average group.",
    ),
    "min_group_size": Argument(
        Int % Range(2, None),
        "A group with fewer samples is marked as tiny, and `kpca-cforest` leaves it out of the "
        "forest and the tests.",
    ),
    "resamples": Argument(Count, "The random halves of the subjects that stability is judged by."),
    "permutations": Argument(
        Count, "The number of tables with every feature shuffled that the groups are set against."
    ),
}
CLUSTERS = Argument(
    SampleData[SignGroups], f"Each sample's group. As metadata, its column is '{GROUP}'."
)


@single_blas_thread
def sign_groups(
    pcoa: OrdinationResults, number_of_dimensions: int = 2, min_group_size: int = MIN_GROUP_SIZE
) -> Grouping:
    coordinates = coordinates_of(pcoa).iloc[:, : kpca.DIMENSIONS].astype(float)
    coordinates[:] = orient(coordinates.to_numpy())
    shown = Projection("The ordination", coordinates, axis_shares(pcoa)[: kpca.DIMENSIONS])
    return _grouped(shown, number_of_dimensions, min_group_size, Record(len(coordinates)))


def _grouped(shown: Projection, wanted: int | str, min_size: int, record: Record) -> Grouping:
    coordinates = shown.coordinates.to_numpy()
    n_axes = orthants.automatic_axes(coordinates) if wanted == "auto" else int(wanted)
    if n_axes > coordinates.shape[1]:
        raise ValueError(
            f"The ordination has only {counted(coordinates.shape[1], 'axis', 'axes')}. Lower "
            "`number_of_dimensions`."
        )
    codes = orthants.orthant_codes(coordinates[:, :n_axes])
    signs = orthants.orthant_signs(n_axes)
    names = pd.Index([orthants.orthant_name(sign) for sign in signs], name="group")
    sizes = np.bincount(codes, minlength=names.size)
    groups = pd.DataFrame(
        {"signs": [f"({', '.join(sign)})" for sign in signs], "samples": sizes}, names
    ).assign(tiny=(sizes > 0) & (sizes < min_size))
    choice = ", those before the steepest fall in variance" if wanted == "auto" else ""
    return Grouping(
        samples=pd.DataFrame({GROUP: names[codes]}, shown.coordinates.index),
        groups=groups.sort_index(),
        n_axes=n_axes,
        evenness=orthants.evenness(sizes),
        projection=shown,
        checks=None,
        record=record.noting(
            {"axes that make the groups": f"{n_axes}{choice}"},
            cautions=_size_cautions(groups.sort_index(), min_size),
        ),
    )


def _size_cautions(groups: pd.DataFrame, min_size: int) -> list[str]:
    found = {
        "Empty groups": groups.index[groups["samples"] == 0],
        f"Tiny groups, with fewer than {min_size} samples": groups.index[groups["tiny"]],
    }
    return [
        f"{kind}: {some_of(names)}. Too many axes, or an axis that a few outlying samples make, "
        "can cause this."
        for kind, names in found.items()
        if len(names)
    ]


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
    number_of_dimensions: int = 2,
    min_group_size: int = MIN_GROUP_SIZE,
    resamples: int = RESAMPLES,
    permutations: int = PERMUTATIONS,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
) -> (OrdinationResults, Grouping):  # type: ignore[syntax]
    from q2_rulemine.algorithms.gram import Kernel, gram_matrix
    from q2_rulemine.algorithms.group_checks import shuffled_tables, stability
    from q2_rulemine.algorithms.kernel_pca import principal_axes

    normalizations = normalization, other_normalization
    joined = open_joined(
        table, other_table, *normalizations, subjects=subjects, missing_samples=missing_samples
    )
    study, values = joined.study, scaled(joined.values, autoscale)
    require_subjects(study, 2)
    require_memory(
        8 * study.sample_ids.size**2 * max(1.25, thread_count(n_jobs)),
        f"Checking the groups of {study.sample_ids.size:,} samples",
        "Lower `n_jobs`, or keep fewer samples with `qiime feature-table filter-samples`.",
    )
    chosen = kpca.kernel_for(values, kernel, sigma, degree, order)
    gram = gram_matrix(values, chosen, n_jobs)
    axes = principal_axes(gram, kpca.DIMENSIONS, n_jobs)
    title = f"Kernel PCA: {kpca.kernel_title(chosen)}"
    shown = kpca.projection(title, study.index, axes)
    grouping = _grouped(shown, number_of_dimensions, min_group_size, joined.record)
    codes, n_axes = grouping.groups.index.get_indexer(grouping.labels), grouping.n_axes
    stable = stability(gram, codes, n_axes, study.subjects, resamples, random_state, n_jobs)
    del gram

    null = shuffled_tables(
        joined.tables, autoscale, chosen, n_axes, study.subjects, permutations, random_state, n_jobs
    )
    linear = principal_axes(gram_matrix(values, Kernel("linear"), n_jobs), kpca.DIMENSIONS, n_jobs)
    checks = GroupChecks(
        null=null,
        p_value=float(permutation_p(axes.proportions[0], null["pc1_share"].to_numpy())),
        pca=kpca.projection("Linear PCA", study.index, linear),
        sweep=kpca.swept(joined, autoscale, list(KERNEL_NAMES), None, degree, order, n_jobs),
    )
    units = "samples" if subjects is None else "subjects"
    scheme = "" if subjects is None else ", within subjects and between those of equal size"
    settings = {
        "kernel": kpca.kernel_title(chosen),
        "choice of sigma": "the median rule" if sigma == "auto" else "given",
        **checks.sweep.record.settings,
        "stability": f"{counted(resamples, 'random half', 'random halves')} of the {units}",
        "shuffled tables": f"{permutations:,}, each feature on its own{scheme}",
        "seed": random_state,
    }
    return kpca.as_ordination(joined, axes), replace(
        grouping,
        groups=grouping.groups.assign(stability=stable),
        checks=checks,
        record=_with_depth(grouping, study).noting(settings),
    )


def _with_depth(grouping: Grouping, study: Study) -> Record:
    sizes = grouping.groups.query("samples > 0 and not tiny")["samples"]
    record = replace(grouping.record, column=GROUP, class_sizes=sizes.to_dict())
    if len(sizes) < 2:
        return record
    codes = sizes.index.get_indexer(grouping.labels)
    kept = codes >= 0
    subjects = None if study.subjects is None else study.subjects[kept]
    depth = check_depth(
        study.totals[kept], Design.of(Classes(tuple(sizes.index), codes[kept]), subjects)
    )
    return replace(record, depth=depth)


def plot_sign_groups(output_dir: str, clusters: Grouping) -> None:
    write_page(output_dir, "Sign groups", groups_page(clusters))


def register(registry: Registry) -> None:
    registry.method(
        sign_groups,
        name="Group samples by the signs of their coordinates",
        description=(
            "Two axes give the groups Q1 (+, +), Q2 (-, +), Q3 (-, -) and Q4 (+, -); other "
            "numbers give names such as G+-+. Each axis is first turned so that its most extreme "
            "sample is positive. Any ordination yields such groups, even one of pure noise."
        ),
        arguments=ARGUMENTS,
        outputs={"clusters": CLUSTERS},
        citations=["shiokawa2018"],
        examples=[group_an_ordination],
    )
    registry.method(
        kpca_groups,
        name="Find groups by kernel PCA, and check them",
        description=(
            "Runs `kpca`, `kpca-sweep` and `sign-groups`. It adds each group's stability in "
            "random halves of the subjects, and what tables without any structure would give."
        ),
        arguments=ARGUMENTS,
        outputs={"pcoa": kpca.PCOA, "clusters": CLUSTERS},
        citations=[*kpca.CITATIONS, "hennig2007"],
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
