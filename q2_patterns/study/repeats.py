"""Finds samples that are not independent: copies, and subjects that the user did not name."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.work import blocks, progress, seeded
from q2_patterns.stats.codes import crossed, first_rows, members
from q2_patterns.stats.design import Design

# Simpler samples can be equal by chance.
FEWEST_VALUES_OF_A_COPY = 8
# Two samples are linked if each finds the other so many robust SDs more alike than its usual peer.
LINKED = 5.0
SHARE_LINKED, SHARE_LINKED_WITHOUT_LABELS = 0.1, 0.3
# A larger part of a class is a kind of sample, such as a body site, and not a subject.
LARGEST_SHARE_OF_A_CLASS = 1 / 3
FEWEST_PEERS = 12
FEWEST_FEATURES, MOST_FEATURES = 40, 3000
# So many samples give each sample's usual likeness, and a first look at whether any are linked.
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


def joined(*groupings: np.ndarray) -> np.ndarray:
    """Codes under which samples are together if any of `groupings` has them together."""
    leaders = np.concatenate([first_rows(codes)[codes] for codes in groupings])
    size = groupings[0].size
    return _components(np.tile(np.arange(size), len(groupings)), leaders, size)


def repeated_subjects(table: sparse.csr_matrix, design: Design) -> np.ndarray | None:
    """Subject codes, if many samples have a near twin and twins share their label; else None.

    A person keeps most of their rare features from one sample to the next.
    """
    profiles = _presence_profiles(table)
    if profiles is None:
        return None
    likeness, size = _Likeness(profiles, design), design.size
    needed = SHARE_LINKED_WITHOUT_LABELS if design.outcome is None else SHARE_LINKED
    probes = _some(np.arange(size))
    links = likeness.links(probes)
    if np.unique(links[0]).size <= needed * probes.size:
        return None
    one, other, strength = links if probes.size == size else likeness.links(np.arange(size))
    kinds = np.zeros(size, dtype=np.int64) if design.numeric else design.groups
    clear = _within_small_groups(one, other, strength, kinds)
    one, other = one[clear], other[clear]
    if np.unique(one).size <= needed * size:
        return None
    if design.outcome is None:
        return _components(one, other, size)
    shared = design.labels[one] == design.labels[other]
    shuffles = design.shuffles(199, seeded(0, "repeats"))
    null = np.array([np.count_nonzero(row[one] == row[other]) for row in shuffles.labels])
    if shuffles.p_value(float(shared.sum()), null) > 0.01:
        return None
    return _components(one[shared], other[shared], size)


def _some(rows: np.ndarray) -> np.ndarray:
    return rows if rows.size <= PROBES else np.sort(seeded(0, "probes").permutation(rows)[:PROBES])


def _presence_profiles(table: sparse.csr_matrix) -> np.ndarray | None:
    """Rows whose products are the correlations of the samples' standardised presences."""
    size, found = table.shape[0], table.getnnz(axis=0)
    telling = np.flatnonzero((found > 1) & (found < size))
    if size < FEWEST_PEERS or telling.size < FEWEST_FEATURES:
        return None
    telling = np.sort(telling[np.argsort(-found[telling], kind="stable")[:MOST_FEATURES]])
    profiles = (table[:, telling] != 0).astype(np.float32).toarray()
    shares = (found[telling] / size).astype(np.float32)
    profiles -= shares
    profiles /= np.sqrt(shares * (1 - shares))
    profiles -= profiles.mean(axis=1, keepdims=True)
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True) + 1e-12
    return profiles


class _Likeness:
    """Each sample is judged against all samples, and against those of its class and batch."""

    def __init__(self, profiles: np.ndarray, design: Design) -> None:
        self._profiles, size = profiles, design.size
        self._centers, self._scales = np.zeros((2, 2, size), dtype=np.float32)
        everyone = np.arange(size)
        self._learn(slice(None), everyone)
        for peers in members(crossed(design.confounders.cells, design.groups)):
            if FEWEST_PEERS <= peers.size < size:
                self._learn(slice(1, None), peers)

    def _between(self, rows: np.ndarray, others: np.ndarray | slice) -> np.ndarray:
        return np.arctanh((self._profiles[rows] @ self._profiles[others].T).clip(-0.999, 0.999))

    def _learn(self, views: slice, peers: np.ndarray) -> None:
        values = self._between(peers, _some(peers))
        centers = np.median(values, axis=1)
        self._centers[views, peers] = centers
        self._scales[views, peers] = 1.4826 * np.median(np.abs(values.T - centers), axis=0) + 1e-6

    def links(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The links from `rows`: both ends, and the least of the scores that the ends give."""
        bars, found = (self._centers + LINKED * self._scales).max(axis=0), []
        for block in progress(blocks(rows.size, PAIRS_AT_ONCE // bars.size)):
            values = self._between(rows[block], slice(None))
            places, other = np.nonzero((values > bars) & (values > bars[rows[block], None]))
            one, value = rows[block][places], values[places, other]
            scores = [(value - self._centers[:, e]) / self._scales[:, e] for e in (one, other)]
            found.append([part[one != other] for part in (one, other, np.min(scores, axis=(0, 1)))])
        one, other, strength = map(np.concatenate, zip(*found, strict=True))
        return one, other, strength


def _within_small_groups(
    one: np.ndarray, other: np.ndarray, strength: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """The links that are left once every group too large for a subject has lost its weakest."""
    largest = np.maximum(LARGEST_SHARE_OF_A_CLASS * np.bincount(classes), 2)[classes]
    kept, cut = np.ones(one.size, dtype=bool), LINKED
    while True:
        groups = crossed(_components(one[kept], other[kept], classes.size), classes)
        too_large = np.bincount(groups)[groups] > largest
        if not too_large.any():
            return kept
        cut *= 1.2
        kept &= ~((too_large[one] | too_large[other]) & (strength < cut))


def _components(one: np.ndarray, other: np.ndarray, size: int) -> np.ndarray:
    graph = sparse.csr_matrix((np.ones(one.size, dtype=bool), (one, other)), (size, size))
    return connected_components(graph, directed=False)[1].astype(np.int64)
