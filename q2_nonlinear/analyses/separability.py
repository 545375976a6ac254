"""How well ordinations show an outcome: the result of `separability` and of a scan."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.ranking import best_null, clearly_better, merit, p_values
from q2_nonlinear.algorithms.settings import MEASURES, R2, Setting
from q2_nonlinear.analyses.lda import LDABaseline
from q2_nonlinear.analyses.maps import SampleMap, sample_map
from q2_nonlinear.analyses.scorer import READ_DEPTH, ScanContext, Scored, ScoreSettings, StudyScorer
from q2_patterns.data.normalization import NORMALIZATIONS
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.linalg.spectra import Axes
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.stored import require_columns, stored, stored_as
from q2_patterns.study import Record, Samples, Study

# The most axes of a given ordination that its page offers.
KEPT_AXES = 10
SCORE_COLUMNS = ("ordination", "measure", "psi", "null_mean", "p_value", "uncorrected_p", "kind")


def measures_with(measure: str) -> tuple[str, ...]:
    """Every measure that is scored when this one ranks."""
    return (R2,) if measure == R2 else MEASURES


@stored
@dataclass(frozen=True)
class Separability:
    # A row per ordination and measure, the best ordination first. `kind` is 'linear' or
    # 'nonlinear' in a scan, and 'given' for a single ordination.
    scores: pd.DataFrame
    # The same for the whole table and for read depth, which are never ranked with ordinations.
    references: pd.DataFrame
    measure: str  # The one that ranks.
    dimensions: int
    null: pd.DataFrame  # A row per shuffle: the best score of any ordination, by measure.
    maps: tuple[SampleMap, ...]  # The best ordination, then the best of the other kind.
    pairs: pd.DataFrame  # Of the maps: ordination, positive, negative, and each measure.
    classes: pd.DataFrame  # by id: class, which holds the numbers if the outcome is one
    lda: LDABaseline | None = field(metadata=stored_as("foil"))
    record: Record
    beats_chance: bool
    # `scores` as they would be without allowing for the confounders.
    unadjusted: pd.DataFrame | None = None
    variables: pd.DataFrame | None = None  # by id: the subjects and confounders
    # Bray-Curtis PCoA, if a scan tried it, and whether the best ordination is clearly better.
    familiar: SampleMap | None = None
    beats_familiar: bool = False

    def __post_init__(self) -> None:
        measures = measures_with(self.measure)
        require_columns(self.scores, "scores", *SCORE_COLUMNS)
        require_columns(self.references, "references", *SCORE_COLUMNS)
        require_columns(self.null, "shuffles", *measures)
        require_columns(self.pairs, "pairs", "ordination", "positive", "negative", *measures)
        require_columns(self.classes, "classes", "class")
        if self.ranking.empty or not self.maps:
            raise ValueError(f"No ordination has a score for the measure {self.measure!r}.")

    @property
    def ranking(self) -> pd.DataFrame:
        return self.scores[self.scores["measure"] == self.measure]

    @property
    def best(self) -> pd.Series:
        return self.ranking.iloc[0]

    @property
    def scanned(self) -> bool:
        return self.best["kind"] != "given"

    @property
    def is_of_a_number(self) -> bool:
        return self.measure == R2


def score_ordination(
    samples: Samples,
    points: np.ndarray,
    proportions: np.ndarray,
    normalization: str,
    settings: ScoreSettings,
    n_jobs: int = 1,
) -> Separability:
    """Scores one ordination and, if `samples` come with their table, the references."""
    dimensions = min(settings.number_of_dimensions, points.shape[1])
    scorer = StudyScorer(
        samples, replace(settings, number_of_dimensions=dimensions), n_jobs, any_given=True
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
    references_exact = (
        context.exact if context.references_exact is None else context.references_exact
    )
    kinds = dict.fromkeys(one.kind for one in ordinations)
    shown = [next(one for one in ordinations if one.kind == kind) for kind in kinds]
    p_value = scores.loc[scores["measure"] == measure, "p_value"].iloc[0]
    beats_chance = bool(context.record.can_tell and p_value <= SIGNIFICANT)
    familiar = _familiar(ordinations)
    separations = [one.separation for one in ordinations]

    def map_of(one: Scored) -> SampleMap:
        assert one.axes is not None
        return sample_map(one.name, context.classes.index, one.axes)

    return Separability(
        scores=scores,
        references=_score_rows(references, measure, references_exact, rivals=False),
        measure=measure,
        dimensions=context.dimensions,
        null=pd.DataFrame(best_null(separations), columns=measures_with(measure)),
        maps=tuple(map(map_of, shown)),
        pairs=pd.concat([_pair_rows(one, context) for one in shown], ignore_index=True),
        classes=context.classes,
        lda=lda,
        record=context.record.noting(cautions=_cautions(ordinations[0], scored)),
        beats_chance=beats_chance,
        unadjusted=_unadjusted_rows(ordinations, context),
        variables=context.variables,
        familiar=None if familiar is None else map_of(familiar),
        beats_familiar=(
            beats_chance
            and familiar is not None
            and clearly_better(separations, familiar.separation)
        ),
    )


def _familiar(ordinations: Sequence[Scored]) -> Scored | None:
    """Bray-Curtis PCoA: of proportions if the scan tried that, and else the first in its grid."""
    tried = [
        one
        for one in ordinations
        if one.normalization and one.name == Setting("pcoa", one.normalization, "braycurtis").name
    ]
    return min(tried, key=lambda one: (one.normalization != "relative", one.place), default=None)


def _unadjusted_rows(ordinations: Sequence[Scored], context: ScanContext) -> pd.DataFrame | None:
    plain = [replace(one, separation=one.unadjusted) for one in ordinations if one.unadjusted]
    if not plain:
        return None
    return _score_rows(ranked(plain, context.measure), context.measure, context.unadjusted_exact)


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
