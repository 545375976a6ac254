"""What `separability` and the scan share: one set of shuffles, and the tables of their scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.ranking import Separation, best_null, merit, p_values
from q2_nonlinear.algorithms.settings import MEASURES
from q2_nonlinear.analyses.labellings import class_order, study_shuffles
from q2_nonlinear.analyses.lda import LDABaseline
from q2_nonlinear.analyses.separability import (
    READ_DEPTH,
    SCORE_COLUMNS,
    WHOLE_TABLE,
    SampleMap,
    Separability,
)
from q2_patterns.linalg.ordination import axis_names
from q2_patterns.linalg.spectra import Axes
from q2_patterns.results.stored import require_columns, stored
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.study import Record, Samples, Study
from q2_patterns.study.normalization import NORMALIZATIONS, Matrix

# The most axes of a given ordination that its page offers.
KEPT_AXES = 10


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


@stored
@dataclass(frozen=True)
class ScanContext:
    """What all the scores of a run have in common."""

    classes: pd.DataFrame  # by id: class
    measure: str
    dimensions: int
    exact: bool  # Whether the shuffles are all possible labellings.
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.classes, "classes", "class")


@dataclass(frozen=True)
class Scoring:
    """How ordinations are to be scored, as the actions' parameters name it."""

    positive_classes: Sequence[str] | None
    measure: str
    number_of_dimensions: int
    permutations: int
    random_state: int


class Scorer:
    """Scores points of the same samples against the same shuffles."""

    def __init__(self, samples: Samples, scoring: Scoring, n_jobs: int) -> None:
        self._samples, self._scoring, self._n_jobs = samples, scoring, n_jobs
        self._order = class_order(samples, scoring.positive_classes or (), "positive_classes")
        self.shuffles = study_shuffles(samples, scoring.permutations, scoring.random_state)

    def score(self, points: Matrix) -> Separation:
        from q2_nonlinear.algorithms.psi import separation

        codes = self._samples.classes.codes
        return separation(points, codes, self._order, self.shuffles.labels, self._n_jobs)

    def references(self, study: Study, normalization: str) -> list[Scored]:
        """The whole table and, where it varies, read depth."""
        points = {WHOLE_TABLE: study.normalized(normalization)}
        if study.record.depth is not None and study.record.depth.varies:
            points[READ_DEPTH] = study.totals[:, np.newaxis]
        return [Scored(name, "reference", self.score(values)) for name, values in points.items()]

    def context(self, record: Record) -> ScanContext:
        classes, shuffles = self._samples.classes, self.shuffles
        settings = {
            "axes scored": self._scoring.number_of_dimensions,
            "positive classes, in order": ", ".join(classes.names[c] for c in self._order[:-1]),
            "seed": self._scoring.random_state,
        }
        cautions = []
        if len(shuffles.labels) < 20:
            cautions.append(f"With {shuffles.description}, no p-value can fall below 0.05.")
        record = record.noting(settings, validation=shuffles.description, cautions=cautions)
        table = pd.DataFrame({"class": classes.values}, index=self._samples.index)
        return ScanContext(
            table, self._scoring.measure, self._scoring.number_of_dimensions, shuffles.exact, record
        )


def score_ordination(
    samples: Samples,
    points: np.ndarray,
    proportions: np.ndarray,
    normalization: str,
    scoring: Scoring,
    n_jobs: int = 1,
) -> Separability:
    """Scores one ordination and, if `samples` come with their table, the references."""
    scoring = replace(
        scoring, number_of_dimensions=min(scoring.number_of_dimensions, points.shape[1])
    )
    scorer = Scorer(samples, scoring, n_jobs)
    context = scorer.context(samples.record)
    kept = points[:, :KEPT_AXES]
    axes = Axes(kept, (kept**2).sum(axis=0), proportions[:KEPT_AXES])
    scored = Scored(
        "ordination", "given", scorer.score(points[:, : scoring.number_of_dimensions]), axes
    )
    _require_lines(scored, context)
    references = scorer.references(samples, normalization) if isinstance(samples, Study) else []
    return summarize(context, [scored, *references])


