"""The pairs of features that join two tables: those that are kept, and those that a page draws."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage

from q2_nonlinear.algorithms.pair_tests import correlate_pairs
from q2_nonlinear.algorithms.ranked_tables import RankedTables
from q2_nonlinear.analyses.known_links import KnownLinks
from q2_nonlinear.analyses.two_tables import OTHER_TABLE, TwoTables
from q2_patterns.design.significance import SIGNIFICANT, after_overall_test
from q2_patterns.results.network import Network
from q2_patterns.runtime.memory import dense
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record
from q2_patterns.study.joined import distinct_names

if TYPE_CHECKING:
    import networkx as nx

ENDS = ["feature", "other_feature"]
COLUMNS = (*ENDS, "r", "p_value", "q_value", "beyond_r", "beyond_q_value")
# As many rows as a page still sorts and searches at once, in a few megabytes.
MOST_KEPT = 20_000
# Kept whatever their q-values, to show what came closest.
FEWEST_KEPT = 100
# The rows and columns of a heatmap that a screen holds, and the points of a scatter plot.
MOST_DRAWN, MOST_POINTS = 20, 1000


@stored
@dataclass(frozen=True)
class PairMap:
    """The features of the clearest pairs, in the order of their clustering."""

    cells: pd.DataFrame  # Every pair of them, row by row, with the columns of `RelatedPairs.pairs`.
    sample_ids: np.ndarray
    # Samples x (the table's features, then the other's): as they were ranked, and as tested.
    values: np.ndarray
    adjusted_ranks: np.ndarray

    def __post_init__(self) -> None:
        require_columns(self.cells, "cells", *COLUMNS)
        shape = self.sample_ids.size, self.cells[ENDS].nunique().sum()
        if not self.values.shape == self.adjusted_ranks.shape == shape:
            raise ValueError("The heatmap's values do not fit its samples and features.")


@stored
@dataclass(frozen=True)
class RelatedPairs:
    record: Record
    # `COLUMNS`, and `known` if interactions were given. Those beyond the community come first, and
    # then the clearest of the rest.
    pairs: pd.DataFrame
    n_tested: int
    # With a small q-value, and with both. There may be more of either than were kept.
    n_found: int
    n_beyond: int
    map: PairMap
    # How many tested features of each table the interactions name, if any were given.
    n_matched: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        require_columns(self.pairs, "pairs", *COLUMNS)

    @property
    def found(self) -> pd.DataFrame:
        return self.pairs[self.pairs["q_value"] <= SIGNIFICANT]

    @property
    def beyond(self) -> pd.DataFrame:
        return self.pairs[self.pairs["beyond_q_value"] <= SIGNIFICANT]

    def network(self, pairs: pd.DataFrame, title: str) -> Network:
        """Of some of the pairs. An id that both tables hold is marked in the other's node."""
        features, others = (pairs[end].unique() for end in ENDS)
        node_of = dict(zip(others, distinct_names(others, set(features), OTHER_TABLE), strict=True))
        nodes = pd.DataFrame(
            {
                "feature": [*features, *others],
                "side": ["community"] * len(features) + [OTHER_TABLE] * len(others),
            },
            pd.Index([*features, *node_of.values()], name="id", dtype=object),
        )
        ends = {"source": pairs["feature"], "target": pairs["other_feature"].map(node_of)}
        edges = pd.DataFrame(ends | {"weight": pairs["r"]}).join(pairs.drop(columns=ENDS))
        return Network(
            title,
            nodes,
            edges.rename(columns={"known": "activity"}).reset_index(drop=True),
            directed=False,
            record=self.record,
            weight_meaning="the rank correlation",
            color_by="side",
            size_by=None,
            summary="",
        )

    def graph(self) -> "nx.Graph":
        return self.network(self.found, "Related pairs").graph()


