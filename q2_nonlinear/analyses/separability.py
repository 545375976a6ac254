"""How well ordinations show an outcome: the result of `separability` and of a scan."""

from dataclasses import dataclass

import pandas as pd

from q2_nonlinear.algorithms.settings import MEASURES, R2
from q2_nonlinear.analyses.lda import LDABaseline
from q2_nonlinear.analyses.maps import SampleMap
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record

WHOLE_TABLE, READ_DEPTH = "HD", "read depth"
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
    foil: LDABaseline | None
    record: Record
    beats_chance: bool
    # `scores` as they would be without allowing for the confounders.
    unadjusted: pd.DataFrame | None = None
    variables: pd.DataFrame | None = None  # by id: the subjects and confounders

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
    def numeric(self) -> bool:
        return self.measure == R2