def _require_lines(scored: Scored, context: ScanContext) -> None:
    flat = np.flatnonzero(scored.separation.same_medians)
    if flat.size:
        pair = _pair_rows(scored, context).loc[flat[0], ["positive", "negative"]]
        raise ValueError(
            f"The classes {some_of(pair)} have the same median on every scored axis, so there is "
            "no line to project them on. Raise `number_of_dimensions`, or use another ordination."
        )


def ranked(scored: Iterable[Scored], measure: str) -> list[Scored]:
    """The ordinations, best first. In a dead heat the linear one wins, as the simpler."""
    return sorted(
        (one for one in scored if one.axes is not None),
        key=lambda one: (merit(one.separation, measure), one.kind != "linear", one.place),
    )


def summarize(
    context: ScanContext, scored: Sequence[Scored], foil: LDABaseline | None = None
) -> Separability:
    ordinations = ranked(scored, context.measure)
    references = [one for one in scored if one.axes is None]
    null = best_null([one.separation for one in ordinations])
    kinds = dict.fromkeys(one.kind for one in ordinations)
    shown = [next(one for one in ordinations if one.kind == kind) for kind in kinds]
    return Separability(
        scores=_score_rows(ordinations, null, context.exact),
        references=_score_rows(references, None, context.exact),
        measure=context.measure,
        dimensions=context.dimensions,
        null=pd.DataFrame(null, columns=list(MEASURES)),
        maps=tuple(
            sample_map(one.name, context.classes.index, one.axes) for one in shown if one.axes
        ),
        pairs=pd.concat([_pair_rows(one, context) for one in shown], ignore_index=True),
        classes=context.classes,
        foil=foil,
        record=context.record.noting(cautions=_cautions(ordinations[0], scored)),
    )


def sample_map(name: str, index: pd.Index, axes: Axes) -> SampleMap:
    coordinates = pd.DataFrame(axes.coordinates, index, axis_names(axes.coordinates.shape[1]))
    return SampleMap(name, coordinates, axes.proportions, axes.tree)


def _pair_rows(scored: Scored, context: ScanContext) -> pd.DataFrame:
    names = np.array(list(context.record.class_sizes), dtype=object)
    positive, negative = names[scored.separation.pair_classes.T]
    measures = dict(zip(MEASURES, scored.separation.pairs.T, strict=True))
    return pd.DataFrame(
        {"ordination": scored.name, "positive": positive, "negative": negative, **measures}
    )


def _score_rows(scored: Sequence[Scored], rivals: np.ndarray | None, exact: bool) -> pd.DataFrame:
    """`rivals` is the null that corrects for the choice among the scored, if one is made."""
    rows = []
    for one in scored:
        psi, null = one.separation.psi, one.separation.null
        alone = p_values(psi, null, exact)
        corrected = alone if rivals is None else p_values(psi, rivals, exact)
        for k, measure in enumerate(MEASURES):
            numbers = psi[k], null[:, k].mean(), corrected[k], alone[k]
            rows.append((one.name, measure, *numbers, one.kind))
    return pd.DataFrame(rows, columns=list(SCORE_COLUMNS))


def _cautions(best: Scored, scored: Sequence[Scored]) -> Iterable[str]:
    if best.normalization is not None and not NORMALIZATIONS[best.normalization].depth_free:
        yield (
            f"The best ordination uses the normalisation {best.normalization!r}, which leaves "
            "differences in read depth in the table. If the table holds reads, see whether the "
            "separation survives 'log-relative' or rarefying."
        )
    flat = sorted(one.name for one in scored if one.separation.same_medians.any())
    if flat:
        yield (
            f"Two classes have the same median in {counted(len(flat), 'case')} "
            f"({some_of(flat)}), so no line separates them there, and that pair scores as a tie."
        )
