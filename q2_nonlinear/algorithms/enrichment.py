"""Over-representation of a set of metabolites in pathways."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.stats import hypergeom

from q2_patterns.design.significance import benjamini_hochberg


@dataclass(frozen=True)
class OverRepresentation:
    """An entry for each pathway of a `Library`, with a hit or without."""

    hits: np.ndarray
    expected: np.ndarray
    p_values: np.ndarray
    q_values: np.ndarray


class Library:
    """The pathways that have a metabolite in the universe, cut down to it."""

    def __init__(self, pathways: Mapping[str, Set[str]], universe: Set[str]) -> None:
        self._place = {name: place for place, name in enumerate(sorted(universe))}
        self.members = {k: inside for k, names in pathways.items() if (inside := names & universe)}
        self._matrix = self._as_rows(list(self.members.values()))
        self.sizes = self._matrix.getnnz(axis=1)

    def _as_rows(self, sets: Sequence[Set[str]]) -> sparse.csr_matrix:
        rows = [[self._place[name] for name in names if name in self._place] for names in sets]
        starts = np.cumsum([0, *map(len, rows)])
        entries = np.ones(starts[-1], np.int64), [place for row in rows for place in row], starts
        return sparse.csr_matrix(entries, shape=(len(rows), len(self._place)))

    def _upper_tails(self, hits: np.ndarray, query_size: int) -> np.ndarray:
        """The hypergeometric chance of at least `hits`, whose last axis is the pathway."""
        sizes, size_of_pathway = np.unique(self.sizes, return_inverse=True)
        counts = np.arange(min(sizes[-1], query_size), -1, -1)
        chances = np.exp(hypergeom.logpmf(counts, len(self._place), sizes[:, None], query_size))
        tails = chances.cumsum(axis=1)[:, ::-1]
        return (tails / tails[:, :1])[size_of_pathway, hits]

    def test(self, query: Set[str]) -> OverRepresentation:
        inside = self._as_rows([query])
        hits = (inside @ self._matrix.T).toarray()[0]
        p_values = self._upper_tails(hits, inside.nnz)
        expected = self.sizes * inside.nnz / len(self._place)
        return OverRepresentation(hits, expected, p_values, benjamini_hochberg(p_values))

    def best_of_random_genera(
        self, repertoires: Sequence[Set[str]], n_genera: int, draws: int, rng: np.random.Generator
    ) -> np.ndarray:
        """The smallest p-value of any pathway, for the pooled metabolites of each random draw."""
        chosen = np.array([rng.permutation(len(repertoires)) < n_genera for _ in range(draws)])
        queries = sparse.csr_matrix(chosen) @ self._as_rows(repertoires) > 0
        sizes, best = queries.getnnz(axis=1), np.ones(draws)
        for size in np.unique(sizes):
            hits = (queries[sizes == size] @ self._matrix.T).toarray()
            best[sizes == size] = self._upper_tails(hits, size).min(axis=1)
        return best
