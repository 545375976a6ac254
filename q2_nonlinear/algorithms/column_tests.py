"""Tests many variables against one kernel, each among the samples for which it is known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from q2_patterns.data.cells import is_number
from q2_patterns.design.codes import averaging, crossed, varies_within
from q2_patterns.design.design import Design
from q2_patterns.design.frame import NOISE, orthonormal_basis
from q2_patterns.design.outcomes import Classes, Numbers, places
from q2_patterns.inference.flip_test import FramedKernel
from q2_patterns.inference.rank_kernels import CommunityKernel
from q2_patterns.runtime.work import seeded

# With fewer subjects the flip test is conservative, and draws are cheap.
FEWEST_FOR_FLIP_TEST, DRAWS = 18, 999


@dataclass(frozen=True, eq=False)
class Variable:
    """A number, or the codes of groups. NaN is a blank."""

    name: str
    values: np.ndarray
    is_number: bool

    @classmethod
    def of(cls, column: pd.Series) -> "Variable":
        """From a column that has been read."""
        if is_number(column):
            return cls(str(column.name), column.to_numpy(dtype=float), True)
        codes = pd.factorize(column, sort=True)[0]
        return cls(str(column.name), np.where(codes < 0, np.nan, codes), False)

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @property
    def degrees_of_freedom(self) -> int:
        return 1 if self.is_number else np.unique(self.values[self.known]).size - 1

    def take(self, rows: np.ndarray) -> "Variable":
        return replace(self, values=self.values[rows])

    def columns(self, rows: np.ndarray) -> np.ndarray:
        """For samples that are known: a number's places, or an indicator of each group."""
        if self.is_number:
            return places(self.values[rows])[:, None]
        codes = crossed(self.values[rows])
        return np.eye(codes.max(initial=0) + 1)[codes]

    def as_given(self) -> np.ndarray:
        """For all samples, with an indicator of the blanks, so that none is lost."""
        own = self.columns(self.known)
        columns = np.zeros((self.values.size, own.shape[1]))
        columns[self.known] = own
        return np.column_stack([columns, ~self.known])

    def is_constant_in(self, codes: np.ndarray) -> bool:
        return not varies_within(crossed(codes[self.known]), self.values[self.known]).any()


class Evidence(NamedTuple):
    z: float  # In standard deviations of the null.
    p_value: float
    least_p: float  # What a perfect match would give.


NO_EVIDENCE = Evidence(0.0, 1.0, 1.0)


class KernelTests:
    """Tests of one kernel of the samples.

    Parameters
    ----------
    products
        Samples x samples.
    subjects
        Codes without gaps, of the highest level.
    allowed
        What every test allows for.
    """

    def __init__(
        self, products: np.ndarray, subjects: np.ndarray, allowed: Sequence[Variable] = ()
    ) -> None:
        self._kernel, self._allowed = CommunityKernel(subjects, products), tuple(allowed)
        # Most columns have the same blanks, and framing costs a few tests.
        self._framed = lru_cache(maxsize=2)(self._frame)

    @classmethod
    def of_variable(cls, variable: Variable, subjects: np.ndarray) -> "KernelTests":
        """For testing other variables against this one, `among` its known samples."""
        columns = variable.as_given()[:, :-1]
        return cls(columns @ columns.T, subjects)

    def test(
        self, variable: Variable, given: Sequence[Variable] = (), among: np.ndarray | None = None
    ) -> Evidence:
        known = variable.known if among is None else variable.known & among
        if np.unique(variable.values[known]).size < 2:
            return NO_EVIDENCE
        given = (*self._allowed, *given)
        if np.unique(self._kernel.subjects[known]).size < FEWEST_FOR_FLIP_TEST:
            return self._drawn(variable, given, known)
        found = self._framed(known.tobytes(), given).test(variable.columns(known))
        return Evidence(found.z, found.p_value, found.least_p)

    def _frame(self, known: bytes, given: tuple[Variable, ...]) -> FramedKernel:
        columns = np.hstack([other.as_given() for other in given]) if given else None
        return self._kernel.framed(np.frombuffer(known, dtype=bool), columns)

    def _drawn(self, variable: Variable, given: Sequence[Variable], known: np.ndarray) -> Evidence:
        values, codes = variable.values[known], crossed(variable.values[known])
        names = tuple(map(str, range(codes.max() + 1)))
        # A blank is one more group, or lies in the middle of a number and is marked.
        categories = [np.nan_to_num(v.values, nan=-1) for v in given if not v.is_number]
        categories += [v.known for v in given if v.is_number and not v.known[known].all()]
        design = Design.of(
            Numbers(values) if variable.is_number else Classes(names, codes),
            self._kernel.subjects[known],
            categories=[category[known] for category in categories],
            numbers=[other.as_given()[known, 0] for other in given if other.is_number],
        )
        if not design.frame.n_contrasts:
            return NO_EVIDENCE
        draws = design.draws(DRAWS, seeded(0, "screen"))
        kernel = self._kernel.products[np.ix_(known, known)]
        traces = []
        for piece in draws.pieces(values.size):
            contrasts = draws.contrasts(piece).transpose(1, 0, 2)
            weights = design.frame.weights(contrasts.reshape(len(contrasts), -1))
            squares = np.einsum("ij,ij->j", kernel @ weights, weights)
            traces.append(squares.reshape(contrasts.shape[1:]).sum(axis=1))
        statistics = np.concatenate(traces)
        z = (statistics[0] - statistics[1:].mean()) / (statistics[1:].std() + NOISE)
        return Evidence(float(z), draws.p_value(statistics), draws.least_p)


