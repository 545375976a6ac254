"""Groups from kernel PCA: whether there are any, how stable they are, and what goes with them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.normalization import Matrix, normalize
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes
from q2_patterns.design.significance import permutation_p
from q2_patterns.inference.modality import Modality, check_modality
from q2_patterns.linalg.pca import leading_components
from q2_patterns.linalg.spectra import Axes, padded
from q2_patterns.runtime.memory import common_and_rare, dense, require_memory
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.work import blocks, parallel_map, thread_count
from q2_patterns.study import Record, Study
from q2_patterns.study.confounders import cross_table, design_with
from q2_patterns.study.joined import TABLE, JoinedTables, require_subjects
from q2_rulemine.algorithms.clusters import MOST_AXES, Cut, cut_at_gaps
from q2_rulemine.algorithms.feature_values import PROPORTIONS, deviations, scaled
from q2_rulemine.analyses.group_links import link_to_groups
from q2_rulemine.analyses.kernel_pca import (
    DIMENSIONS,
    KERNEL_NAMES,
    KernelChoice,
    Projection,
    kernel_title,
    sweep_kernels,
)
from q2_rulemine.analyses.sign_groups import (
    GROUP,
    GroupChecks,
    Grouping,
    GroupParameters,
    group_samples,
)

LINEAR_AXES = MOST_AXES + 1
PRODUCTS_PER_TASK = 4_000_000


@dataclass(frozen=True)
class GroupSearch:
    n_axes: int | str
    min_size: int
    resamples: int
    permutations: int  # With none, the sweep is left out too.
    seed: int


def find_groups(
    joined: JoinedTables,
    linked: JoinedTables | None,
    choice: KernelChoice,
    search: GroupSearch,
    n_jobs: int | str,
) -> tuple[Axes, Grouping]:
    """`linked` holds another table and variables, which are tested between the groups."""
    from q2_rulemine.algorithms.gram import gram_matrix
    from q2_rulemine.algorithms.group_checks import shuffled_tables, stability
    from q2_rulemine.algorithms.kernel_pca import adjust_kernel, principal_axes

    study, design, seed = joined.study, joined.study.design, search.seed
    require_subjects(study, 2)
    require_memory(
        8 * design.size**2 * max(1.25, thread_count(n_jobs)),
        f"Checking the groups of {design.size:,} samples",
        "Lower `n_jobs`, or keep fewer samples with `qiime feature-table filter-samples`.",
    )
    table = _linear_view(joined, choice.autoscale)
    unadjusted = design.ignoring_confounders(
        lambda plain: _tested(joined, table, plain, seed, n_jobs)[1]
    )
    if design.adjusted:
        table = design.confounders.residuals(dense(table, copies=3))
    pca, modality = _tested(joined, table, design, seed, n_jobs)
    checks = GroupChecks(None, None, pca, None, modality, unadjusted)

    values = scaled(joined.values, choice.autoscale)
    kernel = choice.kernel_for(values)
    gram = adjust_kernel(gram_matrix(values, kernel, n_jobs), design)
    axes = principal_axes(gram, DIMENSIONS, n_jobs)
    shown = Projection.of("Kernel PCA", study.index, axes.coordinates, axes.proportions)
    cut, cut_from = Cut(1 if search.n_axes == "auto" else int(search.n_axes)), shown
    if search.n_axes == "auto" and modality.groups_exist:
        # The gaps are cut where the test saw them. A kernel can bend one group into two.
        del gram
        cut, cut_from = cut_at_gaps(pca.coordinates.to_numpy()), pca
        gram = _inner_products(table, n_jobs)
    grouping = group_samples(cut_from, cut, search.min_size, joined.record)
    codes = grouping.groups.index.get_indexer(grouping.labels)
    stable = stability(gram, codes, cut, design, search.resamples, seed, n_jobs)
    del gram

    if search.permutations:
        null = shuffled_tables(
            joined.tables, choice.autoscale, kernel, cut, design, search.permutations, seed, n_jobs
        )
        others = [replace(choice, name=name, sigma="auto") for name in KERNEL_NAMES]
        checks = replace(
            checks,
            null=null,
            p_value=float(permutation_p(axes.proportions[0], null["pc1_share"].to_numpy())),
            sweep=sweep_kernels(joined, others, None, n_jobs),
        )
    grouping = replace(
        grouping,
        groups=grouping.groups.assign(stability=stable[: len(grouping.groups)]),
        projection=shown,
        checks=checks,
        colorings=_colorings(study, linked),
        record=_noted(grouping.record, kernel_title(kernel), choice, search),
    )
    return axes, _with_design(grouping, study, linked, seed, n_jobs)


def _linear_view(joined: JoinedTables, autoscale: bool) -> sparse.csr_matrix:
    """The values that groups are looked for in.

    Proportions are logged instead of autoscaled. Autoscaled, a few rich samples make the axes, and
    even stool and skin show no gap.
    """
    parts = []
    for counts, name in joined.tables:
        values = sparse.csr_matrix(
            normalize("log-relative" if name in PROPORTIONS else name, counts)
        )
        part = scaled(values, autoscale and name not in PROPORTIONS)
        if autoscale and part.shape[1]:  # So that a feature of either table counts about the same.
            part /= np.sqrt(np.mean(deviations(part) ** 2))
        parts.append(part)
    return sparse.hstack(parts, format="csr")


def _inner_products(table: Matrix, n_jobs: int | str) -> np.ndarray:
    """In bands, so that no second matrix of all pairs is held."""
    common, rare = common_and_rare(sparse.csr_matrix(table))
    size, by_feature = len(common), rare.T.tocsr()
    products = np.empty((size, size))

    def fill(rows: slice) -> None:
        products[rows] = (rare[rows] @ by_feature).toarray() + common[rows] @ common.T

    parallel_map(fill, blocks(size, PRODUCTS_PER_TASK // size), n_jobs)
    return products


def _tested(
    joined: JoinedTables, table: Matrix, design: Design, seed: int, n_jobs: int | str
) -> tuple[Projection, Modality]:
    linear = leading_components(table, True, LINEAR_AXES, n_jobs)
    scores, shares = (padded(part, LINEAR_AXES) for part in (linear.scores, linear.explained))
    logged = " of log proportions" if joined.normalizations[TABLE] in PROPORTIONS else ""
    deep = np.flatnonzero(~joined.too_shallow)
    return (
        Projection.of(f"Ordinary PCA{logged}", joined.study.index, scores, shares),
        check_modality(linear.scores[deep], design.take(deep), seed),
    )


def _colorings(study: Study, linked: JoinedTables | None) -> pd.DataFrame:
    """All the metadata that the run was given."""
    frames = [study.confounders]
    if study.record.subject_column is not None:
        subjects = {study.record.subject_column: study.labels["subjects"].values}
        frames.append(pd.DataFrame(subjects, study.index))
    if linked is not None and linked.study.variables is not None:
        frames.append(linked.study.variables.reindex(study.index))
    frame = pd.concat(frames, axis="columns").rename_axis("id")
    return frame.loc[:, ~frame.columns.duplicated() & (frame.columns != GROUP)]


def _with_design(
    grouping: Grouping, study: Study, linked: JoinedTables | None, seed: int, n_jobs: int | str
) -> Grouping:
    """Takes the groups that are not tiny as classes, to set them against the metadata."""
    sizes = grouping.groups.query("samples > 0 and not tiny")["samples"]
    if len(sizes) < 2:
        return grouping
    codes = sizes.index.get_indexer(grouping.labels)
    kept = np.flatnonzero(codes >= 0)
    classes, confounders = Classes(tuple(sizes.index), codes[kept]), study.confounders.iloc[kept]
    design = design_with(classes, study.design.subjects[kept], None, confounders)
    record = replace(
        grouping.record,
        column=GROUP,
        class_sizes=sizes.to_dict(),
        least_p=design.least_p,
        confounders=tuple(cross_table(values, design) for _, values in confounders.items()),
    )
    if linked is None:
        return replace(grouping, record=record)
    links = link_to_groups(linked, study.index[kept], design, seed, n_jobs)
    return replace(grouping, record=record, links=links)


def _noted(record: Record, kernel: str, choice: KernelChoice, search: GroupSearch) -> Record:
    units = "samples" if record.n_subjects is None else "subjects"
    settings: dict[str, object] = {
        "kernel": kernel,
        "choice of sigma": "the median rule" if choice.sigma == "auto" else "given",
        "autoscaled": "yes" if choice.autoscale else "no",
        "stability": f"{counted(search.resamples, 'random half', 'random halves')} of the {units}",
        "shuffled tables": f"{search.permutations:,}",
        "seed": search.seed,
    }
    parameters = GroupParameters(kernel, choice.autoscale, search.resamples)
    return record.noting(settings, parameters=parameters)
