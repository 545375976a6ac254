"""Kruskal-Wallis tests of every feature between classes."""

import biom
import pandas as pd
from q2_sample_classifier import Importance, ImportanceFormat
from q2_types.feature_data import FeatureData
from qiime2 import Metadata, MetadataColumn

from q2_patterns.plugin.parameters import Argument, Count, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question, require_known_kind
from q2_patterns.study.joined import open_joined
from q2_rulemine.actions.arguments import OTHER_TABLE_ARGUMENTS, read_importance
from q2_rulemine.actions.sign_groups import CLUSTERS
from q2_rulemine.analyses.kruskal_wallis import CHI_SQUARE, SHUFFLES, RankTests, compare_classes
from q2_rulemine.analyses.sign_groups import Grouping
from q2_rulemine.artifacts.kruskal_wallis import KruskalWallisTests
from q2_rulemine.examples import unlabelled as examples
from q2_rulemine.reports.kruskal_wallis import tests_finding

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
    "p_value_method": Argument(
        one_of([SHUFFLES, CHI_SQUARE]),
        f"'{SHUFFLES}' takes p-values and q-values from shuffled labels. '{CHI_SQUARE}' gives R's "
        "p-values and Benjamini-Hochberg q-values, which make false findings of rare features "
        "when a class is small.",
    ),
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
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    p_value_method: str = SHUFFLES,
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
) -> RankTests:
    question = Question(
        metadata=metadata,
        reference_class=reference_class,
        subjects=subjects,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        missing_samples=missing_samples,
    )
    joined = open_joined(
        Dataset.of(table, table_kind), other_table, question, normalization, other_normalization
    )
    require_known_kind(joined.study, normalization)
    return compare_classes(
        joined,
        None if importance is None else read_importance(importance),
        clusters,
        p_value_method=p_value_method,
        permutations=permutations,
        n_features=n_features,
        seed=random_state,
        n_jobs=n_jobs,
    )


def plot_kruskal_wallis(output_dir: str, tests: RankTests, taxonomy: pd.Series = None) -> None:
    finding = tests_finding(tests, taxonomy)
    title = f"Kruskal-Wallis tests for {tests.record.column}"
    write_report(output_dir, title, finding, plugin="rulemine", taxonomy=taxonomy)


def register(registry: Registry) -> None:
    registry.method(
        kruskal_wallis,
        name="Test differential abundance by ranks, feature by feature",
        description=(
            "Kruskal-Wallis tests, with false discovery rates from shuffles that respect subjects "
            "and confounders. Between groups made from the same table, such as sign groups, the "
            "tests only describe."
        ),
        arguments=ARGUMENTS,
        outputs={"tests": TESTS},
        citations=["kruskal1952"],
        examples=[examples.compare_classes],
    )
    registry.visualizer(
        plot_kruskal_wallis,
        name="Show Kruskal-Wallis tests",
        description="Box plots of the top features, and the tests of all.",
        arguments={"tests": TESTS},
        citations=["kruskal1952"],
        examples=[examples.show_tests],
    )
