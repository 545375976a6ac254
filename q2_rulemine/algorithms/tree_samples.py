"""Each tree's random features, and its training and test samples by class and whole subjects."""

from typing import NamedTuple

import numpy as np

from q2_patterns.design.codes import cross_counts
from q2_patterns.design.design import Design
from q2_patterns.runtime.kernels import kernel, light
from q2_rulemine.algorithms.balancing import cells_of


class Pools(NamedTuple):
    """Pool p is `members[starts[p]:starts[p + 1]]`, of which `drawn[p]` are wanted."""

    members: np.ndarray
    starts: np.ndarray
    drawn: np.ndarray


class Sampling(NamedTuple):
    rows: Pools  # By stratum of the design, and class.
    # Of each cell's drawn rows, so many train; with subjects, those of the drawn subjects do.
    training: np.ndarray
    subjects: Pools
    subject_of_row: np.ndarray  # Empty without subjects.


class TreeSamples(NamedTuple):
    rows: np.ndarray  # Trees x samples, the training ones first.
    n_training: np.ndarray


def plan_sampling(design: Design, drawn: np.ndarray, training_share: float) -> Sampling:
    """Each tree is to get `drawn` rows (strata x classes), and train on a share of them."""

    def training_part(sizes: np.ndarray) -> np.ndarray:
        return np.maximum(np.floor(training_share * sizes + 1e-9), sizes > 0).astype(np.int64)

    main_class = codes = np.empty(0, dtype=np.int64)
    # The cells of confounders are too small to be split one by one.
    if design.n_subjects < design.size or design.adjusted:
        codes = design.subjects
        main_class = cross_counts(codes, design.labels).argmax(axis=1)
    subjects = _pools(main_class, training_part(np.bincount(main_class)))
    rows = _pools(cells_of(design), drawn.ravel())
    return Sampling(rows, training_part(rows.drawn), subjects, codes)


def _pools(codes: np.ndarray, drawn: np.ndarray) -> Pools:
    starts = np.r_[0, np.bincount(codes, minlength=drawn.size).cumsum()]
    return Pools(np.argsort(codes, kind="stable"), starts, drawn.astype(np.int64))


def draw_samples(sampling: Sampling, n_trees: int, rng: np.random.Generator) -> TreeSamples:
    rows, subjects = (
        pools._replace(members=pools.members.copy()) for pools in (sampling.rows, sampling.subjects)
    )
    samples = TreeSamples(
        np.empty((n_trees, rows.drawn.sum()), dtype=np.int64), np.empty(n_trees, dtype=np.int64)
    )
    trains = np.empty(subjects.members.size, dtype=np.bool_)
    own = sampling._replace(rows=rows, subjects=subjects)
    _fill_samples(own, int(rng.integers(2**62)), trains, samples)
    return samples


def draw_subsets(n_features: int, size: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` rows, each of `size` distinct features."""
    drawn, nobody = np.array([size]), np.empty(0, dtype=np.int64)
    features = _pools(np.zeros(n_features, dtype=np.int64), drawn)
    return draw_samples(Sampling(features, drawn, _pools(nobody, nobody), nobody), count, rng).rows


@light
def _draw(pools: Pools, state: int) -> int:
    """Moves a random draw to the front of each pool, and gives the generator's next state."""
    members, starts, drawn = pools
    for pool in range(drawn.size):
        for place in range(starts[pool], starts[pool] + drawn[pool]):
            # Knuth's MMIX generator: numba's own takes longer to compile than all of this file.
            state = state * 6364136223846793005 + 1442695040888963407
            other = place + ((state >> 32 & 0xFFFFFFFF) * (starts[pool + 1] - place) >> 32)
            members[place], members[other] = members[other], members[place]
    return state


@kernel
def _fill_samples(
    sampling: Sampling, state: int, subject_trains: np.ndarray, samples: TreeSamples
) -> None:
    rows, training, subjects, subject_of_row = sampling
    for tree in range(samples.n_training.size):
        state = _draw(subjects, _draw(rows, state))
        for pool in range(subjects.drawn.size):
            for place in range(subjects.starts[pool], subjects.starts[pool + 1]):
                is_drawn = place - subjects.starts[pool] < subjects.drawn[pool]
                subject_trains[subjects.members[place]] = is_drawn
        n_training, last = 0, samples.rows.shape[1] - 1
        for cell in range(rows.drawn.size):
            for place in range(rows.drawn[cell]):
                row = rows.members[rows.starts[cell] + place]
                if subject_of_row.size:
                    trains = subject_trains[subject_of_row[row]]
                else:
                    trains = place < training[cell]
                samples.rows[tree, n_training if trains else last] = row
                n_training, last = n_training + trains, last - (not trains)
        samples.n_training[tree] = n_training
