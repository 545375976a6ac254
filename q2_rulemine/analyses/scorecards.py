"""Learns a scorecard, and says how it does on held-out samples."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax

from q2_patterns.data.normalization import NORMALIZATIONS, fit_normalization
from q2_patterns.data.taxonomy import SUMMED_RANKS, taxon_members
from q2_patterns.design.design import Design
from q2_patterns.inference.harness import Fold, Learner, Task, cross_predict
from q2_patterns.results.held_out import HeldOutScores
from q2_patterns.runtime.stored import require_columns, require_finite, stored
from q2_patterns.study import Record, Study
from q2_patterns.study.training_table import TrainingTable
from q2_rulemine.algorithms.learners import (
    CardLearner,
    FittedCard,
    ForestLearner,
    held_out_margins,
)
from q2_rulemine.algorithms.rule_list import Condition
from q2_rulemine.algorithms.scorecard import Tally, fitted_slope, margins
from q2_rulemine.algorithms.settings import CARD_NORMALIZATIONS, CardSettings, default_folds
from q2_rulemine.algorithms.sorted_table import rule_values
from q2_rulemine.analyses.outer_folds import (
    CARD,
    FOREST,
    confirmed_scores,
    held_out_calls,
    outer_folds,
)
from q2_rulemine.analyses.prediction import RuleModel

# A taxon with this share in one of its parts would only repeat that part's line.
LARGEST_PART = 0.95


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
    totals: pd.DataFrame  # class, total, samples, of_class: of held-out samples
    training_table: TrainingTable
    record: Record
    # What the card uses when confounders are ignored.
    unadjusted_features: tuple[str, ...] | None = None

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
        named, ids = _members_of(self.taxa, feature_ids, taxonomy), pd.Index(feature_ids)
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

    def as_text(self) -> str:
        rows = [
            f"# Values: {NORMALIZATIONS[self.normalization].description}.",
            "# A sample is of the class whose total is furthest above its cut.",
        ]
        if len(self.cuts) == 1:
            rows.append("# Below the cut, it is of the other class.")
        for name, cut in self.cuts.items():
            rows.append(f"{name} (cut {cut:g}):")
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


@dataclass(frozen=True)
class CardRun:
    """A card from all samples, with its learner and what that predicted in the outer folds."""

    card: Scorecard
    learner: CardLearner
    folds: list[Fold]


def validate_card(
    study: Study,
    taxonomy: pd.Series | None,
    settings: CardSettings,
    n_folds: int | None,
    seed: int,
    n_jobs: int = 1,
) -> CardScores:
    """The card, scored beside a random forest."""
    tasks = outer_folds(study, study.fold_count(n_folds, default_folds(study.design)), seed)
    rivals = {FOREST: ForestLearner(settings.normalization)}
    run = run_card(study, taxonomy, settings, tasks, rivals, seed, n_jobs)
    return card_scores(study, run, rivals, seed, n_jobs)


def card_scores(
    study: Study, run: CardRun, rivals: Mapping[str, Learner], seed: int, n_jobs: int
) -> CardScores:
    learners = {CARD: run.learner, **rivals}
    validation = confirmed_scores(learners, study, run.folds, "auroc", seed, n_jobs)
    return CardScores(validation, held_out_calls(study, run.folds, CARD), run.card.record, run.card)


def run_card(
    study: Study,
    taxonomy: pd.Series | None,
    settings: CardSettings,
    tasks: Sequence[Task],
    rivals: Mapping[str, Learner],
    seed: int,
    n_jobs: int,
) -> CardRun:
    counts, design, names = study.counts, study.design, study.classes.names
    taxon_ids, sums = _taxa_to_sum(study, taxonomy)
    ids = np.r_[study.feature_ids, taxon_ids]
    learner = CardLearner(settings.normalization, settings.n_rules, sums)
    folds, fold_cards = cross_predict(
        {CARD: learner, **rivals}, counts, design, tasks, seed, n_jobs, note=lambda card, *_: card
    )
    delivered = learner.fit(counts, design, seed)
    held_out = held_out_margins(fold_cards, folds, counts)
    lines = _lines(delivered, fold_cards, ids, names)

    def features_used(other: Design) -> tuple[str, ...]:
        fitted = learner.fit(counts, other, seed)
        return tuple(_lines(fitted, fold_cards, ids, names)["feature"].unique())

    card = Scorecard(
        lines=lines,
        cuts={names[tally.label]: tally.cut for tally in delivered.tallies},
        class_names=names,
        slope=fitted_slope(held_out, design),
        normalization=settings.normalization,
        taxa=_members_of(
            np.intersect1d(lines["feature"], taxon_ids), _known_ids(study, taxonomy), taxonomy
        ),
        totals=_totals(delivered, held_out, design),
        training_table=TrainingTable.of(study),
        record=_record(study, settings, taxon_ids.size, len(tasks), seed),
        unadjusted_features=design.ignoring_confounders(features_used),
    )
    return CardRun(card, learner, folds)


def _record(study: Study, settings: CardSettings, n_taxa: int, n_folds: int, seed: int) -> Record:
    folds = study.describe_folds(n_folds, default_folds(study.design))
    shown = {"normalisation": settings.normalization, "taxa offered to the card": n_taxa}
    return study.record.noting(
        shown | {"seed": seed},
        parameters=CardParameters(settings.n_rules, n_taxa, folds, seed),
        validation=f"The card was learned again in each fold of {folds}.",
    )


def _known_ids(study: Study, taxonomy: pd.Series | None) -> list[str]:
    """A taxon's members that these samples lack must count in samples that have them."""
    listed = [] if taxonomy is None else taxonomy.index
    return sorted({*study.feature_ids, *study.zero_feature_ids, *listed})


