"""Tests whether two kernels of the same samples go together, without making any draws.

The statistic adds up the two kernels' products over all pairs of samples from different subjects.
If the kernels have nothing to do with each other, the sign of a whole subject may be flipped in one
of them. The mean, variance and skew over all such flips have closed forms, and the gamma
distribution with those moments gives the p-value. Under about 17 subjects it is conservative.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import gammaincc

from q2_patterns.design.codes import averaging
from q2_patterns.design.frame import NOISE, Frame, orthonormal_basis
from q2_patterns.runtime.work import seeded

# A gamma distribution needs a positive skew, and with this one it is normal to three places.
LEAST_SKEW = 0.001
# The exact skew costs the cube of the subjects. From here on an estimate is quicker, and with this
# many probes it is off by about 0.002.
MOST_SUBJECTS_FOR_EXACT_SKEW, PROBES = 500, 32
# Each round leaves about twice the confounders' share of the freedom of the last one's error.
FILLING_ROUNDS = 4


@dataclass(frozen=True)
class FlipTest:
    z: float  # In standard deviations of the flips.
    skew: float
    least_p: float  # What a perfect match would give, with these subjects.

    @property
    def p_value(self) -> float:
        shape = 4 / max(self.skew, LEAST_SKEW) ** 2
        tail = gammaincc(shape, max(shape + self.z * np.sqrt(shape), 0))
        return max(float(tail), self.least_p)


@dataclass(frozen=True)
class FramedKernel:
    """The inner products of framed samples, in a frame whose rows are samples."""

    frame: Frame
    products: np.ndarray

    @cached_property
    def filled(self) -> np.ndarray:
        """With an average eigenvalue put back along each confounder.

        Taking a confounder out makes the samples that share it unlike, in any two kernels alike.
        """
        basis = self.frame.confounder_basis
        average = np.trace(self.products) / max(self.frame.degrees_of_freedom, 1)
        return self.products + (average * basis) @ basis.T

    @cached_property
    def refilled(self) -> np.ndarray:
        """As `filled`, but with each subject's own variances in place of the average.

        Two tables may both vary more at one age, or between subjects than within. With hundreds of
        features on each side, what the average leaves of that would pass for agreement.
        """
        basis, subjects = self.frame.confounder_basis, self.frame.subjects
        rows, columns = np.nonzero(subjects[:, np.newaxis] == subjects)
        own = self.filled[rows, columns]
        for _ in range(FILLING_ROUNDS):
            spread = sparse.csr_matrix((own, (rows, columns))) @ basis
            half = spread - basis @ (basis.T @ spread) / 2
            taken = np.hstack([basis, half]) @ np.hstack([half, basis]).T
            own = self.products[rows, columns] + taken[rows, columns]
        return self.products + taken

    def test(self, columns: np.ndarray) -> FlipTest:
        """Tests whether the kernel follows a variable.

        Parameters
        ----------
        columns
            The frame's samples x columns, not yet framed: a category's indicators, or the `places`
            of a number.

        Returns
        -------
        FlipTest
            Its p-value is 1 if the frame's confounders fix the variable.
        """
        contrasts = orthonormal_basis(self.frame(columns))
        agreement = contrasts @ contrasts.T
        agreement *= self.filled
        return _test(_between_subjects(agreement, self.frame), self.frame)


def flip_test(pairs: Sequence[tuple[FramedKernel, FramedKernel]]) -> FlipTest:
    """Tests whether two tables go together.

    Parameters
    ----------
    pairs
        A kernel of each table, all in one frame. Several pairs make one test, and weigh the same.

    Returns
    -------
    FlipTest
    """
    frame = pairs[0][0].frame
    joined = sum(_between_subjects(one.refilled * other.refilled, frame) for one, other in pairs)
    return _test(_of_unit_variance(np.asarray(joined)), frame)


def _between_subjects(agreement: np.ndarray, frame: Frame) -> np.ndarray:
    """Subjects x subjects: the sums of `agreement`, which it may overwrite."""
    whole = np.linalg.norm(agreement)
    if frame.subjects.max() + 1 < frame.size:
        adding = averaging(frame.subjects).sign()
        agreement = adding @ (adding @ agreement).T
    np.fill_diagonal(agreement, 0)
    return _of_unit_variance(agreement, NOISE * whole)


def _of_unit_variance(sums: np.ndarray, noise: float = NOISE) -> np.ndarray:
    """Scales `sums` in place, so that their total has a variance of 1 over the flips."""
    norm = np.linalg.norm(sums)
    sums *= 1 / (np.sqrt(2) * norm) if norm > noise else 0
    return sums


def _test(sums: np.ndarray, frame: Frame) -> FlipTest:
    n_taking_part = int((np.einsum("ij,ij->i", sums, sums) > NOISE**2).sum())
    # Flipping every subject at once changes nothing, so labellings come in pairs.
    least_p = min(2.0 ** (1 - min(n_taking_part, 1000)), 1.0)
    return FlipTest(frame.free_share * float(sums.sum()), 8 * _trace_of_cube(sums), least_p)


def _trace_of_cube(matrix: np.ndarray) -> float:
    """Of a large matrix by Hutch++ (Meyer et al. 2021): its leading axes, then probes."""
    if len(matrix) <= MOST_SUBJECTS_FOR_EXACT_SKEW:
        return float(np.einsum("ij,ij", matrix @ matrix.T, matrix))
    sketch, probes = seeded(0, "skew").choice([-1.0, 1.0], size=(2, len(matrix), PROBES))
    leading = np.linalg.qr(matrix @ sketch)[0]
    rest = (probes - leading @ (leading.T @ probes)) / np.sqrt(PROBES)
    images = matrix @ np.hstack([leading, rest])
    return float(np.einsum("ij,ij", matrix @ images, images))
