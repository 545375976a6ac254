"""Ranks features by Monte Carlo feature selection, and judges the ranking by shuffles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.normalization import varying
from q2_patterns.design.design import Design
from q2_patterns.design.shuffles import Shuffles
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.inference.feature_tests import higher_in
from q2_patterns.results.network import Network
from q2_patterns.runtime.messages import counted, naming_samples, some_of
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.runtime.work import parallel_map, seeded
from q2_patterns.study import LeftOut, Study
from q2_rulemine.algorithms.settings import MCFSSettings
from q2_rulemine.algorithms.sorted_table import FoldSource, SortedTable

KEPT_EDGES = 100


@stored
@dataclass(frozen=True)
class RankedNetwork(Network):
    # Every feature by id, best first: importance, p_value, prevalence, higher_in, mean_abundance
    # and, if there are confounders, unadjusted_importance.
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

    @property
    def standing_out(self) -> pd.DataFrame:
        return self.ranking[self.ranking["p_value"] <= SIGNIFICANT]


@dataclass(frozen=True)
class RankingParameters:
    normalization: str
    trees: str  # In words, as are the shuffles.
    shuffles: str
    random_state: int


def training_of(study: Study, normalization: str, source: FoldSource | None = None) -> SortedTable:
    """Give the `source` of any folds, so that they share the sorting."""
    with naming_samples(study.sample_ids):
        return (source or FoldSource(study.counts, study.design)).prepared(
            study.design, normalization
        )


def rank_study(
    study: Study,
    normalization: str,
    settings: MCFSSettings,
    permutations: int,
    seed: int,
    n_jobs: int = 1,
) -> RankedNetwork:
    study.fold_count(None, 2)  # Each tree needs a subject of every class to test on.
    training = training_of(study, normalization)
    shuffles = label_shuffles(study.design, permutations, seed)
    maxima = chance_maxima(training, shuffles.labels, settings, seed, n_jobs)
    return judged_ranking(study, training, settings, shuffles, maxima, seed, n_jobs)


def label_shuffles(design: Design, permutations: int, seed: int) -> Shuffles:
    """Of the rows that `SortedTable.evenly_sampled` keeps."""
    return design.take(design.even_rows).shuffles(permutations, seeded(seed, "shuffles"))


def chance_maxima(
    training: SortedTable,
    labellings: Sequence[np.ndarray] | np.ndarray,
    settings: MCFSSettings,
    seed: int,
    n_jobs: int,
) -> np.ndarray:
    """A row for each labelling: its highest importance and its heaviest edge."""
    from q2_rulemine.algorithms.mcfs import largest_by_chance

    even = training.evenly_sampled()

    def largest(labels: np.ndarray) -> tuple[float, float]:
        return largest_by_chance(even, labels, settings, seed)

    return np.reshape(parallel_map(largest, labellings, n_jobs, "Shuffled labels"), (-1, 2))


def judged_ranking(
    study: Study,
    training: SortedTable,
    settings: MCFSSettings,
    shuffles: Shuffles,
    maxima: np.ndarray,
    seed: int,
    n_jobs: int,
) -> RankedNetwork:
    """Ranks with the true labels, and judges that by the `chance_maxima` of the shuffles."""
    from q2_rulemine.algorithms.mcfs import rank_features, rough_ranking

    def p_values(observed: np.ndarray, null: np.ndarray) -> np.ndarray:
        # Labellings that tie with the true one in truth can fall short of it by the trees' noise.
        return np.maximum(shuffles.p_value(observed, null), study.design.least_p)

    even, varies = training.evenly_sampled(), varying(training.values)
    ranking = rank_features(even, settings, seed, n_jobs)
    columns = {
        "importance": ranking.importance,
        "p_value": p_values(ranking.importance, maxima[:, 0]),
        "prevalence": training.values.getnnz(axis=0) / study.design.size,
        "higher_in": np.where(varies, higher_in(training.values, study.design), ""),
        "mean_abundance": training.values.mean(axis=0).A1,
    }
    if unadjusted := even.design.ignoring_confounders(
        lambda plain: rough_ranking(even.under(plain), settings, seed, n_jobs)
    ):
        columns["unadjusted_importance"] = unadjusted.importance
    features = _with_absent_features(pd.DataFrame(columns, index=study.feature_ids), study)
    edges = _heaviest_edges(ranking.edges, study.feature_ids)
    edges["p_value"] = p_values(edges["weight"].to_numpy(), maxima[:, 1])
    trees = f"{ranking.n_trees:,} trees of {counted(ranking.subset_size, 'feature')} each"
    if ranking.n_ranked < study.feature_ids.size:
        trees += f", among the {ranking.n_ranked:,} features with the best single splits"
    record = study.record.noting(
        {
            "normalisation": training.normalizer.name,
            "trees": trees,
            "class balancing": settings.balance,
            "p-values": shuffles.description,
            "seed": seed,
        },
        parameters=RankingParameters(training.normalizer.name, trees, shuffles.description, seed),
        left_out=[
            LeftOut("feature", "with one value in every sample", tuple(study.feature_ids[~varies]))
        ],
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
        null_maxima=np.sort(maxima[:, 0]),
    )


def top_columns(study: Study, importance: pd.Series, limit: int | None) -> np.ndarray:
    """The study's columns of the most important features, best first and then by id."""
    ranked = importance[importance > 0].sort_index().sort_values(ascending=False, kind="stable")
    wanted = ranked.index[~ranked.index.isin(study.zero_feature_ids)][:limit]
    if lacking := study.lacking(wanted):
        raise ValueError(
            f"The table lacks {counted(len(lacking), 'top feature')} of `importance`. Give the "
            "table that was ranked, or rank this one with `qiime rulemine mcfs`. It lacks "
            f"{some_of(lacking)}."
        )
    return pd.Index(study.feature_ids).get_indexer(wanted)


def _with_absent_features(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    table = table.reindex([*study.feature_ids, *study.zero_feature_ids]).rename_axis("id")
    table = table.fillna({"p_value": 1, "higher_in": ""}).fillna(0)
    return table.sort_values("importance", ascending=False, kind="stable")


def _heaviest_edges(edges: sparse.coo_matrix, feature_ids: np.ndarray) -> pd.DataFrame:
    kept = np.argsort(-edges.data, kind="stable")[:KEPT_EDGES]
    ends = {"source": feature_ids[edges.row[kept]], "target": feature_ids[edges.col[kept]]}
    return pd.DataFrame(ends | {"weight": edges.data[kept]})


def _summary(edges: pd.DataFrame) -> str:
    if edges.empty:
        return "No tree split on more than one feature, so no features are linked."
    count = (edges["p_value"] <= SIGNIFICANT).sum()
    strong = counted(count, "link is", "links are") if count else "No link is"
    return (
        f"An arrow leads from a feature to one that trees split on below it. {strong} stronger "
        f"than chance (p ≤ {SIGNIFICANT}). Most links change with the seed, so read them as leads; "
        "they are not correlations."
    )