def _taxa_to_sum(
    study: Study, taxonomy: pd.Series | None
) -> tuple[np.ndarray, sparse.csc_matrix | None]:
    """The taxa that are more than one feature or smaller taxon under another name."""
    ids, members = taxon_members(study.feature_ids, taxonomy)
    members, kept = members.tocsc(), []
    amounts = np.asarray(study.counts.sum(axis=0)).ravel()
    largest_part = amounts.copy()
    for rank in SUMMED_RANKS:
        for column in np.flatnonzero([name.endswith(f"({rank})") for name in ids]):
            rows = members.indices[members.indptr[column] : members.indptr[column + 1]]
            if largest_part[rows].max() < LARGEST_PART * amounts[rows].sum():
                largest_part[rows] = amounts[rows].sum()
                kept.append(column)
    # Transformed values cannot be summed.
    if not kept or study.counts.min() < 0:
        return ids[:0], None
    return ids[kept], members[:, kept]


def _members_of(
    taxa: Iterable[str], feature_ids: Sequence[str] | np.ndarray, taxonomy: pd.Series | None
) -> dict[str, tuple[str, ...]]:
    members: dict[str, tuple[str, ...]] = dict.fromkeys(taxa, ())
    if members:
        ids, marks = taxon_members(feature_ids, taxonomy)
        for column in np.flatnonzero(pd.Index(ids).isin(members)):
            members[ids[column]] = tuple(feature_ids[row] for row in marks[:, column].nonzero()[0])
    return members


def _lines(
    card: FittedCard, fold_cards: Sequence[FittedCard], ids: np.ndarray, names: Sequence[str]
) -> pd.DataFrame:
    """A line recurs in a fold that uses its feature for the same class, in the same direction."""
    uses = Counter(
        (tally.label, feature, operator)
        for fold_card in fold_cards
        for tally in fold_card.tallies
        for feature, operator, _ in tally.conditions
    )
    rows = [
        (names[label], ids[feature], operator, at, points, uses[label, feature, operator])
        for label, conditions, points, _ in card.tallies
        for feature, operator, at in conditions
    ]
    columns = ["class", "feature", "operator", "threshold", "points", "recurrence"]
    lines = pd.DataFrame(rows, columns=columns).astype({"threshold": float, "points": int})
    return lines.assign(recurrence=lines["recurrence"].astype(float) / len(fold_cards))


def _totals(card: FittedCard, held_out: np.ndarray, design: Design) -> pd.DataFrame:
    """A fold's card has a cut of its own, so its totals are moved to bring the two cuts in line."""
    parts = []
    for label, conditions, points, cut in card.tallies:
        met = np.floor(cut / points) + np.ceil(held_out[:, label] / points)
        met, size = met.clip(0, len(conditions)).astype(np.int64), len(conditions) + 1
        columns = {
            "class": design.class_names[label],
            "total": points * np.arange(size),
            "samples": np.bincount(met, minlength=size),
            "of_class": np.bincount(met[design.labels == label], minlength=size),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)
