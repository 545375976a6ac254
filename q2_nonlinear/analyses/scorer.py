"""Scores any points of a study's samples against its outcome, all on the same shuffles."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from q2_nonlinear.algorithms.ranking import Separation
from q2_patterns.data.normalization import Matrix
from q2_patterns.design.design import Design
from q2_patterns.design.draws import Draws
from q2_patterns.design.shuffles import Shuffles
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
    """The points are the frame's rows, which may be the means of subjects, unless those are few."""

    def __init__(self, samples: Samples, design: Design, scoring: Scoring, n_jobs: int) -> None:
        if design.numeric and scoring.positive_classes:
            raise ValueError(
                f"`positive_classes` needs classes, and {samples.record.column!r} was read as a "
                "number. Leave it out, or set `outcome_type` to 'classes'."
            )
        self._design, self._n_jobs = design, n_jobs
        named = scoring.positive_classes or ()
        first = [samples.classes.code_of(name, "positive_classes") for name in named]
        rest = () if design.numeric else design.classes.positive_order
        self.order = list(dict.fromkeys([*first, *rest]))
        permutations, rng = scoring.permutations, seeded(scoring.random_state, "shuffles")
        frame, rows = design.frame, design.even_rows
        self.averages = frame.size < rows.size and (
            design.numeric or design.subjects_by_group.min() >= FEWEST_MEANS
        )
        self._tested = design.take(frame.samples if self.averages else rows)
        self.shuffles: Draws | Shuffles = (
            design.draws(permutations, rng)
            if design.numeric
            else self._tested.shuffles(permutations, rng)
        )

    def score(self, points: Matrix) -> Separation:
        from q2_nonlinear.algorithms.psi import separation

        if isinstance(self.shuffles, Draws):
            return self._following(points)
        design, tested = self._design, self._tested
        points = design.frame.gather @ points if self.averages else points[design.even_rows]
        if design.adjusted:
            points = tested.confounders.residuals(points)
        return separation(points, tested.labels, self.order, self.shuffles.labels, self._n_jobs)

    @cached_property
    def _contrasts(self) -> np.ndarray:
        """A row for the real number, and then one for each of its draws."""
        assert isinstance(self.shuffles, Draws)
        return self.shuffles.contrasts()[..., 0]

    def _following(self, points: np.ndarray) -> Separation:
        basis, lengths, _ = np.linalg.svd(self._design.frame(points), full_matrices=False)
        basis = basis[:, lengths > 1e-9 * np.linalg.norm(points)]
        explained = ((self._contrasts @ basis) ** 2).sum(axis=1)
        return Separation.of_number(explained[0], explained[1:])
