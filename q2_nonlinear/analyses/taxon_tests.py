"""Tests every taxon in every contrast, under one false discovery rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from q2_nonlinear.analyses.contrasts import COMMON, Contrast
from q2_nonlinear.analyses.hierarchy import Hierarchy
from q2_patterns.design.draws import Draws
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.inference.feature_tests import mid_ranks, pooled_over
from q2_patterns.inference.three_scores import ThreeScores

# A taxon in fewer samples has next to no ranks among its carriers, and could only add false leads.
FEWEST_SAMPLES = 4


@dataclass(frozen=True)
class ContrastTaxa:
    """A contrast's samples x taxa."""

    contrast: Contrast
    values: sparse.csr_matrix

    @cached_property
    def ranks(self) -> sparse.csr_matrix:
        return mid_ranks(self.values)

    @cached_property
    def prevalence(self) -> np.ndarray:
        return self.values.getnnz(axis=0) / self.values.shape[0]

    @cached_property
    def tested(self) -> np.ndarray:
        return np.flatnonzero(self.values.getnnz(axis=0) >= FEWEST_SAMPLES)


def priority(prevalence: np.ndarray) -> np.ndarray:
    """Rare features need more evidence, or thousands of them would drown the common ones."""
    return np.minimum(prevalence / COMMON, 1) ** 0.25


def tests_of(
    families: Sequence[tuple[ContrastTaxa, Draws]], n_jobs: int | str
) -> list[pd.DataFrame]:
    """For each family, a row for each taxon: `p_value`, `q_value`, `statistic` and `direction`."""
    scores = [ThreeScores(taxa.ranks, draws.frame) for taxa, draws in families]
    statistics = [
        (own.statistics(taxa.tested, priority(taxa.prevalence[taxa.tested])), draws)
        for own, (taxa, draws) in zip(scores, families, strict=True)
    ]
    tables = []
    for own, (taxa, _), tests in zip(
        scores, families, pooled_over(statistics, n_jobs), strict=True
    ):
        figures = np.tile([1.0, 1.0, 0.0], (taxa.values.shape[1], 1))
        figures[taxa.tested] = np.column_stack([tests.p_values, tests.q_values, tests.statistics])
        table = pd.DataFrame(figures, columns=["p_value", "q_value", "statistic"])
        tables.append(table.assign(direction=np.sign(own.slopes()[:, 0])))
    return tables


def clearest_of(tables: Sequence[pd.DataFrame], contrasts: Sequence[Contrast]) -> pd.DataFrame:
    """Each taxon's row from the table in which its `statistic` is highest, and its `contrast`."""
    best = np.argmax([table["statistic"].round(8) for table in tables], axis=0)
    parts = [
        table[best == place].assign(contrast=contrast.name)
        for place, (table, contrast) in enumerate(zip(tables, contrasts, strict=True))
    ]
    return pd.concat([part for part in parts if len(part)]).sort_index()


def signals_in(table: pd.DataFrame, hierarchy: Hierarchy) -> np.ndarray:
    found = table["q_value"].to_numpy() <= SIGNIFICANT
    return hierarchy.signals(table["statistic"].to_numpy(), found, table["direction"].to_numpy())


def pole_of(directions: pd.Series, contrast: Contrast) -> np.ndarray:
    return np.select([directions > 0, directions < 0], contrast.poles, "").astype(object)
