"""The taxa above the features, and which of them names each signal."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.lineage import RANKS
from q2_patterns.data.taxonomy import lineages, named_ranks

# From the lowest.
TESTED_RANKS = ("genus", "family", "order", "class", "phylum")


@dataclass(frozen=True)
class Hierarchy:
    """Its *taxa* are the features, and then the higher taxa."""

    n_features: int
    # By id: `lineage`, and `rank` for a higher taxon, whose id is its lineage.
    taxa: pd.DataFrame
    members: sparse.csr_matrix  # Features x higher taxa.

    @classmethod
    def of(cls, feature_ids: np.ndarray, taxonomy: pd.Series | None, summed: bool) -> "Hierarchy":
        """Ids that are lineages serve as a taxonomy. Unless `summed`, there is no higher taxon."""
        texts = lineages(feature_ids, taxonomy)
        ranks = {text: named_ranks(text) for text in texts.unique()}
        features = pd.DataFrame(
            {"lineage": texts.where(texts.map(ranks).map(bool), ""), "rank": ""}
        )
        higher = _higher_taxa([ranks[text] for text in texts]) if summed else {}
        rows = [row for own in higher.values() for row in own]
        columns = np.repeat(np.arange(len(higher)), [len(own) for own in higher.values()])
        members = sparse.csr_matrix(
            (np.ones(len(rows)), (rows, columns)), (len(texts), len(higher))
        )
        above = pd.DataFrame(list(higher), columns=["lineage", "rank"], dtype=object)
        # In a table of taxa, a lineage may also be the id of what could be named no further.
        ids = above["lineage"].where(
            ~above["lineage"].isin(texts.index), above["lineage"] + "; all"
        )
        taxa = pd.concat([features, above.set_axis(ids)]).rename_axis("id")
        return cls(len(texts), taxa, members)

    def with_sums(self, values: sparse.csr_matrix) -> sparse.csr_matrix:
        """From samples x features to samples x taxa."""
        if not self.members.nnz:
            return values
        return sparse.hstack([values, values @ self.members], "csr").sorted_indices()

    def signals(
        self, statistics: np.ndarray, found: np.ndarray, directions: np.ndarray
    ) -> np.ndarray:
        """Marks the highest taxon of each signal whose statistic beats all those inside it."""
        inner, outer = self._nested()
        best_inside = np.zeros(statistics.size)
        np.maximum.at(best_inside, outer, statistics[inner])
        leads = found & (statistics > best_inside * (1 + 1e-9))
        covered = inner[leads[outer] & (directions[inner] == directions[outer])]
        return leads & ~np.isin(np.arange(leads.size), covered)

    def _nested(self) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of a taxon and one that holds it."""
        sizes, features = self.members.getnnz(axis=0), self.members.tocoo()
        shared = (self.members.T @ self.members).tocoo()
        is_inside = (shared.data == sizes[shared.row]) & (shared.row != shared.col)
        inner = np.r_[features.row, self.n_features + shared.row[is_inside]]
        return inner, self.n_features + np.r_[features.col, shared.col[is_inside]]


def _higher_taxa(ranks: list[dict[str, str]]) -> dict[tuple[str, str], tuple[int, ...]]:
    """The features of each lineage and rank, unless a lower taxon has the very same."""
    distinct: dict[tuple[int, ...], tuple[str, str]] = {}
    for rank in TESTED_RANKS:
        above, members = RANKS[: RANKS.index(rank) + 1], {}  # type: ignore[var-annotated]
        for row, names in enumerate(ranks):
            if rank in names:
                lineage = "; ".join(f"{r[0]}__{names[r]}" for r in above if r in names)
                members.setdefault(lineage, []).append(row)
        for lineage, rows in sorted(members.items()):
            if 1 < len(rows) < len(ranks):
                distinct.setdefault(tuple(rows), (lineage, rank))
    return {taxon: rows for rows, taxon in distinct.items()}
