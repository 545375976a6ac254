"""What `separability` and the scan share: scoring ordinations, and the tables of their scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.ranking import Separation, best_null, merit, p_values
from q2_nonlinear.algorithms.settings import R2
from q2_nonlinear.analyses.lda import LDABaseline
from q2_nonlinear.analyses.maps import other_variables, outcome_values, sample_map
from q2_nonlinear.analyses.scorer import Scorer, Scoring
from q2_nonlinear.analyses.separability import (
    READ_DEPTH,
    SCORE_COLUMNS,
    WHOLE_TABLE,
    Separability,
    measures_with,
)
from q2_patterns.data.normalization import NORMALIZATIONS
from q2_patterns.design.design import Design
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.linalg.spectra import Axes
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record, Samples, Study
from q2_patterns.study.depth_rule import allowing_for_depth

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


class StudyScorer:
    """Scores a study's ordinations under its design and, if it has confounders, without them."""

    def __init__(self, samples: Samples, scoring: Scoring, n_jobs: int, any_given: bool) -> None:
        """`any_given` is whether some ordination comes from elsewhere, and so was not thinned."""
        self._samples, self._scoring, self._design = samples, scoring, samples.design
        self._scorer = self._of_references = Scorer(samples, samples.design, scoring, n_jobs)
        if any_given and isinstance(samples, Study) and samples.unthinned is not None:
            self._design = allowing_for_depth(samples, "A given ordination is not thinned.").design
            self._scorer = Scorer(samples, self._design, scoring, n_jobs)
        self._unadjusted = None
        if self._design.adjusted:
            self._unadjusted = Scorer(samples, self._design.without_confounders(), scoring, n_jobs)

    def scored(self, name: str, kind: str, axes: Axes) -> Scored:
        points = axes.coordinates[:, : self._scoring.number_of_dimensions]
        unadjusted = None if self._unadjusted is None else self._unadjusted.score(points)
        return Scored(name, kind, self._scorer.score(points), axes, unadjusted=unadjusted)

    def references(self, study: Study, normalization: str) -> list[Scored]:
        """Read depth, where it varies, and the whole table, where the paper's score applies."""
        points = (
            {WHOLE_TABLE: study.normalized(normalization)} if plain_classes(study.design) else {}
        )
        if study.record.depth is not None and study.record.depth.varies:
            points[READ_DEPTH] = _given_depths(study)[:, np.newaxis]
        return [
            Scored(name, "reference", self._of_references.score(x)) for name, x in points.items()
        ]

    def context(self, record: Record) -> ScanContext:
        samples, scoring, shuffles = self._samples, self._scoring, self._scorer.shuffles
        settings: dict[str, object] = {"axes scored": scoring.number_of_dimensions}
        if not samples.design.numeric:
            positive = (samples.classes.names[code] for code in self._scorer.order[:-1])
            settings["positive classes, in order"] = ", ".join(positive)
        record, cautions = replace(record, least_p=self._design.least_p), []
        if record.can_tell and 1 / (shuffles.count + 1) > SIGNIFICANT:
            cautions.append(f"With {shuffles.description}, no p-value can fall below 0.05.")
        return ScanContext(
            pd.DataFrame({"class": outcome_values(samples)}, index=samples.index),
            R2 if samples.design.numeric else scoring.measure,
            scoring.number_of_dimensions,
            shuffles.exact,
            record.noting(
                settings | {"seed": scoring.random_state},
                parameters={
                    "averaged": self._scorer.averages,
                    "depth_is_confounder": self._design is not samples.design,
                },
                validation=shuffles.description,
                cautions=cautions,
            ),
            references_exact=self._of_references.shuffles.exact,
            unadjusted_exact=self._unadjusted is not None and self._unadjusted.shuffles.exact,
            variables=other_variables(samples),
        )


def plain_classes(design: Design) -> bool:
    """Whether the paper's scores of the whole table apply: they know no numbers or confounders."""
    return not design.numeric and not design.adjusted


def _given_depths(study: Study) -> np.ndarray:
    depths = (study.unthinned or study).depths
    assert depths is not None
    return depths


def score_ordination(
    samples: Samples,
    points: np.ndarray,
    proportions: np.ndarray,
    normalization: str,
    scoring: Scoring,
    n_jobs: int = 1,
) -> Separability:
    """Scores one ordination and, if `samples` come with their table, the references."""
    dimensions = min(scoring.number_of_dimensions, points.shape[1])
    scorer = StudyScorer(
        samples, replace(scoring, number_of_dimensions=dimensions), n_jobs, any_given=True
    )
    context = scorer.context(samples.record)
    axes = Axes(points, (points**2).sum(axis=0), proportions)
    scored = scorer.scored("ordination", "given", axes)
    _require_lines(scored, context)
    kept = Axes(points[:, :KEPT_AXES], axes.eigenvalues[:KEPT_AXES], proportions[:KEPT_AXES])
    references = scorer.references(samples, normalization) if isinstance(samples, Study) else []
    return summarize(context, [replace(scored, axes=kept), *references])