def related_pairs(
    given: TwoTables,
    tables: RankedTables,
    known: KnownLinks | None,
    record: Record,
    are_related: bool,
    n_jobs: int | str,
) -> RelatedPairs:
    plain, beyond = correlate_pairs(tables, n_jobs)
    q_values = after_overall_test(plain.q_values, are_related)
    is_found = q_values <= SIGNIFICANT
    # A pair holds beyond the community only if it holds, and in the same direction.
    beyond_q_values = np.where(plain.r * beyond.r > 0, np.maximum(beyond.q_values, q_values), 1)
    is_beyond = beyond_q_values <= SIGNIFICANT
    ids = given.study.feature_ids[tables.x_features], given.other.ids[tables.y_features]

    def rows_of(rows: np.ndarray, columns: np.ndarray) -> pd.DataFrame:
        figures = plain.r, plain.p_values, q_values, beyond.r, beyond_q_values
        parts = ids[0][rows], ids[1][columns], *(values[rows, columns] for values in figures)
        table = pd.DataFrame(dict(zip(COLUMNS, parts, strict=True)))
        if known is not None:
            activities = known.activities.to_dict()
            table["known"] = [activities.get(pair, "") for pair in zip(*parts[:2], strict=True)]
        return table

    # Those beyond the community come first, then the other findings, each the strongest first.
    strengths = np.abs(np.where(is_beyond, beyond.r, plain.r)).round(10)
    merit = (strengths + 2 * is_found + 2 * is_beyond).ravel()
    count = min(np.clip(is_found.sum(), FEWEST_KEPT, MOST_KEPT), merit.size)
    candidates = np.flatnonzero(merit >= np.partition(merit, -count)[-count])
    kept = candidates[np.argsort(-merit[candidates], kind="stable")[:count]]
    rows, columns = np.unravel_index(kept, is_found.shape)

    n_drawn = is_found.sum() or MOST_DRAWN // 2
    drawn = _clustered(plain.r, *_first_that_fit(rows[:n_drawn], columns[:n_drawn]))
    cells = rows_of(np.repeat(drawn[0], drawn[1].size), np.tile(drawn[1], drawn[0].size))
    return RelatedPairs(
        record,
        rows_of(rows, columns),
        merit.size,
        int(is_found.sum()),
        int(is_beyond.sum()),
        _pair_map(given, tables, cells, *drawn),
        () if known is None else (known.n_features, known.n_other_features),
    )


def _first_that_fit(rows: np.ndarray, columns: np.ndarray) -> list[np.ndarray]:
    """The two ends of the pairs in turn, passing over any that would overfill the heatmap."""
    drawn_rows, drawn_columns = set[int](), set[int]()
    for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
        if max(len(drawn_rows | {row}), len(drawn_columns | {column})) <= MOST_DRAWN:
            drawn_rows.add(row)
            drawn_columns.add(column)
    return [np.array(sorted(drawn)) for drawn in (drawn_rows, drawn_columns)]


def _clustered(r: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> list[np.ndarray]:
    def in_order(places: np.ndarray, profiles: np.ndarray) -> np.ndarray:
        if places.size < 3:
            return places
        return places[leaves_list(linkage(profiles.round(10), "average", optimal_ordering=True))]

    drawn = r[np.ix_(rows, columns)]
    return [in_order(rows, drawn), in_order(columns, drawn.T)]


def _pair_map(
    given: TwoTables,
    tables: RankedTables,
    cells: pd.DataFrame,
    rows: np.ndarray,
    columns: np.ndarray,
) -> PairMap:
    own = dense(given.values[:, tables.x_features[rows]])
    values = np.hstack([own, given.other.values[:, tables.y_features[columns]]])
    ranks = tables.frame.unshrink(np.hstack([tables.x[:, rows], tables.y[:, columns]]))
    ranks[np.isnan(values)] = np.nan
    ranks /= np.nanstd(ranks, axis=0)
    samples = drawn_samples(len(values))
    return PairMap(cells, given.study.sample_ids[samples], values[samples], ranks[samples])


def drawn_samples(count: int) -> np.ndarray:
    """All the rows, or `MOST_POINTS` at even steps."""
    return np.linspace(0, count - 1, min(count, MOST_POINTS)).round().astype(int)
