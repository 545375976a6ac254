"""Kruskal-Wallis tests of every feature between classes."""

import biom
import numpy as np
import pandas as pd
from q2_sample_classifier import Importance, ImportanceFormat
from q2_types.feature_data import FeatureData
from qiime2 import MetadataColumn

from q2_patterns.plugin.parameters import Argument, Count
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.work import seeded, single_blas_thread
from q2_patterns.stats.resampling import benjamini_hochberg, permutation_p, shuffle_labels
from q2_patterns.stats.significance import SIGNIFICANT
from q2_patterns.study import Study
from q2_patterns.study.joined import open_joined
from q2_patterns.study.normalization import NORMALIZATIONS
from q2_rulemine.actions.other_table import OTHER_TABLE_ARGUMENTS
from q2_rulemine.actions.rule_inputs import read_importance
from q2_rulemine.actions.sign_groups import CLUSTERS
from q2_rulemine.algorithms import kruskal
from q2_rulemine.algorithms.feature_values import rounded
from q2_rulemine.analyses.kruskal_wallis import RankTests
from q2_rulemine.analyses.sign_groups import GROUP, Grouping
from q2_rulemine.artifacts.kruskal_wallis import KruskalWallisTests
from q2_rulemine.examples.unlabelled import compare_classes, show_tests
from q2_rulemine.reports.kruskal_wallis import tests_page

TOP_FEATURES = 12

ARGUMENTS = OTHER_TABLE_ARGUMENTS | {
    "importance": Argument(
        FeatureData[Importance],
        "A ranking, as from `cforest`, that picks the top features. Without it, the tests do.",
    ),
    "clusters": Argument(
        CLUSTERS.type,
        "The groups in `metadata`, if `kpca-groups` made them from this table. The tests are "
        "then set against its shuffled tables.",
    ),
    "n_features": Argument(Count, "The number of top features that get a box plot."),
    "permutations": Argument(Count, "With `subjects`, the shuffles behind each p-value."),
}
TESTS = Argument(FeatureData[KruskalWallisTests], "Each feature's H, p-value and q-value.")


@single_blas_thread
def kruskal_wallis(
    table: biom.Table,
    metadata: MetadataColumn,
    other_table: biom.Table = None,
    importance: ImportanceFormat = None,
    clusters: Grouping = None,
    subjects: MetadataColumn = None,
    normalization: str = "relative",
    other_normalization: str = "none",
    n_features: int = TOP_FEATURES,
    permutations: int = 999,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
) -> RankTests:
    normalizations = normalization, other_normalization
    joined = open_joined(
        table, other_table, *normalizations, metadata, subjects, missing_samples=missing_samples
    )
    study, values = joined.study, rounded(joined.values)
    null = None if clusters is None else _null_of(clusters, study)
    ranks, classes = kruskal.rank_features(values), study.classes.codes
    varies, statistics = ranks.variances > 0, ranks.statistics(classes)
    p_values = kruskal.chi_square_p(statistics, classes)
    significant_share = float(np.mean(p_values[varies] < SIGNIFICANT))
    method = "chi-square"
    if study.record.n_subjects not in (None, classes.size):
        rng = seeded(random_state, "kruskal")
        shuffles = shuffle_labels(classes.astype(np.int16), study.subjects, permutations, rng)
        p_values = kruskal.shuffled_p(ranks, classes, shuffles, n_jobs)
        method = shuffles.description
    features = pd.DataFrame(
        {"statistic": statistics, "p_value": p_values, "q_value": 1.0},
        pd.Index(joined.feature_ids, name="id"),
    )
    features.loc[varies, "q_value"] = benjamini_hochberg(p_values[varies])
    if null is not None:
        features["null_p_value"] = permutation_p(statistics, null["highest_statistic"].to_numpy())
    features["higher_in"] = ranks.highest_class(classes, study.classes.names)
    features = features.sort_values("statistic", ascending=False, kind="stable")

    top = _top_features(features, importance, n_features)
    columns = pd.Index(joined.feature_ids).get_indexer(top)
    units = [NORMALIZATIONS[joined.normalizations[b]].unit for b in joined.blocks[columns]]
    return RankTests(
        features=features,
        samples=pd.DataFrame({"class": study.classes.values}, study.index),
        top_features=pd.DataFrame({"unit": units}, top),
        top_values=values[:, columns].toarray(),
        descriptive=clusters is not None or metadata.name == GROUP,
        significant_share=significant_share,
        null=null,
        record=joined.record.noting({"Kruskal-Wallis p-values": method, "seed": random_state}),
    )


def _null_of(clusters: Grouping, study: Study) -> pd.DataFrame | None:
    differs = clusters.labels.reindex(study.index) != study.classes.values
    if differs.any():
        raise ValueError(
            f"`metadata` and `clusters` disagree on the group of {counted(differs.sum(), 'sample')}"
            f": {some_of(study.index[differs])}. Give the same artifact for both."
        )
    return None if clusters.checks is None else clusters.checks.null


def _top_features(
    features: pd.DataFrame, importance: ImportanceFormat | None, count: int
) -> pd.Index:
    """By importance; among those that have none, by their tests."""
    if importance is None:
        return features.index[:count]
    ranking = read_importance(importance)
    if not ranking.index.isin(features.index).any():
        raise ValueError(
            f"None of the features of `importance` is in the table: {some_of(ranking.index)}. "
            "Give the table that was ranked."
        )
    ranking = ranking.reindex(features.index).fillna(0).clip(lower=0)
    return ranking.sort_values(ascending=False, kind="stable").index[:count]


def plot_kruskal_wallis(output_dir: str, tests: RankTests, taxonomy: pd.Series = None) -> None:
    write_page(output_dir, "Kruskal-Wallis tests", tests_page(tests, taxonomy))


def register(registry: Registry) -> None:
    registry.method(
        kruskal_wallis,
        name="Test every feature between classes",
        description=(
            "Kruskal-Wallis tests with Benjamini-Hochberg q-values. With `subjects`, p-values "
            "come from shuffles that respect them. Between groups made from the same table, such "
            "as sign groups, the tests only describe."
        ),
        arguments=ARGUMENTS,
        outputs={"tests": TESTS},
        citations=["kruskal1952"],
        examples=[compare_classes],
    )
    registry.visualizer(
        plot_kruskal_wallis,
        name="Show Kruskal-Wallis tests",
        description="Box plots of the top features, and the tests of all.",
        arguments={"tests": TESTS},
        citations=["kruskal1952"],
        examples=[show_tests],
    )
