"""Kruskal-Wallis tests of every feature between classes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.normalization import NORMALIZATIONS, varying
from q2_patterns.design.design import Design
from q2_patterns.design.significance import SIGNIFICANT, benjamini_hochberg, permutation_p
from q2_patterns.inference.feature_tests import chi_square_tests, higher_in, rank_tests
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.runtime.work import seeded
from q2_patterns.study import Record, Study
from q2_patterns.study.joined import JoinedTables
from q2_rulemine.algorithms.feature_values import rounded
from q2_rulemine.analyses.sign_groups import Grouping

SHUFFLES, CHI_SQUARE = "shuffles", "chi-square"


@stored
@dataclass(frozen=True)
class RankTests:
    # By id, the highest statistic first: statistic, p_value, q_value, higher_in, mean_abundance
    # and, beside `null`, null_p_value.
    features: pd.DataFrame
    samples: pd.DataFrame  # By id: class.
    top_features: pd.DataFrame  # By id, best first: unit.
    top_values: np.ndarray  # Samples x top features.
    # Whether the classes were made from the same data.
    descriptive: bool
    # The share of the varying features with a chi-square p below 0.05.
    significant_share: float
    # As in `GroupChecks`.
    null: pd.DataFrame | None
    record: Record
    # The number of features that differ when the confounders are ignored.
    n_unadjusted: int | None = None

    def __post_init__(self) -> None:
        require_columns(self.features, "features", "statistic", "p_value", "q_value", "higher_in")
        require_columns(self.samples, "samples", "class")
        require_columns(self.top_features, "top features", "unit")
        if self.top_values.shape != (len(self.samples), len(self.top_features)):
            raise ValueError("Each top feature must have a value for each sample.")

    @property
    def differing(self) -> pd.DataFrame:
        return self.features[self.features["q_value"] <= SIGNIFICANT]


@dataclass(frozen=True)
class RankTestParameters:
    p_value_method: str
    permutations: int = 0


def compare_classes(
    joined: JoinedTables,
    ranking: pd.Series | None,
    clusters: Grouping | None,
    *,
    p_value_method: str,
    permutations: int,
    n_features: int,
    seed: int,
    n_jobs: int | str,
) -> RankTests:
    study, values = joined.study, rounded(joined.values)
    null = None if clusters is None else _null_of(clusters, study)
    varies = varying(values)

    def tested(design: Design) -> tuple[pd.DataFrame, str]:
        return _tests(values, varies, design, p_value_method, permutations, seed, n_jobs)

    features, method = tested(study.design)
    features.index = pd.Index(joined.feature_ids, name="id")
    by_chi_square = features.pop("chi_square_p")[varies]
    if null is not None:
        highest = null["highest_statistic"].to_numpy()
        features["null_p_value"] = permutation_p(features["statistic"].to_numpy(), highest)
    features["higher_in"] = higher_in(values, study.design)
    features["mean_abundance"] = values.mean(axis=0).A1
    features = features.sort_values("statistic", ascending=False, kind="stable")
    n_unadjusted = study.design.ignoring_confounders(
        lambda plain: int((tested(plain)[0]["q_value"] <= SIGNIFICANT).sum())
    )

    top = _top_features(features, ranking, joined.zero_feature_ids, n_features)
    columns = pd.Index(joined.feature_ids).get_indexer(top)
    units = [NORMALIZATIONS[joined.normalizations[b]].unit for b in joined.blocks[columns]]
    descriptive = clusters is not None or joined.record.descriptive
    return RankTests(
        features=features,
        samples=pd.DataFrame({"class": study.classes.values}, study.index),
        top_features=pd.DataFrame({"unit": units}, top),
        top_values=values[:, columns].toarray(),
        descriptive=descriptive,
        significant_share=float(np.mean(by_chi_square < SIGNIFICANT)),
        null=null,
        record=replace(joined.record, descriptive=descriptive).noting(
            {"Kruskal-Wallis p-values": method, "seed": seed},
            parameters=RankTestParameters(p_value_method, permutations),
        ),
        n_unadjusted=n_unadjusted,
    )


def _tests(
    values: sparse.csr_matrix,
    varies: np.ndarray,
    design: Design,
    method: str,
    permutations: int,
    seed: int,
    n_jobs: int | str,
) -> tuple[pd.DataFrame, str]:
    """Each feature's test, and how the p-values were found."""
    statistics, tails = chi_square_tests(values, design)
    p_values, q_values = tails, np.ones(tails.size)
    if method == CHI_SQUARE:
        q_values[varies] = benjamini_hochberg(tails[varies])
    else:
        shuffled = rank_tests(values, design, permutations, seeded(seed, "kruskal"), n_jobs)
        p_values, q_values, method = shuffled.p_values, shuffled.q_values, shuffled.shuffles
    columns = {"statistic": statistics, "p_value": p_values, "q_value": q_values}
    return pd.DataFrame(columns | {"chi_square_p": tails}), method


def _null_of(clusters: Grouping, study: Study) -> pd.DataFrame | None:
    differs = clusters.labels.reindex(study.index) != study.classes.values
    if differs.any():
        raise ValueError(
            "`metadata` and `clusters` disagree on the group of "
            f"{counted(differs.sum(), 'sample')}. Give the same artifact for both. They differ for "
            f"{some_of(study.index[differs])}."
        )
    return None if clusters.checks is None else clusters.checks.null


def _top_features(
    features: pd.DataFrame, ranking: pd.Series | None, zero_ids: np.ndarray, count: int
) -> pd.Index:
    """By importance; among those that have none, by their tests."""
    if ranking is None:
        return features.index[:count]
    if not ranking.index.isin([*features.index, *zero_ids]).any():
        raise ValueError(
            "None of the features of `importance` is in the table. Give the table that was "
            f"ranked, with {some_of(ranking.index)}."
        )
    ranking = ranking.reindex(features.index).fillna(0).clip(lower=0)
    return ranking.sort_values(ascending=False, kind="stable").index[:count]