def _require_lines(scored: Scored, context: ScanContext) -> None:
    flat = np.flatnonzero(scored.separation.same_medians)
    if flat.size:
        pair = _pair_rows(scored, context).loc[flat[0], ["positive", "negative"]]
        raise ValueError(
            "Two classes have the same median on every scored axis, so there is no line to "
            "project them on. Raise `number_of_dimensions`, or use another ordination. They are "
            f"{some_of(pair)}."
        )


def ranked(scored: Iterable[Scored], measure: str) -> list[Scored]:
    """The ordinations, best first. In a dead heat the linear one wins, as the simpler."""
    place = measures_with(measure).index(measure)
    return sorted(
        (one for one in scored if one.axes is not None),
        key=lambda one: (merit(one.separation, place), one.kind != "linear", one.place),
    )


def summarize(
    context: ScanContext, scored: Sequence[Scored], lda: LDABaseline | None = None
) -> Separability:
    measure, ordinations = context.measure, ranked(scored, context.measure)
    scores = _score_rows(
        ordinations, measure, context.exact, stratified=ordinations[0].unadjusted is not None
    )
    references = [one for one in scored if one.axes is None]
    plain = [replace(one, separation=one.unadjusted) for one in ordinations if one.unadjusted]
    references_exact = (
        context.exact if context.references_exact is None else context.references_exact
    )
    kinds = dict.fromkeys(one.kind for one in ordinations)
    shown = [next(one for one in ordinations if one.kind == kind) for kind in kinds]
    p_value = scores.loc[scores["measure"] == measure, "p_value"].iloc[0]
    return Separability(
        scores=scores,
        references=_score_rows(references, measure, references_exact, rivals=False),
        measure=measure,
        dimensions=context.dimensions,
        null=pd.DataFrame(
            best_null([one.separation for one in ordinations]), columns=measures_with(measure)
        ),
        maps=tuple(
            sample_map(one.name, context.classes.index, one.axes) for one in shown if one.axes
        ),
        pairs=pd.concat([_pair_rows(one, context) for one in shown], ignore_index=True),
        classes=context.classes,
        foil=lda,
        record=context.record.noting(cautions=_cautions(ordinations[0], scored)),
        beats_chance=bool(context.record.can_tell and p_value <= SIGNIFICANT),
        unadjusted=_score_rows(ranked(plain, measure), measure, context.unadjusted_exact)
        if plain
        else None,
        variables=context.variables,
    )


def _pair_rows(scored: Scored, context: ScanContext) -> pd.DataFrame:
    names = np.array(list(context.record.class_sizes), dtype=object)
    positive, negative = names[scored.separation.pair_classes.T]
    measures = dict(zip(measures_with(context.measure), scored.separation.pairs.T, strict=True))
    return pd.DataFrame(
        {"ordination": scored.name, "positive": positive, "negative": negative, **measures}
    )


def _score_rows(
    scored: Sequence[Scored],
    measure: str,
    exact: bool,
    rivals: bool = True,
    stratified: bool = False,
) -> pd.DataFrame:
    """The p-values of `rivals` allow for the choice among them."""
    separations = [one.separation for one in scored]
    alone = [p_values([separation], exact)[0] for separation in separations]
    corrected = p_values(separations, exact, stratified) if rivals else alone
    rows = [
        (
            one.name,
            name,
            one.separation.psi[k],
            one.separation.null[:, k].mean(),
            p[k],
            own[k],
            one.kind,
        )
        for one, p, own in zip(scored, corrected, alone, strict=True)
        for k, name in enumerate(measures_with(measure))
    ]
    return pd.DataFrame(rows, columns=list(SCORE_COLUMNS))


def _cautions(best: Scored, scored: Sequence[Scored]) -> Iterable[str]:
    keeps_depth = best.normalization and not NORMALIZATIONS[best.normalization].depth_free
    if keeps_depth and any(one.name == READ_DEPTH for one in scored):
        yield (
            f"The best ordination uses the normalisation {best.normalization!r}, which leaves "
            "differences in read depth in the table. See whether its picture survives "
            "'log-relative'."
        )
    flat = sorted(one.name for one in scored if one.separation.same_medians.any())
    if flat:
        yield (
            f"Two classes have the same median in {counted(len(flat), 'case')} "
            f"({some_of(flat)}), so no line separates them there, and that pair scores as a tie."
        )
