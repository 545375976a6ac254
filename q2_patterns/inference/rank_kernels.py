"""A table as the ranks of its features, and the two kernels of them that flip tests use.

The plain kernel is led by the table's few large gradients. The whitened one has those cut down to
the size of the rest, and so shows a difference in a few features.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from q2_patterns.design.codes import crossed
from q2_patterns.design.frame import NOISE, Frame
from q2_patterns.inference.feature_tests import mid_ranks
from q2_patterns.inference.flip_test import FramedKernel
from q2_patterns.runtime.memory import dense, require_memory

# A feature that more of the samples lack is nearly a mark of a few of them. Its products with other
# such features are far from normal, and it adds more noise than evidence.
MOST_AT_LOWEST = 0.9


def standard_ranks(values: np.ndarray | sparse.spmatrix) -> tuple[np.ndarray, np.ndarray]:
    """Ranks the features that vary enough: at most `MOST_AT_LOWEST` of the samples tie at an end.

    Parameters
    ----------
    values
        Samples x features, without blanks.

    Returns
    -------
    ranks : np.ndarray
        Samples x those features: mid-ranks with a mean of 0 and a variance of 1.
    features : np.ndarray
        Their columns in `values`.
    """
    ranks, size = mid_ranks(values).tocsc(), values.shape[0]
    means = ranks.mean(axis=0).A1
    ends = np.vstack([ranks.min(axis=0).toarray(), ranks.max(axis=0).toarray()])
    # The n samples that tie at either end have a mid-rank (size - n) / 2 from the mean.
    tied = np.round(size - 2 * np.abs(ends - means)).max(axis=0)
    features = np.flatnonzero(tied <= MOST_AT_LOWEST * size)
    kept = dense(ranks[:, features], copies=4)
    kept -= kept.mean(axis=0)
    return kept / kept.std(axis=0), features


def framed_columns(frame: Frame, values: np.ndarray) -> np.ndarray:
    """Frames standardised columns, and scales each to a sum of squares of the degrees of freedom.

    Parameters
    ----------
    frame
        Its rows are samples.
    values
        Samples x columns.

    Returns
    -------
    np.ndarray
        A column that the confounders fix is all zeros.
    """
    framed = frame(values)
    squares = np.einsum("ij,ij->j", framed, framed)
    framed *= np.sqrt(frame.degrees_of_freedom / np.where(squares > NOISE, squares, np.inf))
    return framed


def plain_and_whitened(frame: Frame, columns: np.ndarray) -> tuple[FramedKernel, FramedKernel]:
    """The two kernels of a table.

    Parameters
    ----------
    frame
        The one that framed `columns`.
    columns
        As `framed_columns` gives them.

    Returns
    -------
    plain, whitened : FramedKernel
        In the second, each eigenvalue w of the first has become w / (w + their mean).
    """
    n_samples, n_columns = columns.shape
    require_memory(8 * 6 * n_samples**2, f"Comparing {n_samples:,} samples", "Use fewer samples.")
    plain = columns @ columns.T
    ridge = np.trace(plain) / n_samples
    if not ridge:
        return FramedKernel(frame, plain), FramedKernel(frame, plain)
    gram = plain.copy() if n_columns > n_samples else columns.T @ columns
    gram[np.diag_indices_from(gram)] += ridge
    factor = linalg.cholesky(gram, lower=True, overwrite_a=True, check_finite=False)
    inverse = linalg.lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    if n_columns > n_samples:
        whitened = -ridge * (inverse.T @ inverse)
        whitened[np.diag_indices(n_samples)] += 1
    else:
        axes = columns @ inverse.T
        whitened = axes @ axes.T
    return FramedKernel(frame, plain), FramedKernel(frame, whitened)


@dataclass(frozen=True)
class CommunityKernel:
    """One table's two kernels as one, for testing many variables against it."""

    subjects: np.ndarray
    products: np.ndarray  # Samples x samples, before any framing.

    @classmethod
    def of(cls, values: np.ndarray | sparse.spmatrix, subjects: np.ndarray) -> "CommunityKernel":
        """Adds the plain kernel and the whitened, each over the norm of its off-diagonal.

        Parameters
        ----------
        values
            Samples x features.
        subjects
            Each sample's subject, as codes without gaps.

        Returns
        -------
        CommunityKernel
        """
        frame = Frame.of_samples(subjects, 0 * subjects, np.empty((subjects.size, 0)))
        kernels = plain_and_whitened(frame, framed_columns(frame, standard_ranks(values)[0]))
        plain, whitened = (_over_off_diagonal(kernel.products) for kernel in kernels)
        return cls(subjects, frame.unshrink(frame.unshrink(plain + whitened).T))

    def framed(
        self, known: np.ndarray | None = None, given: np.ndarray | None = None
    ) -> FramedKernel:
        """Costs a few tests, so keep it for all the variables that have the same blanks.

        Parameters
        ----------
        known
            Whether each sample takes part; by default all do.
        given
            All samples x columns to allow for, with entries of the order of 1.

        Returns
        -------
        FramedKernel
            Its `test` takes a variable's columns, for the `known` samples only.
        """
        rows = np.arange(self.subjects.size) if known is None else np.flatnonzero(known)
        columns = np.empty((rows.size, 0)) if given is None else given[rows]
        frame = Frame.of_samples(crossed(self.subjects[rows]), 0 * rows, columns)
        half_framed = frame.settle(self.products[np.ix_(rows, rows)])
        return FramedKernel(frame, frame.settle(np.ascontiguousarray(half_framed.T)))


def _over_off_diagonal(kernel: np.ndarray) -> np.ndarray:
    squares = np.einsum("ij,ij", kernel, kernel) - np.einsum("ii,ii", kernel, kernel)
    return kernel / np.sqrt(squares) if squares > NOISE else np.zeros_like(kernel)
