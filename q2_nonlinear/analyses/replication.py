"""Several studies: which taxa differ in more than one, and each study's size."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.replication import pooled_by_reml, replication_q_values, weakest_pooled
from q2_nonlinear.analyses.contrasts import COMMON, Scale
from q2_nonlinear.analyses.hierarchy import Hierarchy
from q2_nonlinear.analyses.sizes import COLUMN_OF, Sizes, in_full, sizes_of
from q2_nonlinear.analyses.taxon_tests import (
    ContrastTaxa,
    clearest_of,
    pole_of,
    signals_in,
    tests_of,
)
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.inference.three_scores import ThreeScores
from q2_patterns.runtime.work import seeded

if TYPE_CHECKING:
    from q2_nonlinear.analyses.community import Shuffling

REPLICATES, POOLED_ONLY, ONE_STUDY = TIERS = ("replicates", "pooled only", "one study")
# The `by` of the rows of `strata` that hold one study's sizes, and their mean over the studies.
STUDY, ALL_STUDIES = "study", "all studies"

# One contrast in each study that holds both of its sides, by the study's name.
ByStudy = dict[str, ContrastTaxa]


@dataclass(frozen=True)
class Replication:
    # A row for each taxon, of the contrast in which it replicates best.
    table: pd.DataFrame
    # Each taxon's lowest q-value in one study alone.
    alone: np.ndarray
    strata: pd.DataFrame

    def tiers(self, pooled_q_values: pd.Series) -> np.ndarray:
        q_values = self.table["replicates_q_value"], pooled_q_values, self.alone
        return np.select([q <= SIGNIFICANT for q in q_values], TIERS, "").astype(object)


def replication(
    contrasts: list[ByStudy], hierarchy: Hierarchy, scale: Scale, shuffling: "Shuffling"
) -> Replication:
    contrasts = [studies for studies in contrasts if len(studies) > 1]
    if not contrasts:
        raise ValueError(
            "`studies` needs two or more studies that each hold both sides of a comparison. Leave "
            "it out, or name its column among the `confounders` instead."
        )
    whole = [next(iter(studies.values())).contrast for studies in contrasts]
    tables = _tests(contrasts, shuffling)
    tables = [
        table.assign(higher_in=pole_of(table["direction"], contrast))
        for table, contrast in zip(tables, whole, strict=True)
    ]
    table = clearest_of(tables, whole)
    table = table.assign(signal=signals_in(table, hierarchy)).drop(columns="direction")

    parts = [taxa for studies in contrasts for taxa in studies.values()]
    families = [(taxa, shuffling.of(taxa.contrast.design)) for taxa in parts]
    alone = [tests["q_value"].to_numpy() for tests in tests_of(families, shuffling.n_jobs)]
    in_turn = iter(alone)
    strata = [
        _by_study(studies, [next(in_turn) for _ in studies], scale).assign(contrast=contrast.name)
        for studies, contrast in zip(contrasts, whole, strict=True)
    ]
    return Replication(table.add_prefix("replicates_"), np.min(alone, axis=0), pd.concat(strata))


def _tests(contrasts: list[ByStudy], shuffling: "Shuffling") -> list[pd.DataFrame]:
    """For each contrast, a row for each taxon. All share one false discovery rate."""
    n_taxa = next(iter(contrasts[0].values())).values.shape[1]
    # The score, its variance and whether the taxon is common: contrasts x studies x taxa.
    figures = np.zeros((3, len(contrasts), max(map(len, contrasts)), n_taxa))
    for place, studies in enumerate(contrasts):
        for study, taxa in enumerate(studies.values()):
            figures[:, place, study] = _scores(taxa)
    scores, variances, is_common = (np.hstack(part) for part in figures)
    kept = (is_common * variances > 0).sum(axis=0) > 1
    pooled, q_values = np.zeros(kept.size), np.ones(kept.size)
    pooled[kept] = weakest_pooled(scores[:, kept], variances[:, kept])
    rng = seeded(shuffling.random_state, "replication")
    q_values[kept] = replication_q_values(scores[:, kept], variances[:, kept], rng)
    columns = {"q_value": q_values, "statistic": np.abs(pooled), "direction": np.sign(pooled)}
    table = pd.DataFrame(columns, np.tile(np.arange(n_taxa), len(contrasts)))
    return [table.iloc[start : start + n_taxa] for start in range(0, kept.size, n_taxa)]


def _scores(taxa: ContrastTaxa) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A score's variance is the study's information, so a larger study weighs more."""
    contrast, frame = taxa.contrast, taxa.contrast.design.frame
    joined = ThreeScores(taxa.ranks, frame).joined()
    spreads = np.sqrt(frame.variances(joined))
    usable = (spreads > 0) & np.isin(np.arange(spreads.size), taxa.tested)
    standard = joined.T @ frame.weights(frame.observed)[:, 0] / np.where(usable, spreads, np.inf)
    # Ties at zero leave a rare taxon this share of the variance of its ranks.
    untied = 1 - (1 - taxa.prevalence) ** 3
    variances = usable * untied * (frame(contrast.predictor) ** 2).sum().round(9)
    return standard * np.sqrt(variances), variances, taxa.prevalence >= COMMON


def _by_study(studies: ByStudy, q_values: list[np.ndarray], scale: Scale) -> pd.DataFrame:
    sizes = [sizes_of(taxa.values, taxa.contrast.comparison(), scale) for taxa in studies.values()]
    rows = [
        in_full(own).assign(by=STUDY, level=name, q_value=q).iloc[taxa.tested]
        for (name, taxa), own, q in zip(studies.items(), sizes, q_values, strict=True)
    ]
    tested = [np.isin(np.arange(taxa.values.shape[1]), taxa.tested) for taxa in studies.values()]
    means: Sizes = {}
    heterogeneity = {}
    for size in sizes[0]:
        effects = np.where(tested, [own[size].effects for own in sizes], np.nan)
        pooled = pooled_by_reml(effects, np.array([own[size].errors for own in sizes]))
        means[size], heterogeneity[f"{COLUMN_OF[size]}_i2"] = pooled.estimates, pooled.heterogeneity
    together = in_full(means).assign(by=ALL_STUDIES, level=ALL_STUDIES, **heterogeneity)
    return pd.concat([*rows, together[np.sum(tested, axis=0) > 1]])
