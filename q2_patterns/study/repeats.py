"""Finds samples that are not independent: copies, and subjects that the user did not name."""

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components

from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.work import blocks, progress, seeded
from q2_patterns.stats.codes import crossed, first_rows, members
from q2_patterns.stats.design import Design
from q2_patterns.stats.feature_tests import mid_ranks
from q2_patterns.study.normalization import sample_totals

# Simpler samples can be equal by chance.
FEWEST_VALUES_OF_A_COPY = 8
# A twin lies so many robust SDs above a sample's usual peer; a sharp one stands out from the
# closest tenth of the peers too, as mere look-alikes do not.
TWIN, SHARP_TWIN = 5.0, 4.0
# With one sample a person, up to 40% of samples have a twin, and up to 28% a sharp one.
SHARE_WITH_TWINS, SHARE_WITH_SHARP_TWINS = 0.5, 0.33
# Samples this alike on average are one subject. It is low, since joining two subjects only costs
# power, while splitting one gives false findings.
ONE_SUBJECT = 2.0
# A larger part of a class is a kind of sample, such as a body site, and not a subject.
LARGEST_SHARE_OF_A_CLASS = 1 / 3
FEWEST_PEERS = 12
FEWEST_FEATURES, MOST_FEATURES = 40, 3000
# So many samples give each sample's usual likeness, and show whether twins are common.
PROBES = 400
PAIRS_AT_ONCE = 4_000_000


def copies(table: sparse.csr_matrix) -> np.ndarray:
    """A code for each sample, shared by those with the same proportions."""
    digests = []
    for row in range(table.shape[0]):
        entries = slice(table.indptr[row], table.indptr[row + 1])
        values = table.data[entries]
        if np.unique(values).size < FEWEST_VALUES_OF_A_COPY:
            digests.append(str(row))
        else:
            shares = (values / np.abs(values).sum()).astype(np.float32)
            digests.append(fingerprint(table.indices[entries], shares))
    return crossed(np.array(digests))


def joined(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Codes under which samples are together if either grouping has them together."""
    leaders = np.concatenate([first_rows(codes)[codes] for codes in (one, other)])
    links = np.ones(leaders.size), (np.tile(np.arange(one.size), 2), leaders)
    graph = sparse.csr_matrix(links, (one.size, one.size))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def repeated_subjects(table: sparse.csr_matrix, design: Design) -> np.ndarray | None:
    """Subject codes, if many samples have a near twin and twins share their label; else None.

    A person keeps their own mix of features, the rare ones above all, from sample to sample.
    """
    profiles = _profiles(table)
    if profiles is None:
        return None
    likeness, probes = _Likeness(profiles, design), _some(np.arange(design.size))
    twins, sharp = likeness.twins(probes)
    if sharp.any(axis=1).mean() > SHARE_WITH_SHARP_TWINS:
        twins = sharp
    elif twins.any(axis=1).mean() <= SHARE_WITH_TWINS:
        return None
    if design.outcome is None:
        return _grouped(likeness, design.groups)
    places, others = np.nonzero(twins)
    shuffles = design.shuffles(199, seeded(0, "repeats"))
    shared = [
        np.sum(row[probes[places]] == row[others]) for row in (design.labels, *shuffles.labels)
    ]
    if shuffles.p_value(float(shared[0]), np.array(shared[1:])) > 0.01:
        return None
    kinds = 0 * design.subjects if design.numeric else design.groups
    return crossed(_grouped(likeness, kinds), design.labels)


def _some(rows: np.ndarray) -> np.ndarray:
    return rows if rows.size <= PROBES else np.sort(seeded(0, "probes").permutation(rows)[:PROBES])


def _profiles(table: sparse.csr_matrix) -> np.ndarray | None:
    """Rows whose products are the correlations of the samples' standardised ranks."""
    found = table.getnnz(axis=0)
    telling = np.flatnonzero(found > 1)
    if table.shape[0] < FEWEST_PEERS or telling.size < FEWEST_FEATURES:
        return None
    telling = np.sort(telling[np.argsort(-found[telling], kind="stable")[:MOST_FEATURES]])
    proportions = sparse.diags(1 / sample_totals(abs(table))) @ table[:, telling]
    profiles = mid_ranks(proportions).astype(np.float32).toarray()
    profiles -= profiles.mean(axis=0)
    profiles /= profiles.std(axis=0) + 1e-6
    profiles -= profiles.mean(axis=1, keepdims=True)
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True) + 1e-12
    return profiles


class _Likeness:
    """Each sample's peers are first all the samples, and then those of its class and batch."""

    def __init__(self, profiles: np.ndarray, design: Design) -> None:
        self._profiles, self.size = profiles, design.size
        self._centers, self._spreads, self._tails = np.zeros((3, 2, self.size), dtype=np.float32)
        self._learn(slice(None), np.arange(self.size))
        for peers in members(crossed(design.confounders.cells, design.groups)):
            if FEWEST_PEERS <= peers.size < self.size:
                self._learn(slice(1, None), peers)

    def _between(self, rows: np.ndarray | slice, others: np.ndarray | slice) -> np.ndarray:
        return np.arctanh((self._profiles[rows] @ self._profiles[others].T).clip(-0.999, 0.999))

    def _learn(self, views: slice, peers: np.ndarray) -> None:
        values = self._between(peers, _some(peers))
        centers, tenths = np.quantile(values, [0.5, 0.9], axis=1)
        self._centers[views, peers] = centers
        self._spreads[views, peers] = 1.4826 * np.median(np.abs(values.T - centers), axis=0) + 1e-6
        self._tails[views, peers] = (tenths - centers) / 1.28

    def twins(self, rows: np.ndarray) -> list[np.ndarray]:
        """Which samples (columns) are twins of `rows`, and which are sharp ones, as both see it."""
        values = self._between(rows, slice(None))
        values[np.arange(rows.size), rows] = -np.inf
        plain = (self._centers + TWIN * self._spreads).max(axis=0)
        sharp = self._centers[0] + SHARP_TWIN * np.maximum(self._tails[0], self._spreads[0])
        return [(values > bars) & (values > bars[rows, None]) for bars in (plain, sharp)]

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


def _grouped(likeness: _Likeness, classes: np.ndarray) -> np.ndarray:
    """Clusters by average linkage, and cuts again those that are too large for a subject."""
    require_memory(
        14 * likeness.size**2,
        "Grouping the samples, many of which seem to share a subject,",
        "Give `subjects`, or set `independent_samples` if no two samples share one.",
    )
    ceiling, cut = 1000.0, ONE_SUBJECT
    tree = linkage(ceiling - likeness.scores().clip(-50, 50).astype(np.float64), "average")
    largest = np.maximum(LARGEST_SHARE_OF_A_CLASS * np.bincount(classes), 2)[classes]
    groups, too_large = 0 * classes, np.ones(classes.size, dtype=bool)
    while too_large.any():
        groups = crossed(groups, too_large * fcluster(tree, ceiling - cut, "distance"))
        within = crossed(groups, classes)
        too_large, cut = np.bincount(within)[within] > largest, cut * 1.2
    return groups
