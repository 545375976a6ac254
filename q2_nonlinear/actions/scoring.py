"""What `separability` and the scan share: one set of shuffles, and the tables of their scores."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from q2_nonlinear.actions.labellings import class_order, study_shuffles
from q2_nonlinear.algorithms.foil import Foil
from q2_nonlinear.algorithms.ranking import Separation, best_null, merit, p_values
from q2_nonlinear.algorithms.settings import MEASURES
from q2_nonlinear.artifacts.scan import Scored, Trial
from q2_nonlinear.artifacts.separability import (
    READ_DEPTH,
    SCORE_COLUMNS,
    WHOLE_TABLE,
    SampleMap,
    Separability,
)
from q2_patterns.linalg.ordination import axis_names
from q2_patterns.linalg.spectra import Axes
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.study import Record, Samples, Study
from q2_patterns.study.normalization import NORMALIZATIONS, Matrix


class Scorer:
    """Scores points of the same samples against the same shuffles."""

    def __init__(
        self,
        samples: Samples,
        positive_classes: Sequence[str] | None,
        permutations: int,
        random_state: int,
        n_jobs: int,
    ) -> None:
        self._samples, self._random_state, self._n_jobs = samples, random_state, n_jobs
        self._order = class_order(samples, positive_classes or (), "positive_classes")
        self.shuffles = study_shuffles(samples, permutations, random_state)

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

    def trial(self, record: Record, measure: str, dimensions: int) -> Trial:
        classes, shuffles = self._samples.classes, self.shuffles
        settings = {
            "axes scored": dimensions,
            "positive classes, in order": ", ".join(classes.names[c] for c in self._order[:-1]),
            "seed": self._random_state,
        }
        cautions = []
        if len(shuffles.labels) < 20:
            cautions.append(f"With {shuffles.description}, no p-value can fall below 0.05.")
        record = record.noting(settings, validation=shuffles.description, cautions=cautions)
        table = pd.DataFrame({"class": classes.values}, index=self._samples.index)
        return Trial(table, measure, dimensions, shuffles.exact, record)


def ranked(scored: Iterable[Scored], measure: str) -> list[Scored]:
    """The ordinations, best first. In a dead heat the linear one wins, as the simpler."""
    return sorted(
        (one for one in scored if one.axes is not None),
        key=lambda one: (merit(one.separation, measure), one.kind != "linear", one.place),
    )


def summarize(trial: Trial, scored: Sequence[Scored], foil: Foil | None = None) -> Separability:
    ordinations = ranked(scored, trial.measure)
    references = [one for one in scored if one.axes is None]
    null = best_null([one.separation for one in ordinations])
    kinds = dict.fromkeys(one.kind for one in ordinations)
    shown = [next(one for one in ordinations if one.kind == kind) for kind in kinds]
    return Separability(
        scores=_score_rows(ordinations, null, trial.exact),
        references=_score_rows(references, None, trial.exact),
        measure=trial.measure,
        dimensions=trial.dimensions,
        null=pd.DataFrame(null, columns=list(MEASURES)),
        maps=tuple(
            sample_map(one.name, trial.classes.index, one.axes) for one in shown if one.axes
        ),
        pairs=pd.concat([pair_rows(one, trial) for one in shown], ignore_index=True),
        classes=trial.classes,
        foil=foil,
        record=trial.record.noting(cautions=_cautions(ordinations[0], scored)),
    )


def sample_map(name: str, index: pd.Index, axes: Axes) -> SampleMap:
    coordinates = pd.DataFrame(axes.coordinates, index, axis_names(axes.coordinates.shape[1]))
    return SampleMap(name, coordinates, axes.proportions, axes.tree)


def pair_rows(scored: Scored, trial: Trial) -> pd.DataFrame:
    names = np.array(list(trial.record.class_sizes), dtype=object)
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
