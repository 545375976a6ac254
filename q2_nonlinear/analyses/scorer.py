"""Scores any points of a study's samples against its outcome, all on the same shuffles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.ranking import Separation
from q2_nonlinear.algorithms.settings import R2
from q2_nonlinear.analyses.maps import other_variables, outcome_values
from q2_patterns.data.normalization import Matrix
from q2_patterns.design.design import Design
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.linalg.spectra import Axes
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.runtime.work import seeded
from q2_patterns.study import Record, Samples, Study
from q2_patterns.study.depth_rule import allowing_for_depth

WHOLE_TABLE, READ_DEPTH = "HD", "read depth"
# With fewer means than this in a class, many shuffles would separate the classes perfectly too.
FEWEST_MEANS = 5


@dataclass(frozen=True)
class ScoreSettings:
    """How ordinations are to be scored, as the actions' parameters name it."""

    positive_classes: Sequence[str] | None = None
    measure: str = "roc"
    number_of_dimensions: int = 2
    permutations: int = 1000
    random_state: int = 0


@dataclass(frozen=True)
class ScoreParameters:
    """How they were scored, as the record keeps it."""

    averaged: bool = False  # Whether the points were the subjects' means.
    depth_is_confounder: bool = False


@stored
@dataclass(frozen=True)
class Scored:
    """An ordination or, with no `axes`, a reference."""

    name: str
    kind: str
    separation: Separation
    axes: Axes | None = None
    normalization: str | None = None
    place: int = 0  # In the scan's grid; it settles the last ties.
    unadjusted: Separation | None = None  # Without allowing for the confounders.


@stored
@dataclass(frozen=True)
class ScanContext:
    """What all the scores of a run have in common."""

    classes: pd.DataFrame  # by id: class
    measure: str
    dimensions: int
    exact: bool  # Whether the shuffles are all possible labellings.
    record: Record
    unadjusted_exact: bool = False
    variables: pd.DataFrame | None = None
    references_exact: bool | None = None  # None stands for `exact`.

    def __post_init__(self) -> None:
        require_columns(self.classes, "classes", "class")


class ClassScorer:
    """By the projection separability index: of the subjects' means, unless those are few."""

    def __init__(
        self, samples: Samples, design: Design, settings: ScoreSettings, n_jobs: int
    ) -> None:
        self._design, self._n_jobs, self.measure = design, n_jobs, settings.measure
        named = settings.positive_classes or ()
        first = [samples.classes.code_of(name, "positive_classes") for name in named]
        self._order = list(dict.fromkeys([*first, *design.classes.positive_order]))
        positive = (samples.classes.names[code] for code in self._order[:-1])
        self.described = {"positive classes, in order": ", ".join(positive)}
        # The paper's scores of the whole table know no confounders.
        self.suits_whole_table = not design.adjusted

        frame, rows = design.frame, design.even_rows
        self.averages = frame.size < rows.size and design.subjects_by_group.min() >= FEWEST_MEANS
        self._tested = design.take(frame.samples if self.averages else rows)
        rng = seeded(settings.random_state, "shuffles")
        self.shuffles = self._tested.shuffles(settings.permutations, rng)

    def score(self, points: Matrix) -> Separation:
        from q2_nonlinear.algorithms.psi import separation

        design, tested = self._design, self._tested
        points = design.frame.gather @ points if self.averages else points[design.even_rows]
        if design.adjusted:
            points = tested.confounders.residuals(points)
        return separation(points, tested.labels, self._order, self.shuffles.labels, self._n_jobs)


class NumberScorer:
    """By the share of the variance in the number's ranks that the points explain."""

    measure, suits_whole_table = R2, False

    def __init__(
        self, samples: Samples, design: Design, settings: ScoreSettings, n_jobs: int
    ) -> None:
        if settings.positive_classes:
            raise ValueError(
                f"`positive_classes` needs classes, and {samples.record.column!r} was read as a "
                "number. Leave it out, or set `outcome_type` to 'classes'."
            )
        self._frame = design.frame
        self.described: dict[str, str] = {}
        self.averages = design.frame.size < design.even_rows.size
        rng = seeded(settings.random_state, "shuffles")
        self.shuffles = design.draws(settings.permutations, rng)
        # A row for the real number, and then one for each of its draws.
        self._contrasts = self.shuffles.contrasts()[..., 0]

    def score(self, points: Matrix) -> Separation:
        basis, lengths, _ = np.linalg.svd(self._frame(points), full_matrices=False)
        basis = basis[:, lengths > 1e-9 * np.linalg.norm(points)]
        explained = ((self._contrasts @ basis) ** 2).sum(axis=1)
        return Separation.of_number(explained[0], explained[1:])


class StudyScorer:
    """Scores a study's ordinations under its design and, if it has confounders, without them."""

    def __init__(
        self, samples: Samples, settings: ScoreSettings, n_jobs: int, any_given: bool
    ) -> None:
        """`any_given` is whether some ordination comes from elsewhere, and so was not thinned."""

        def scorer_under(design: Design) -> ClassScorer | NumberScorer:
            kind = NumberScorer if design.numeric else ClassScorer
            return kind(samples, design, settings, n_jobs)

        self._samples, self._settings, self._design = samples, settings, samples.design
        self._scorer = self._of_references = scorer_under(samples.design)
        if any_given and isinstance(samples, Study) and samples.unthinned is not None:
            self._design = allowing_for_depth(samples, "A given ordination is not thinned.").design
            self._scorer = scorer_under(self._design)
        self._unadjusted = self._design.ignoring_confounders(scorer_under)

    @property
    def suits_whole_table(self) -> bool:
        return self._of_references.suits_whole_table

    def scored(self, name: str, kind: str, axes: Axes) -> Scored:
        points = axes.coordinates[:, : self._settings.number_of_dimensions]
        unadjusted = None if self._unadjusted is None else self._unadjusted.score(points)
        return Scored(name, kind, self._scorer.score(points), axes, unadjusted=unadjusted)

    def references(self, study: Study, normalization: str) -> list[Scored]:
        """Read depth, where it varies, and the whole table, where the paper's score applies."""
        points = {}
        if self.suits_whole_table:
            points[WHOLE_TABLE] = study.normalized(normalization)
        if study.record.depth is not None and study.record.depth.varies:
            points[READ_DEPTH] = _given_depths(study)[:, np.newaxis]
        return [
            Scored(name, "reference", self._of_references.score(x)) for name, x in points.items()
        ]

    def context(self, record: Record) -> ScanContext:
        samples, settings, shuffles = self._samples, self._settings, self._scorer.shuffles
        record, cautions = replace(record, least_p=self._design.least_p), []
        if record.can_tell and 1 / (shuffles.count + 1) > SIGNIFICANT:
            cautions.append(f"With {shuffles.description}, no p-value can fall below 0.05.")
        record = record.noting(
            {
                "axes scored": settings.number_of_dimensions,
                **self._scorer.described,
                "seed": settings.random_state,
            },
            parameters=ScoreParameters(self._scorer.averages, self._design is not samples.design),
            validation=shuffles.description,
            cautions=cautions,
        )
        return ScanContext(
            pd.DataFrame({"class": outcome_values(samples)}, index=samples.index),
            self._scorer.measure,
            settings.number_of_dimensions,
            shuffles.exact,
            record,
            references_exact=self._of_references.shuffles.exact,
            unadjusted_exact=self._unadjusted is not None and self._unadjusted.shuffles.exact,
            variables=other_variables(samples),
        )


def _given_depths(study: Study) -> np.ndarray:
    depths = (study.unthinned or study).depths
    assert depths is not None
    return depths
