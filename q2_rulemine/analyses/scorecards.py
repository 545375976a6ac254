"""A scorecard as it is stored and applied, and its held-out scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax

from q2_patterns.data.normalization import NORMALIZATIONS, fit_normalization
from q2_patterns.data.taxonomy import taxon_members
from q2_patterns.inference.scoring import Validation
from q2_patterns.results.held_out import HeldOutScores
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.stored import require_columns, require_finite, stored
from q2_patterns.study import Record, Study
from q2_patterns.study.training_table import TrainingTable
from q2_rulemine.algorithms.rule_list import Condition
from q2_rulemine.algorithms.scorecard import Tally, margins
from q2_rulemine.algorithms.settings import CARD_NORMALIZATIONS
from q2_rulemine.algorithms.sorted_table import rule_values
from q2_rulemine.analyses.prediction import RuleModel


@stored
@dataclass(frozen=True)
class Scorecard(RuleModel):
    """A sample is of the class whose total is furthest above its cut.

    Of two classes only one has a total, and a sample below its cut is of the other.
    """

    lines: pd.DataFrame  # class, feature, operator, threshold, points, recurrence
    cuts: dict[str, float]
    class_names: tuple[str, ...]
    # Probabilities are the softmax of this times the totals less their cuts.
    slope: float
    normalization: str
    # The ids of the members of each `feature` that is a whole taxon.
    taxa: dict[str, tuple[str, ...]]
    # class, total, samples, of_class: of the held-out samples from that total up to the next row's.
    totals: pd.DataFrame
    training_table: TrainingTable
    record: Record
    # What the card uses when confounders are ignored.
    unadjusted_features: tuple[str, ...] | None = None
    # Its held-out scores, without the curves, whose steps are single samples.
    validation: Validation | None = None

    def __post_init__(self) -> None:
        lines = self.lines
        parts = "class", "feature", "operator", "threshold", "points", "recurrence"
        require_columns(lines, "lines", *parts)
        require_columns(self.totals, "totals", "class", "total", "samples", "of_class")
        numbers = np.array([*lines["threshold"], *self.cuts.values(), self.slope])
        require_finite("scorecard", numbers)
        if not set(lines["operator"]) <= {"<=", ">"}:
            raise ValueError("An operator must be <= or >.")
        if not set(lines["class"]) <= set(self.cuts) <= set(self.class_names):
            raise ValueError("A line or a cut names a class that is not listed.")
        if self.normalization not in CARD_NORMALIZATIONS:
            raise ValueError(f"A scorecard cannot have the normalisation {self.normalization!r}.")

    @property
    def used_features(self) -> list[str]:
        return list(self.lines["feature"].unique())

    def lines_of(self, name: str) -> pd.DataFrame:
        return self.lines[self.lines["class"] == name]

    def trained_on(self) -> tuple[TrainingTable, str]:
        return self.training_table, self.normalization

    def lacking_in(self, study: Study, taxonomy: pd.Series | None) -> list[str]:
        listed = np.r_[study.feature_ids, study.zero_feature_ids]
        found = self._parts(listed, taxonomy).getnnz(axis=0)
        return [name for name, count in zip(self.used_features, found, strict=True) if not count]

    def classify(self, study: Study, taxonomy: pd.Series | None) -> tuple[np.ndarray, np.ndarray]:
        normalizer = fit_normalization(self.normalization, study.counts)
        parts = self._parts(study.feature_ids, taxonomy)
        values = rule_values(normalizer, study.counts, sums=parts)[:, study.feature_ids.size :]
        found = margins([self._tally(name) for name in self.cuts], values, len(self.class_names))
        return found.argmax(axis=1), softmax(self.slope * found, axis=1)

    def _parts(self, feature_ids: np.ndarray, taxonomy: pd.Series | None) -> sparse.csr_matrix:
        """Features x `used_features`, with a 1 where one counts towards the other."""
        named, ids = members_of(self.taxa, feature_ids, taxonomy), pd.Index(feature_ids)
        marks = [
            ids.isin([*self.taxa[name], *named[name]] if name in self.taxa else [name])
            for name in self.used_features
        ]
        return sparse.csr_matrix(np.reshape(marks, (-1, ids.size)).T, dtype=np.float64)

    def _tally(self, name: str) -> Tally:
        lines, used = self.lines_of(name), self.used_features
        conditions = tuple(
            Condition(used.index(line.feature), line.operator, line.threshold)
            for line in lines.itertuples()
        )
        points = max(lines["points"], default=1)
        return Tally(self.class_names.index(name), conditions, points, self.cuts[name])

    @property
    def other_class(self) -> str:
        """Of two classes, the one that has no points."""
        (other,) = set(self.class_names) - set(self.cuts)
        return other

    def how_to_call(self) -> str:
        """For the page and for `card.txt` alike."""
        if len(self.cuts) > 1:
            return (
                "Add up each class's points, and take away its cut. Call a sample the class that "
                "has the most left, or the first of those that tie."
            )
        ((name, cut),) = self.cuts.items()
        return (
            f"Add a point for each line that holds. Call a sample {name} if it has "
            f"{counted(passing_total(cut, 1), 'point')} or more, and otherwise {self.other_class}."
        )

    def as_text(self) -> str:
        rows = [
            f"# Values: {NORMALIZATIONS[self.normalization].description}.",
            f"# {self.how_to_call()}",
        ]
        for name, cut in self.cuts.items():
            rows.append(f"{name} (cut: {cut:g}):" if len(self.cuts) > 1 else f"{name}:")
            rows += [
                f"  +{line.points} if {line.feature} {line.operator} {float(line.threshold)!r}"
                for line in self.lines_of(name).itertuples()
            ]
        return "\n".join(rows) + "\n"


@stored
@dataclass(frozen=True)
class CardScores(HeldOutScores):
    card: Scorecard


@dataclass(frozen=True)
class CardParameters:
    n_rules: int
    n_taxa: int  # That the card could use beside the features.
    folds: str  # In words.
    random_state: int


def members_of(
    taxa: Iterable[str], feature_ids: Sequence[str] | np.ndarray, taxonomy: pd.Series | None
) -> dict[str, tuple[str, ...]]:
    members: dict[str, tuple[str, ...]] = dict.fromkeys(taxa, ())
    if members:
        ids, marks = taxon_members(feature_ids, taxonomy)
        for column in np.flatnonzero(pd.Index(ids).isin(members)):
            members[ids[column]] = tuple(feature_ids[row] for row in marks[:, column].nonzero()[0])
    return members


def passing_total(cut: float, points: int) -> int:
    """The lowest total above a cut, where each line earns `points`."""
    return int(cut // points + 1) * points
