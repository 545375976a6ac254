"""Whether groups survive resampling, and what a table without structure would give."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.normalization import normalize, varying
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.inference.feature_tests import chi_square_tests
from q2_patterns.linalg.symmetric import CELLS_PER_TASK, centered_axes
from q2_patterns.runtime.work import blocks, parallel_map, progress, seeded
from q2_rulemine.algorithms.clusters import Cut
from q2_rulemine.algorithms.feature_shuffles import shuffle_features
from q2_rulemine.algorithms.feature_values import PROPORTIONS, rounded, scaled
from q2_rulemine.algorithms.gram import gram_matrix
from q2_rulemine.algorithms.kernel_pca import adjust_kernel, principal_axes
from q2_rulemine.algorithms.settings import Kernel


def stability(
    gram: np.ndarray,
    codes: np.ndarray,
    cut: Cut,
    design: Design,
    resamples: int,
    random_state: int,
    n_jobs: int | str,
) -> np.ndarray:
    """Each group's mean Jaccard index with its best match among those of half of the subjects.

    Taking the best match (Hennig 2007) allows for axes that flip or swap. NaN if never drawn.
    """
    n_groups = cut.n_groups

    def matches(resample: int) -> np.ndarray:
        rows = design.subsample(0.5, seeded(random_state, "stability", resample))
        part = np.empty((rows.size, rows.size))
        for band in progress(blocks(rows.size, CELLS_PER_TASK // len(gram))):
            gram[rows[band]].take(rows, 1, part[band], "clip")
        found = cut.codes(centered_axes(part, cut.n_axes)[0])
        shared = np.bincount(codes[rows] * n_groups + found, minlength=n_groups**2)
        shared = shared.reshape(n_groups, n_groups)
        drawn = shared.sum(axis=1)
        either = np.maximum(drawn[:, None] + shared.sum(axis=0) - shared, 1)
        return np.where(drawn > 0, (shared / either).max(axis=1), np.nan)

    found = parallel_map(matches, range(resamples), n_jobs, "Resamples")
    return pd.DataFrame(found).mean().to_numpy()


def shuffled_tables(
    tables: Sequence[tuple[sparse.csr_matrix, str]],
    autoscale: bool,
    kernel: Kernel,
    cut: Cut,
    design: Design,
    permutations: int,
    random_state: int,
    n_jobs: int | str,
) -> pd.DataFrame:
    """Kernel PCA, its groups and their tests, again with every feature shuffled on its own.

    `tables` holds each block's counts and the name of its normalisation.
    """
    # Proportions vary together because they share a total. So that the shuffled ones do too,
    # they are taken back to a scale without one, and made proportions again afterwards.
    sources = [
        (_without_total(counts), name)
        if name in PROPORTIONS
        else (sparse.csr_matrix(normalize(name, counts)), "none")
        for counts, name in tables
    ]

    def run(number: int) -> dict[str, float]:
        rng = seeded(random_state, "features", number)
        parts = [normalize(name, shuffle_features(part, design, rng)) for part, name in sources]
        table = sparse.hstack(parts, format="csr")
        gram = adjust_kernel(gram_matrix(scaled(table, autoscale), kernel), design)
        axes = principal_axes(gram, cut.n_axes)
        groups = Classes(tuple(map(str, range(cut.n_groups))), cut.codes(axes.coordinates))
        tested = rounded(table[:, varying(table)])
        statistics, p_values = chi_square_tests(tested, replace(design, outcome=groups))
        return {
            "pc1_share": axes.proportions[0],
            "significant_share": np.mean(p_values < SIGNIFICANT),
            "highest_statistic": statistics.max(initial=0),
        }

    return pd.DataFrame(parallel_map(run, range(permutations), n_jobs, "Shuffled tables"))


def _without_total(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    """Each sample over its geometric mean ratio to the typical one, mostly in common features."""
    table = sparse.csr_matrix(normalize("relative", counts))
    logs, prevalence = np.log(table.data), table.getnnz(axis=0)[table.indices]
    ratios = logs - np.bincount(table.indices, logs)[table.indices] / prevalence
    rows, weights = table.tocoo().row, prevalence.astype(float) ** 2
    table.data /= np.exp(
        np.bincount(rows, ratios * weights)[rows] / np.bincount(rows, weights)[rows]
    )
    return table
