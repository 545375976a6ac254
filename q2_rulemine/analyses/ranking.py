"""Ranks features by Monte Carlo feature selection, and judges the ranking by shuffles."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.results.network import Network
from q2_patterns.results.stored import require_columns, stored
from q2_patterns.runtime.messages import counted, naming_samples, some_of
from q2_patterns.stats.significance import SIGNIFICANT
from q2_patterns.study import LeftOut, Study
from q2_patterns.study.normalization import varying
from q2_rulemine.algorithms.class_profiles import highest_class, prevalence
from q2_rulemine.algorithms.rule_settings import MCFSSettings
from q2_rulemine.algorithms.training import Training, prepare

KEPT_EDGES = 100


@stored
@dataclass(frozen=True)
class RankedNetwork(Network):
    # Every feature by id, best first: importance, p_value, prevalence, higher_in.
    ranking: pd.DataFrame
    # The highest importance in each shuffle of the labels.
    null_maxima: np.ndarray

    def __post_init__(self) -> None:
        super().__post_init__()
        require_columns(
            self.ranking, "features", "importance", "p_value", "prevalence", "higher_in"
        )

    @property
    def importance(self) -> pd.DataFrame:
        """The ranking as `FeatureData[Importance]` holds it."""
        return self.ranking[["importance", "p_value", "prevalence"]]


def training_of(study: Study, normalization: str) -> Training:
    with naming_samples(study.sample_ids):
        return prepare(study.counts, study.classes.codes, study.subjects, normalization)


def top_columns(study: Study, importance: pd.Series, limit: int | None) -> np.ndarray:
    """The study's columns of the most important features, best first and then by id."""
    ranked = importance[importance > 0].sort_index().sort_values(ascending=False, kind="stable")
    wanted = ranked.index[~ranked.index.isin(study.zero_feature_ids)][:limit]
    if lacking := study.lacking(wanted):
        raise ValueError(
            f"The table lacks {counted(len(lacking), 'top feature')} of `importance`: "
            f"{some_of(lacking)}. Give the table that was ranked, or rank this one with "
            "`qiime rulemine mcfs`."
        )
    return pd.Index(study.feature_ids).get_indexer(wanted)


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
