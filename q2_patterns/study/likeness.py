"""How much more alike two samples are than samples usually are, for the search for subjects."""

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import sample_totals
from q2_patterns.design.codes import crossed, members
from q2_patterns.design.design import Design
from q2_patterns.inference.feature_tests import mid_ranks
from q2_patterns.runtime.work import blocks, progress, seeded

FEWEST_PEERS = 12
FEWEST_FEATURES, MOST_FEATURES = 40, 3000
# So many samples give each sample's usual likeness, and show whether twins are common.
PROBES = 400
PAIRS_AT_ONCE = 4_000_000


def probes_among(rows: np.ndarray) -> np.ndarray:
    return rows if rows.size <= PROBES else np.sort(seeded(0, "probes").permutation(rows)[:PROBES])


def centered_ranks(table: sparse.csr_matrix) -> np.ndarray | None:
    """Of the commonest features' proportions; None if the table is too small to show subjects."""
    found = table.getnnz(axis=0)
    telling = np.flatnonzero(found > 1)
    if table.shape[0] < FEWEST_PEERS or telling.size < FEWEST_FEATURES:
        return None
    telling = np.sort(telling[np.argsort(-found[telling], kind="stable")[:MOST_FEATURES]])
    proportions = sparse.diags(1 / sample_totals(abs(table))) @ table[:, telling]
    ranks = mid_ranks(proportions).astype(np.float32).toarray()
    ranks -= ranks.mean(axis=0)
    return ranks


def as_profiles(values: np.ndarray) -> np.ndarray:
    """Rows whose products are the correlations of the rows of `values`."""
    profiles = values - values.mean(axis=1, keepdims=True)
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True) + 1e-12
    return profiles


def without_gradients(profiles: np.ndarray) -> np.ndarray:
    """With the strong axes, such as age or community type, shrunk to the size of an average one."""
    probes = profiles[probes_among(np.arange(len(profiles)))]
    sizes, axes = np.linalg.eigh(probes @ probes.T)
    usual = sizes.sum() / min(probes.shape)
    strong = sizes > usual
    loadings = probes.T @ (axes[:, strong] / np.sqrt(sizes[strong]))
    return as_profiles(
        profiles - (profiles @ loadings * (1 - np.sqrt(usual / sizes[strong]))) @ loadings.T
    )


class Likeness:
    """Each sample's peers are first all the samples, and then those of its class and batch."""

    def __init__(self, profiles: np.ndarray, design: Design | None = None) -> None:
        self._profiles, self.size = profiles, len(profiles)
        self._centers, self._spreads, self._tails = np.zeros((3, 2, self.size), dtype=np.float32)
        self._learn(slice(None), np.arange(self.size))
        for peers in members(crossed(design.confounders.cells, design.groups)) if design else []:
            if FEWEST_PEERS <= peers.size < self.size:
                self._learn(slice(1, None), peers)

    def _between(self, rows: np.ndarray | slice, others: np.ndarray | slice) -> np.ndarray:
        return np.arctanh((self._profiles[rows] @ self._profiles[others].T).clip(-0.999, 0.999))

    def _learn(self, views: slice, peers: np.ndarray) -> None:
        values = self._between(peers, probes_among(peers))
        centers, tenths = np.quantile(values, [0.5, 0.9], axis=1)
        self._centers[views, peers] = centers
        self._spreads[views, peers] = 1.4826 * np.median(np.abs(values.T - centers), axis=0) + 1e-6
        self._tails[views, peers] = (tenths - centers) / 1.28

    def heights(self, rows: np.ndarray) -> list[np.ndarray]:
        """How far each sample (columns) lies above the usual peer of `rows`, as both see it.

        The first is in robust SDs. The second is lower where the closest tenth of the peers are
        close too, as they are for mere look-alikes.
        """
        values = self._between(rows, slice(None))
        values[np.arange(rows.size), rows] = -np.inf

        def above(centers: np.ndarray, spreads: np.ndarray) -> np.ndarray:
            own = (values - centers[rows, None]) / spreads[rows, None]
            return np.minimum(own, (values - centers) / spreads)

        plain = np.minimum(*map(above, self._centers, self._spreads))
        return [plain, above(self._centers[0], np.maximum(self._tails[0], self._spreads[0]))]

    def scores(self) -> np.ndarray:
        """Of every pair, in SciPy's condensed order: the mean of what its two ends make of it."""
        scores = []
        for rows in progress(blocks(self.size, PAIRS_AT_ONCE // self.size)):
            later = slice(rows.start, None)
            values = self._between(rows, later)
            ends = (self._centers[:, rows, None], self._spreads[:, rows, None])
            ends_later = (self._centers[:, None, later], self._spreads[:, None, later])
            both = np.add(*(((values - at) / by).min(axis=0) for at, by in (ends, ends_later)))
            scores.append(both[np.triu_indices(len(values), 1, values.shape[1])] / 2)
        return np.concatenate(scores)
