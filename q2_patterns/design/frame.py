"""The frame: samples as every linear test and size sees them.

Two samples of a subject are taken to correlate by a half. *Shrinking* undoes that, as generalised
least squares would, and then the confounders are taken out. So evidence between subjects and
evidence within them join in one statistic, whichever the design holds. The half only weighs the
two: p-values come from draws, and hold for any correlation. Estimating it gained nothing.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse

from q2_patterns.design.codes import averaging, crossed, first_rows, in_order_of_first_rows
from q2_patterns.runtime.memory import DENSE_PREVALENCE, dense

# Sums of squares below this share of their source are rounding noise.
NOISE = 1e-10


class Frame:
    """Its *rows* are the samples or, if nothing in the design varies within them, the subjects.

    The differences within subjects then carry no evidence, and a kernel of subjects is far smaller.

    Parameters
    ----------
    tested
        Samples x columns: the outcome, or whatever else is tested.
    subjects
        Each sample's subject, as codes without gaps.
    cells, columns
        The confounders: a mean for each cell, which holds whole subjects, and a slope for each
        column.
    kept
        The sorted samples that take part, at least one of each subject; by default all.
    by_sample
        Whether the rows must be samples in any case.
    shrinks
        False takes the samples as independent, as R² does in other programs.
    """

    def __init__(
        self,
        tested: np.ndarray,
        subjects: np.ndarray,
        cells: np.ndarray,
        columns: np.ndarray,
        kept: np.ndarray | None = None,
        *,
        by_sample: bool = False,
        shrinks: bool = True,
    ) -> None:
        self._arguments = tested, subjects, cells, columns, kept
        kept = np.arange(subjects.size) if kept is None else kept
        described = np.hstack([tested, columns])
        by_sample |= bool((described != described[first_rows(subjects)][subjects]).any())
        # Rows keep the order of their first samples.
        row_of = np.arange(kept.size) if by_sample else in_order_of_first_rows(subjects[kept])
        # Rows x samples. Its product with a table is each row's values.
        self.gather = sparse.csr_matrix(
            (1 / np.bincount(row_of)[row_of], (row_of, kept)), (row_of.max() + 1, subjects.size)
        )
        # A sample of each row, for reading off anything that the row's samples share.
        self.samples = kept[first_rows(row_of)]
        self.subjects, self.tested = subjects[self.samples], tested[self.samples]
        self.size = self.samples.size

        sizes = np.bincount(subjects[kept])[self.subjects]
        self._has_repeats = self.size > subjects.max() + 1
        self._subject_means = averaging(self.subjects)
        self._row_scales = np.sqrt(np.bincount(row_of))[:, None]
        self._kept_of_mean = 1 / np.sqrt(1 + shrinks * sizes)[:, None]

        own_cells, shrunk_ones = (
            crossed(cells[self.samples]),
            self.shrink(np.ones((self.size, 1)))[:, 0],
        )
        lengths = np.sqrt(np.bincount(own_cells, shrunk_ones**2))[own_cells]
        self._cell_basis = sparse.csr_matrix(
            (shrunk_ones / lengths, (np.arange(self.size), own_cells))
        )
        self._basis = np.empty((self.size, 0))
        self._basis = orthonormal_basis(self.settle(columns[self.samples]))

    @classmethod
    def of_samples(cls, subjects: np.ndarray, cells: np.ndarray, columns: np.ndarray) -> "Frame":
        """A frame with a row for each sample, where no outcome is tested.

        Parameters
        ----------
        subjects, cells, columns
            As for the class.

        Returns
        -------
        Frame
        """
        return cls(np.empty((subjects.size, 0)), subjects, cells, columns, by_sample=True)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Frames the samples' values: a vector, or each column of a dense matrix."""
        return self.settle(self.gather @ values)

    def settle(self, values: np.ndarray) -> np.ndarray:
        """Frames values that are by row already. For a kernel, apply it to both sides.

        Parameters
        ----------
        values
            A vector, or a dense matrix with a line for each row.

        Returns
        -------
        np.ndarray
            Of the same shape.
        """
        left = self.shrink(values.reshape(self.size, -1))
        left -= self._cell_basis @ (self._cell_basis.T @ left)
        if self._basis.size:
            left -= self._basis @ (self._basis.T @ left)
        return left.reshape(values.shape)

    def shrink(self, values: np.ndarray) -> np.ndarray:
        """Undoes the correlation within subjects. It also turns contrasts into rows' weights.

        Parameters
        ----------
        values
            Rows x columns.

        Returns
        -------
        np.ndarray
        """
        if not self._has_repeats:
            return values * (self._row_scales * self._kept_of_mean)
        return values - (1 - self._kept_of_mean) * self._between(values)

    def unshrink(self, values: np.ndarray) -> np.ndarray:
        """Undoes `shrink`.

        Parameters
        ----------
        values
            Rows x columns.

        Returns
        -------
        np.ndarray
        """
        values = values / self._row_scales
        return values + (1 / self._kept_of_mean - 1) * self._between(values)

    @cached_property
    def confounder_basis(self) -> np.ndarray:
        """Rows x columns, orthonormal: all that framing takes out."""
        return np.hstack([self._cell_basis.toarray(), self._basis])

    @cached_property
    def free_share(self) -> float:
        """The share of the subjects' degrees of freedom that the confounders leave."""
        return float(self._freedom[0] / self._subject_means.shape[0])

    def weights(self, framed: np.ndarray) -> np.ndarray:
        """Samples x columns W, such that W'y is the product of `framed` with y once framed.

        So a sparse table need not be framed, which would make it dense.

        Parameters
        ----------
        framed
            Rows x columns that have been framed.

        Returns
        -------
        np.ndarray
        """
        return self.gather.T @ self.shrink(framed)

    def _between(self, values: np.ndarray) -> np.ndarray:
        return (self._subject_means @ values)[self.subjects]

    @cached_property
    def plain(self) -> "Frame":
        """The same rows, with every sample taken as independent."""
        return Frame(*self._arguments, by_sample=self._has_repeats, shrinks=False)

    # What is tested

    @cached_property
    def residuals(self) -> np.ndarray:
        """Rows x columns: what the confounders leave of `tested`, before any shrinking."""
        return self.unshrink(self.settle(self.tested))

    def contrasts(self, tested: np.ndarray) -> np.ndarray:
        """Frames draws x rows x columns, and makes each draw's columns c orthonormal.

        The sum of squares that a draw explains is |c'y|² for a framed feature y, and the trace of
        c'Kc for a framed kernel K. A column that the confounders fix becomes zero.

        Parameters
        ----------
        tested
            Draws x rows x columns.

        Returns
        -------
        np.ndarray
            Of the same shape.
        """
        left = self.settle(np.ascontiguousarray(tested.transpose(1, 0, 2))).transpose(1, 0, 2)
        sizes, turns = np.linalg.eigh(left.transpose(0, 2, 1) @ left)
        return left @ (turns / np.sqrt(np.where(sizes > 1e-9, sizes, np.inf))[:, None, :])

    @cached_property
    def observed(self) -> np.ndarray:
        """Rows x columns: the `contrasts` of the real labels."""
        return self.contrasts(self.tested[np.newaxis])[0]

    @property
    def n_contrasts(self) -> int:
        return int(np.count_nonzero(self.observed.any(axis=0)))

    def products(self, values: np.ndarray | sparse.spmatrix) -> Callable[[np.ndarray], np.ndarray]:
        """Prepares the products of framed features with contrasts. A sparse table stays sparse.

        Parameters
        ----------
        values
            Samples x features.

        Returns
        -------
        Callable
            From contrasts (draws x rows x columns) to a row for each feature, which holds each
            draw's columns in turn.
        """
        rows = self.gather @ sparse.csr_matrix(values)
        is_dense = rows.nnz > DENSE_PREVALENCE * rows.shape[0] * rows.shape[1]
        by_feature = dense(rows).T if is_dense else rows.T.tocsr()

        def with_contrasts(contrasts: np.ndarray) -> np.ndarray:
            return by_feature @ self.shrink(contrasts.transpose(1, 0, 2).reshape(self.size, -1))

        return with_contrasts

    def slopes(self, values: np.ndarray | sparse.spmatrix) -> np.ndarray:
        """Each feature's regression on what is tested, beyond the confounders.

        Parameters
        ----------
        values
            Samples x features.

        Returns
        -------
        np.ndarray
            Features x tested columns.
        """
        framed = self.settle(self.tested)
        return (values.T @ self.weights(framed)) @ np.linalg.pinv(framed.T @ framed, NOISE, True)

    # Noise

    @cached_property
    def _shares(self) -> np.ndarray:
        """How much of the real contrasts lies between subjects, and how much within them."""
        between = (self._between(self.observed) ** 2).sum() / max(self.n_contrasts, 1)
        return np.array([between, 1 - between]).round(12)

    @cached_property
    def _freedom(self) -> np.ndarray:
        """The degrees of freedom that the confounders leave between subjects, and within them."""
        taken = self._cell_basis.shape[1] + (self._between(self._basis) ** 2).sum()
        between = self._subject_means.shape[0] - taken
        return np.array([between, self.degrees_of_freedom - between])

    @property
    def degrees_of_freedom(self) -> int:
        return self.size - self._cell_basis.shape[1] - self._basis.shape[1]

    @property
    def effective_freedom(self) -> float:
        """The degrees of freedom behind `variances`."""
        return float(self._shares @ self._freedom)

    def _pooled(self, between: np.ndarray, within: np.ndarray) -> np.ndarray:
        factors = self._shares / np.where(self._freedom > 1e-6, self._freedom, np.inf)
        return factors[0] * between + factors[1] * within

    def variances(self, values: np.ndarray | sparse.spmatrix) -> np.ndarray:
        """What each feature's |c'y|² is expected to be by chance, for a contrast c like the real.

        A feature that marks subjects is noisy between them and quiet within, so the two variances
        are mixed as the contrast mixes them. A sparse table stays sparse.

        Parameters
        ----------
        values
            Samples x features.

        Returns
        -------
        np.ndarray
            Zero for a feature that the design fixes.
        """
        rows = self.gather @ sparse.csr_matrix(values)
        scales = (self._row_scales * self._kept_of_mean)[:, 0]
        mean_squares = (self._subject_means @ rows).power(2).T
        whole = rows.power(2).T @ self._row_scales[:, 0] ** 2
        by_cells = (self._cell_basis.T @ sparse.diags(scales) @ rows).power(2).sum(axis=0).A1
        fitted = rows.T @ self.shrink(self._basis)
        between = mean_squares @ np.bincount(self.subjects, scales**2) - by_cells
        between -= (fitted**2).sum(axis=1)
        within = np.zeros(between.size)
        if self._has_repeats:
            inner = self._basis - self._between(self._basis)
            explained = ((2 * (rows.T @ inner) - fitted @ (inner.T @ inner)) * fitted).sum(axis=1)
            within = whole - mean_squares @ np.bincount(self.subjects) - explained
            between += explained
        return self._pooled(
            *(np.where(part > NOISE * whole, part, 0) for part in (between, within))
        )

    def kernel_variance(self, kernel: np.ndarray) -> float:
        """`variances` for a framed kernel: what the trace of c'Kc is expected to be.

        Parameters
        ----------
        kernel
            Rows x rows, framed on both sides.

        Returns
        -------
        float
        """
        total = between = np.trace(kernel)
        if self._has_repeats:
            between = (self._subject_means @ kernel)[self.subjects, np.arange(self.size)].sum()
        return float(self._pooled(between, total - between))


def orthonormal_basis(columns: np.ndarray) -> np.ndarray:
    """A basis of the space that some columns span.

    Parameters
    ----------
    columns
        With entries of the order of 1.

    Returns
    -------
    np.ndarray
        As many columns as their rank.
    """
    if not columns.shape[1]:
        return columns
    basis, strengths, _ = np.linalg.svd(columns, full_matrices=False)
    return basis[:, strengths > 1e-9 * np.sqrt(len(columns))]
