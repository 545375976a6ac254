"""Ranking features by Monte Carlo feature selection."""

from typing import Any

import biom
import numpy as np
import pandas as pd
from q2_sample_classifier import Importance
from q2_types.feature_data import FeatureData
from qiime2 import MetadataColumn
from scipy import sparse

from q2_patterns.artifacts.network import MCFSNetwork
from q2_patterns.plugin.examples import example_study, example_taxonomy, run_example, show_example
from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.work import parallel_map, single_blas_thread
from q2_patterns.stats.significance import SIGNIFICANT
from q2_patterns.study import LeftOut, Study, open_study
from q2_patterns.study.normalization import varying
from q2_rulemine.actions.rule_inputs import ARGUMENTS, training_of
from q2_rulemine.algorithms.class_profiles import highest_class, prevalence
from q2_rulemine.algorithms.rule_settings import MCFSSettings
from q2_rulemine.algorithms.training import Training
from q2_rulemine.artifacts.mcfs import RankedNetwork
from q2_rulemine.reports.mcfs import mcfs_page

KEPT_EDGES = 100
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
    permutations: int = 20,
    subset_size: int = None,
    draws: int = MCFSSettings.draws,
    splits: int = MCFSSettings.splits,
    balance: str = MCFSSettings.balance,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
) -> (pd.DataFrame, RankedNetwork):  # type: ignore[syntax]
    from q2_rulemine.algorithms.mcfs import label_shuffles, largest_by_chance

    study = open_study(
        table, metadata, subjects, normalization=normalization, missing_samples=missing_samples
    )
    study.require_folds(2)
    training = training_of(study, normalization)
    settings = MCFSSettings(subset_size, draws, splits, balance)
    maxima = parallel_map(
        lambda shuffled: largest_by_chance(training, shuffled, settings, random_state),
        label_shuffles(training, permutations, random_state).labels,
        n_jobs,
        "Shuffled labels",
    )
    network = rank(study, training, settings, np.array(maxima), permutations, random_state, n_jobs)
    return network.importance, network


def rank(
    study: Study,
    training: Training,
    settings: MCFSSettings,
    null_maxima: np.ndarray,
    permutations: int,
    random_state: int,
    n_jobs: int,
) -> RankedNetwork:
    """Ranks with the true labels, and judges that by each shuffle's top importance and edge."""
    from q2_rulemine.algorithms.mcfs import label_shuffles, rank_features

    ranking = rank_features(training, settings, random_state, n_jobs)
    shuffles = label_shuffles(training, permutations, random_state)
    p_values = shuffles.p_value(ranking.importance, null_maxima[:, 0])
    features = _feature_table(study, training, ranking.importance, p_values)
    edges = _heaviest_edges(ranking.edges, study.feature_ids)
    edges["p_value"] = shuffles.p_value(edges["weight"].to_numpy(), null_maxima[:, 1])
    constant = study.feature_ids[~varying(training.values)]
    record = study.record.noting(
        {
            "normalisation": training.normalizer.name,
            "trees": f"{ranking.n_trees:,}, on {counted(ranking.subset_size, 'feature')} each",
            "class balancing": settings.balance,
            "p-values": shuffles.description,
            "seed": random_state,
        },
        left_out=[LeftOut("feature", "with one value in every sample", tuple(constant))],
    )
    return RankedNetwork(
        title="Features that trees use together",
        nodes=features[features.index.isin([*edges["source"], *edges["target"]])],
        edges=edges,
        directed=True,
        record=record,
        weight_meaning="The target's gain ratio in splits below the source, summed over trees.",
        color_by="higher_in",
        size_by="importance",
        summary=_summary(edges),
        ranking=features,
        null_maxima=np.sort(null_maxima[:, 0]),
    )


def _feature_table(
    study: Study, training: Training, importance: np.ndarray, p_values: np.ndarray
) -> pd.DataFrame:
    higher_in = np.array(study.classes.names, dtype=object)[highest_class(training)]
    columns = {
        "importance": importance,
        "p_value": p_values,
        "prevalence": prevalence(training),
        "higher_in": np.where(varying(training.values), higher_in, ""),
    }
    table = pd.DataFrame(columns, index=study.feature_ids)
    table = table.reindex([*study.feature_ids, *study.zero_feature_ids]).rename_axis("id")
    table = table.fillna({"importance": 0, "p_value": 1, "prevalence": 0, "higher_in": ""})
    return table.sort_values("importance", ascending=False, kind="stable")


def _heaviest_edges(edges: sparse.coo_matrix, feature_ids: np.ndarray) -> pd.DataFrame:
    kept = np.argsort(-edges.data, kind="stable")[:KEPT_EDGES]
    ends = {"source": feature_ids[edges.row[kept]], "target": feature_ids[edges.col[kept]]}
    return pd.DataFrame(ends | {"weight": edges.data[kept]})


def _summary(edges: pd.DataFrame) -> str:
    if edges.empty:
        return "No tree split on more than one feature, so no features are linked."
    return (
        "An arrow leads from a feature to one that trees split on below it. Shuffled labels "
        f"rarely match {(edges['p_value'] <= SIGNIFICANT).sum()} of the "
        f"{counted(len(edges), 'heaviest link')} (p ≤ {SIGNIFICANT}). Most links change with the "
        "seed, so read them as leads; they are not correlations."
    )


def plot_mcfs(output_dir: str, network: RankedNetwork, taxonomy: pd.Series = None) -> None:
    write_page(output_dir, "Ranked features", mcfs_page(network, taxonomy))


def rank_example(use: Any, study: dict[str, Any]) -> Any:
    return run_example(use, "rulemine", "mcfs", "importance network", **study, draws=10)


def rank_by_group(use: Any) -> None:
    importance, network = rank_example(use, example_study(use))
    importance.assert_output_type("FeatureData[Importance]")
    importance.assert_has_line_matching("importance.tsv", r"F0[1-8]\t.*\t0\.047")
    network.assert_output_type("MCFSNetwork")


def show_ranking(use: Any) -> None:
    _, network = rank_example(use, example_study(use))
    page = show_example(
        use,
        "rulemine",
        "plot_mcfs",
        network=network,
        taxonomy=example_taxonomy(use),
    )
    page.assert_has_line_matching("index.html", ".*stand out")


def register(registry: Registry) -> None:
    registry.method(
        mcfs,
        name="Rank features by Monte Carlo feature selection",
        description=(
            "Grows thousands of C4.5 trees on random subsets of the features and samples, and "
            "credits each feature for its splits in trees that predict well. A p-value compares "
            "a feature with the best feature under shuffled labels, so it needs no correction."
        ),
        arguments=ARGUMENTS,
        outputs={"importance": IMPORTANCE, "network": NETWORK},
        citations=["draminski2008", "draminski2018"],
        examples=[rank_by_group],
    )
    registry.visualizer(
        plot_mcfs,
        name="Show a ranking by Monte Carlo feature selection",
        description="The ranked features with their direction and prevalence, and their network.",
        arguments={"network": NETWORK},
        citations=["draminski2008"],
        examples=[show_ranking],
    )
