"""Shuffles every feature of a table on its own, in time proportional to its entries."""

import numpy as np
from scipy import sparse

from q2_patterns.design.design import Design
from q2_patterns.runtime.kernels import inner, kernel

# Members in groups, each group's first place among them, and how many of each are drawn so far.
Urns = tuple[np.ndarray, np.ndarray, np.ndarray]


def shuffle_features(
    values: sparse.csr_matrix, design: Design, rng: np.random.Generator
) -> sparse.csr_matrix:
    """Each feature's values move within subjects, and as a whole between subjects of one size.

    So a feature still tells subjects apart as well as it did, but no longer with the others.
    """
    subject_of = design.subjects
    size_of = np.bincount(subject_of)
    table = values.tocsc()
    starts, rows = table.indptr.astype(np.int64), table.indices.astype(np.int64)
    urns = _urns(size_of), _urns(subject_of)
    moved = _destinations(starts, rows, subject_of, size_of, *urns, rng.random((rows.size, 2)))
    return sparse.csc_matrix((table.data, moved, starts), table.shape).tocsr()


def _urns(groups: np.ndarray) -> Urns:
    sizes = np.bincount(groups)
    return np.argsort(groups, kind="stable"), np.r_[0, sizes.cumsum()], np.zeros_like(sizes)


@inner
def _draw(urns: Urns, group: int, uniform: float) -> int:
    """One step of a Fisher-Yates shuffle."""
    members, starts, drawn = urns
    place = starts[group] + drawn[group]
    other = place + int(uniform * (starts[group + 1] - place))
    members[place], members[other] = members[other], members[place]
    drawn[group] += 1
    return members[place]


@kernel
def _destinations(
    starts: np.ndarray,
    rows: np.ndarray,
    subject_of: np.ndarray,
    size_of: np.ndarray,
    subjects_by_size: Urns,
    rows_by_subject: Urns,
    uniforms: np.ndarray,
) -> np.ndarray:
    moved, host_of = np.empty(rows.size, np.int64), np.empty(size_of.size, np.int64)
    for subject in range(size_of.size):
        host_of[subject] = -1
    for feature in range(starts.size - 1):
        for entry in range(starts[feature], starts[feature + 1]):
            subject = subject_of[rows[entry]]
            if host_of[subject] < 0:
                host_of[subject] = _draw(subjects_by_size, size_of[subject], uniforms[entry, 0])
            moved[entry] = _draw(rows_by_subject, host_of[subject], uniforms[entry, 1])
        for entry in range(starts[feature], starts[feature + 1]):
            subject = subject_of[rows[entry]]
            host_of[subject] = -1
            subjects_by_size[2][size_of[subject]] = rows_by_subject[2][subject_of[moved[entry]]] = 0
    return moved
