"""Scores any points of a study's samples against its outcome, all on the same shuffles."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from q2_nonlinear.algorithms.ranking import Separation
from q2_patterns.data.normalization import Matrix
from q2_patterns.design.design import Design
from q2_patterns.runtime.work import seeded
from q2_patterns.study import Samples

# With fewer means than this in a class, many shuffles would separate the classes perfectly too.
FEWEST_MEANS = 5


@dataclass(frozen=True)
class Scoring:
    """How ordinations are to be scored, as the actions' parameters name it."""

    positive_classes: Sequence[str] | None = None
    measure: str = "roc"
    number_of_dimensions: int = 2
    permutations: int = 1000
    random_state: int = 0


class Scorer:
    """The samples of one subject and label count as one point, their mean, unless those are few.

    Either way, shuffles move them together.
    """

    def __init__(self, samples: Samples, design: Design, scoring: Scoring, n_jobs: int) -> None:
        if design.numeric and scoring.positive_classes:
            raise ValueError(
                f"`positive_classes` needs classes, and {samples.record.column!r} was read as a "
                "number. Leave it out, or set `outcome_type` to 'classes'."
            )
        self.averages = design.units.size < design.size and (
            design.numeric or design.subjects_by_group.min() >= FEWEST_MEANS
        )
        self._design, self._n_jobs = design, n_jobs
        self._units = design.units if self.averages else design
        named = scoring.positive_classes or ()
        first = [samples.classes.code_of(name, "positive_classes") for name in named]
        rest = () if design.numeric else design.classes.positive_order
        self.order = list(dict.fromkeys([*first, *rest]))
        rng = seeded(scoring.random_state, "shuffles")
        self.shuffles = self._units.shuffles(scoring.permutations, rng)

    def score(self, points: Matrix) -> Separation:
        from q2_nonlinear.algorithms.psi import separation

        units, points = self._units, self._design.unit_means(points) if self.averages else points
        if units.numeric:
            return self._following(points)
        if units.adjusted:
            points = units.adjustment.residuals(points)
        return separation(points, units.labels, self.order, self.shuffles.labels, self._n_jobs)

    @cached_property
    def _contrasts(self) -> np.ndarray:
        """Of a number, and then of each of its shuffles (rows)."""
        return self._units.contrasts(np.vstack([self._units.labels, self.shuffles.labels]))[..., 0]

    def _following(self, points: np.ndarray) -> Separation:
        left = self._units.adjustment.residuals(points)
        basis, lengths, _ = np.linalg.svd(left, full_matrices=False)
        basis = basis[:, lengths > 1e-9 * np.linalg.norm(points)]
        explained = ((self._contrasts @ basis) ** 2).sum(axis=1)
        return Separation.of_number(explained[0], explained[1:])
