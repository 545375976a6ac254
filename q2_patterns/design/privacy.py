"""A stored model describes nobody: no summary in it rests on fewer than five subjects."""

import numpy as np
from scipy import sparse

from q2_patterns.design.design import Design

# The usual floor for a cell of a published table of health statistics.
FEWEST_DESCRIBED = 5


def fewest_described(design: Design) -> int:
    """The fewest subjects that a stored summary may rest on.

    Parameters
    ----------
    design
        Of the training samples.

    Returns
    -------
    int
        Five, or half of the subjects where they are under ten, since nothing could then be learned.
    """
    return int(np.clip(design.n_subjects // 2, 1, FEWEST_DESCRIBED))


def carriers(values: np.ndarray | sparse.spmatrix, subjects: np.ndarray) -> np.ndarray:
    """Counts the subjects in which each column is not zero.

    Parameters
    ----------
    values
        Samples x columns.
    subjects
        Each sample's subject, as a code.

    Returns
    -------
    np.ndarray
    """
    present = sparse.csr_matrix(values != 0, dtype=np.float32)
    samples_of = sparse.csr_matrix((np.ones(subjects.size), (subjects, np.arange(subjects.size))))
    return (samples_of @ present).getnnz(axis=0)


def widely_held(values: np.ndarray | sparse.spmatrix, design: Design) -> np.ndarray:
    """Which features or taxa a stored model may use or describe.

    Parameters
    ----------
    values
        Samples x columns, with zero for absence.
    design
        Of the same samples.

    Returns
    -------
    np.ndarray
        True for each column that enough subjects have.
    """
    return carriers(values, design.subjects) >= fewest_described(design)


def pooled_means(values: sparse.csr_matrix, design: Design) -> np.ndarray:
    """Each column's mean, but for those that too few subjects have, which share one mean.

    Parameters
    ----------
    values, design
        As in `widely_held`.

    Returns
    -------
    np.ndarray
        With the true sum, unless even the pool of rare columns has too few subjects and is zero.
    """
    means = np.asarray(values.mean(axis=0)).ravel()
    is_rare = ~widely_held(values, design) & (means != 0)
    if is_rare.any():
        pool = values @ is_rare.astype(np.float64)
        is_pool_held = widely_held(pool[:, None], design)[0]
        means[is_rare] = means[is_rare].mean() if is_pool_held else 0
    return means


def outcome_limits(design: Design) -> tuple[float, float]:
    """The range that predictions of a number keep to. Its true ends are two people's outcomes.

    Parameters
    ----------
    design
        Of the training samples.

    Returns
    -------
    tuple of float
        The means of the lowest five subjects and of the highest five, each at its own extreme.
    """
    lowest, highest = np.full(design.n_subjects, np.inf), np.full(design.n_subjects, -np.inf)
    np.minimum.at(lowest, design.subjects, design.labels)
    np.maximum.at(highest, design.subjects, design.labels)
    count = fewest_described(design)
    return float(np.sort(lowest)[:count].mean()), float(np.sort(highest)[-count:].mean())