def share_explained(target: Variable, by: Variable) -> float:
    """The adjusted R² of one variable on another, where most of the target has both; else 0."""
    rows = target.known & by.known
    if 2 * rows.sum() <= target.known.sum():
        return 0.0
    own = target.columns(rows)
    own = own - own.mean(axis=0)
    basis = _centered_basis(by.columns(rows))
    left = len(own) - 1 - basis.shape[1]
    if 2 * left < len(own) - 1 or (own**2).sum() < NOISE:
        return 0.0
    unexplained = 1 - ((basis.T @ own) ** 2).sum() / (own**2).sum()
    return float(1 - unexplained * (len(own) - 1) / left)


class ExplainedVariance:
    """PERMANOVA's R² of one variable at a time, from the samples' distances."""

    def __init__(self, distances: np.ndarray) -> None:
        self._squares = distances**2

    def of(self, variable: Variable, subjects: np.ndarray) -> tuple[float, float]:
        """R², and the share that it is of the way from chance to 1.

        Chance is R²'s mean when whole subjects are flipped, which leaves only the pairs of samples
        within a subject. A number enters as it is, and not by its rank, as in vegan's `adonis2`.
        """
        known, values = variable.known, variable.values[variable.known]
        if np.unique(values).size < 2:
            return 0.0, 0.0
        squares = self._squares if known.all() else self._squares[known][:, known]
        means = squares.mean(axis=0)
        total = means.sum() / 2
        if total < NOISE:
            return 0.0, 0.0
        if variable.is_number:
            scaled = values / np.abs(values).max()
            basis = _centered_basis(scaled[:, None] / scaled.std())
        else:
            basis = _centered_basis(variable.columns(known))
        r2 = float(-np.einsum("ij,ij", squares @ basis, basis) / 2 / total)

        codes = crossed(subjects[known])
        adding = averaging(codes).sign()
        sums = adding @ basis
        within = (
            np.einsum("ij,ij", (squares * (codes[:, None] == codes)) @ basis, basis)
            - 2 * np.einsum("ij,ij", adding @ (means[:, None] * basis), sums)
            + means.mean() * (sums**2).sum()
        )
        chance = -within / 2 / total * len(sums) / max(len(sums) - 1, 1)
        return r2, float((r2 - chance) / (1 - chance)) if chance < 1 - NOISE else 0.0


def _centered_basis(columns: np.ndarray) -> np.ndarray:
    return orthonormal_basis(columns - columns.mean(axis=0))
