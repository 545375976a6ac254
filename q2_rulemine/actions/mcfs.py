"""Ranking features by Monte Carlo feature selection."""

import biom
import pandas as pd
from q2_sample_classifier import Importance
from q2_types.feature_data import FeatureData
from qiime2 import Metadata, MetadataColumn

from q2_patterns.artifacts.network import MCFSNetwork
from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question, open_study
from q2_rulemine.actions.arguments import RULE_ARGUMENTS
from q2_rulemine.algorithms.settings import PERMUTATIONS, MCFSSettings
from q2_rulemine.analyses.ranking import RankedNetwork, rank_study
from q2_rulemine.examples import rules as examples
from q2_rulemine.reports.mcfs import ranking_finding
from q2_rulemine.reports.wording import gap_finding

IMPORTANCE = Argument(
    FeatureData[Importance],
    "Every feature's relative importance, its p-value corrected for all features, and the share "
    "of samples that hold it.",
)
NETWORK = Argument(
    MCFSNetwork,
    "The strongest links from a tree's split to the splits below it, with the full ranking and "
    "the record of the run.",
)


@single_blas_thread
def mcfs(
    table: biom.Table,
    metadata: MetadataColumn,
    subjects: MetadataColumn = None,
    normalization: str = "relative",
    permutations: int = PERMUTATIONS,
    subset_size: int = None,
    draws: int = MCFSSettings.draws,
    splits: int = MCFSSettings.splits,
    balance: str = MCFSSettings.balance,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
) -> (pd.DataFrame, RankedNetwork):  # type: ignore[syntax]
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
    study = open_study(Dataset.of(table, table_kind), question, normalization)
    settings = MCFSSettings(subset_size, draws, splits, balance)
    network = rank_study(study, normalization, settings, permutations, random_state, n_jobs)
    return network.importance, network


def plot_mcfs(output_dir: str, network: RankedNetwork, taxonomy: pd.Series = None) -> None:
    findings = ranking_finding(network, taxonomy), gap_finding(network.ranking.index, taxonomy)
    write_report(
        output_dir,
        f"Features ranked for {network.record.column}",
        *findings,
        plugin="rulemine",
        taxonomy=taxonomy,
    )


def register(registry: Registry) -> None:
    registry.method(
        mcfs,
        name="Rank features by Monte Carlo feature selection",
        description=(
            "Grows thousands of C4.5 trees on random subsets of the features and samples, and "
            "credits each feature for its splits in trees that predict well. A p-value compares "
            "a feature with the best feature under shuffled labels, so it needs no correction."
        ),
        arguments=RULE_ARGUMENTS,
        outputs={"importance": IMPORTANCE, "network": NETWORK},
        citations=["draminski2008", "draminski2018"],
        examples=[examples.rank_by_group],
    )
    registry.visualizer(
        plot_mcfs,
        name="Show a ranking by Monte Carlo feature selection",
        description="The ranked features with their direction and prevalence, and their network.",
        arguments={"network": NETWORK},
        citations=["draminski2008"],
        examples=[examples.show_ranking],
    )
