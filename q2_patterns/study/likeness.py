"""How much more alike two samples are than samples usually are, for the search for subjects."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.normalization import sample_totals
from q2_patterns.design.codes import averaging, crossed, members
from q2_patterns.design.confounders import Adjustment
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import places
from q2_patterns.design.shuffles import shuffle_within
from q2_patterns.design.significance import TIE, permutation_p
from q2_patterns.inference.feature_tests import mid_ranks
from q2_patterns.runtime.work import blocks, progress, seeded

FEWEST_PEERS = 12
MOST_FEATURES = 3000
# So many samples give each sample's usual likeness, and show whether twins are common.
PROBES = 400
PAIRS_AT_ONCE = 4_000_000
# At most one of 199 shuffles may do as well, so that a study with a few names to try is stopped by
# chance far less than once in a hundred times.
SHUFFLES, ALIKE = 199, 0.01
# Of a name's subjects, and of a subject's samples. A large group then counts no more than a small
# one, so the slight likeness within a plate or a month does not pass for that of a family.
MOST_NAMESAKES, MOST_SAMPLES = 8, 4


class Excess(NamedTuple):
    """How far a statistic lies above its shuffles."""

    z: float
    p_value: float


def probes_among(rows: np.ndarray) -> np.ndarray:
    return rows if rows.size <= PROBES else np.sort(seeded(0, "probes").permutation(rows)[:PROBES])


def centered_ranks(table: sparse.csr_matrix) -> np.ndarray:
    """Of the commonest features' proportions."""
    found = table.getnnz(axis=0)
    telling = np.flatnonzero(found > 1)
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


def unexplained_outcome(design: Design) -> np.ndarray:
    """What the confounders leave of the outcome, in rows whose mean product is their kappa."""
    assert design.outcome is not None
    columns = design.outcome.columns if design.numeric else design.outcome.targets
    left = design.confounders.residuals(columns)
    return left / np.sqrt((left**2).sum(axis=1).mean() + 1e-12)


def orders_within(strata: np.ndarray) -> np.ndarray:
    """The rows in their own order, and then in `SHUFFLES` orders that keep each in its stratum."""
    rows, rng = np.arange(strata.size), seeded(0, "repeats")
    return np.vstack([rows, shuffle_within(rows, members(strata), SHUFFLES, rng, every=False)])


def likeness_of_namesakes(
    table: sparse.csr_matrix, design: Design, codes: np.ndarray, strata: np.ndarray
) -> Excess:
    """Whether subjects that share a code are more alike than others of their stratum.

    Parameters
    ----------
    table, design
        Of the samples.
    codes
        For each subject: a code that others have too, or -1.
    strata
        For each subject. Shuffles keep to these.

    Returns
    -------
    Excess
        From about `PROBES` subjects at most, so that time does not grow with the study.
    """
    rng = seeded(0, "namesakes")
    chosen = some_of_each(codes, codes >= 0, MOST_NAMESAKES, PROBES, rng)
    is_chosen = np.isin(design.subjects, chosen)
    rows = some_of_each(design.subjects, is_chosen, MOST_SAMPLES, design.size, rng)
    ranks = centered_ranks(table[rows])
    if ranks.shape[1] < 2:
        return Excess(0.0, 1.0)
    if design.numeric:
        # Quartiles are too coarse for a number, whose smooth effect makes like values look alike.
        curve = places(design.labels[rows])[:, None] ** [1, 2, 3]
        ranks = Adjustment(0 * rows, curve).residuals(ranks)
    means = averaging(crossed(design.subjects[rows])) @ ranks
    profiles = without_gradients(as_profiles(means))
    one, other = np.nonzero(np.triu(codes[chosen, None] == codes[chosen], 1))
    orders = orders_within(strata[chosen])
    observed, *null = (profiles @ profiles.T)[orders[:, one], orders[:, other]].mean(axis=1)
    z = (observed - np.mean(null)) / (np.std(null) + TIE)
    return Excess(float(z), float(permutation_p(observed, np.array(null))))


def some_of_each(
    codes: np.ndarray, among: np.ndarray, most: int, total: int, rng: np.random.Generator
) -> np.ndarray:
    """Draws rows, keeping those of one code together.

    Parameters
    ----------
    codes, among
        Each row's code, and whether it may be drawn.
    most, total
        How many rows of one code, and about how many in all.
    rng

    Returns
    -------
    np.ndarray
        Sorted rows.
    """
    rows = rng.permutation(np.flatnonzero(among))
    rows = rows[pd.Series(rows).groupby(codes[rows]).cumcount().to_numpy() < most]
    turns = rng.permutation(codes.max() + 1)[codes[rows]]
    return np.sort(rows[turns <= np.sort(turns)[:total][-1]])


def nearest_samples(table: sparse.csr_matrix, rows: np.ndarray) -> np.ndarray:
    """Finds the sample that is most alike, once the table's strong gradients are shrunk.

    Parameters
    ----------
    table
        Samples x features.
    rows
        The samples to find one for.

    Returns
    -------
    np.ndarray
        For each of `rows`, another row of the table; itself if too few features tell.
    """
    ranks = centered_ranks(table)
    if ranks.shape[1] < 2:
        return rows
    profiles, nearest = without_gradients(as_profiles(ranks)), np.empty_like(rows)
    for part in blocks(rows.size, PAIRS_AT_ONCE // len(ranks)):
        likeness = profiles[rows[part]] @ profiles.T
        likeness[np.arange(len(likeness)), rows[part]] = -np.inf
        nearest[part] = likeness.argmax(axis=1)
    return nearest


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
