"""Learns a scorecard, and says how it does on held-out samples."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.taxonomy import SUMMED_RANKS, taxon_members
from q2_patterns.design.design import Design
from q2_patterns.design.privacy import fewest_described
from q2_patterns.inference.harness import Fold, Learner, Task, cross_predict
from q2_patterns.models.baselines import (
    READ_DEPTH,
    RICHNESS,
    baselines_for,
    log_depth,
    log_richness,
)
from q2_patterns.study import Record, Study
from q2_patterns.study.sharing import shareable
from q2_patterns.study.training_table import TrainingTable
from q2_rulemine.algorithms.disclosure import pooled_bins
from q2_rulemine.algorithms.learners import (
    BaselineLearner,
    CardLearner,
    FittedCard,
    ForestLearner,
    held_out_margins,
)
from q2_rulemine.algorithms.scorecard import fitted_slope
from q2_rulemine.algorithms.settings import CardSettings, default_folds
from q2_rulemine.algorithms.sorted_table import FoldSource
from q2_rulemine.analyses.outer_folds import (
    CARD,
    FOREST,
    confirmed_scores,
    held_out_calls,
    outer_folds,
)
from q2_rulemine.analyses.scorecards import (
    CardParameters,
    CardScores,
    Scorecard,
    members_of,
    passing_total,
)

# A taxon with this share in one of its parts would only repeat that part's line.
LARGEST_PART = 0.95


@dataclass(frozen=True)
class CardRun:
    """A card from all samples, with its learner and what that predicted in the outer folds."""

    card: Scorecard
    learner: CardLearner
    folds: list[Fold]
    source: FoldSource
    record: Record  # Whole, where the card's says nothing of any one person.


def validate_card(
    study: Study,
    taxonomy: pd.Series | None,
    settings: CardSettings,
    n_folds: int | None,
    seed: int,
    n_jobs: int = 1,
) -> CardScores:
    """The card, scored beside a random forest and the baselines."""
    tasks = outer_folds(study, study.fold_count(n_folds, default_folds(study.design)), seed)
    rivals = {FOREST: ForestLearner(settings.normalization), **baseline_learners(study)}
    run = run_card(study, taxonomy, settings, tasks, rivals, seed, n_jobs)
    return card_scores(study, run, rivals, seed, n_jobs)


def baseline_learners(study: Study) -> dict[str, Learner]:
    summaries = {RICHNESS: log_richness, READ_DEPTH: log_depth}
    return {f"{name} alone": BaselineLearner(summaries[name]) for name in baselines_for(study)}


def card_scores(
    study: Study, run: CardRun, rivals: Mapping[str, Learner], seed: int, n_jobs: int
) -> CardScores:
    learners = {CARD: run.learner, **rivals}
    validation = confirmed_scores(
        learners, run.source, study.design, run.folds, "auroc", seed, n_jobs
    )
    curves, class_curves = validation.curves.head(0), validation.class_curves.head(0)
    summary = replace(validation, curves=curves, class_curves=class_curves)
    card = replace(run.card, validation=summary)
    return CardScores(validation, held_out_calls(study, run.folds, CARD), run.record, card)


def run_card(
    study: Study,
    taxonomy: pd.Series | None,
    settings: CardSettings,
    tasks: Sequence[Task],
    rivals: Mapping[str, Learner],
    seed: int,
    n_jobs: int,
    source: FoldSource | None = None,
) -> CardRun:
    counts, design, names = study.counts, study.design, study.classes.names
    taxon_ids, sums = _taxa_to_sum(study, taxonomy)
    ids = np.r_[study.feature_ids, taxon_ids]
    learner = CardLearner(settings.normalization, settings.n_rules, sums)
    source = source or FoldSource(counts, design)
    folds, fold_cards = cross_predict(
        {CARD: learner, **rivals}, source, design, tasks, seed, n_jobs, note=lambda card, *_: card
    )
    delivered = learner.fit(source, design, seed)
    held_out = held_out_margins(fold_cards, folds, counts)
    lines = _lines(delivered, fold_cards, ids, names)

    def features_used(other: Design) -> tuple[str, ...]:
        fitted = learner.fit(source, other, seed)
        return tuple(_lines(fitted, fold_cards, ids, names)["feature"].unique())

    record = _record(study, settings, taxon_ids.size, len(tasks), seed)
    card = Scorecard(
        lines=lines,
        cuts={names[tally.label]: tally.cut for tally in delivered.tallies},
        class_names=names,
        slope=fitted_slope(held_out, design),
        normalization=settings.normalization,
        taxa=members_of(
            np.intersect1d(lines["feature"], taxon_ids), _known_ids(study, taxonomy), taxonomy
        ),
        totals=_totals(delivered, held_out, design),
        training_table=TrainingTable.of(study),
        record=shareable(record, study),
        unadjusted_features=design.ignoring_confounders(features_used),
    )
    return CardRun(card, learner, folds, source, record)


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
    rows = []
    for label, conditions, points, cut in card.tallies:
        met = np.floor(cut / points) + np.ceil(held_out[:, label] / points)
        totals = points * met.clip(0, len(conditions)).astype(np.int64)
        first_above = passing_total(cut, points)
        for lowest, side in ((0, totals < first_above), (first_above, totals >= first_above)):
            own, is_member = totals[side], design.labels[side] == label
            pools = pooled_bins(own, design.subjects[side], fewest_described(design))
            starts = [lowest, *(own[pool].max() + points for pool in pools)]
            counts = [(pool.size, is_member[pool].sum()) for pool in pools] or [(0, 0)]
            name = design.class_names[label]
            rows += [(name, start, *count) for start, count in zip(starts, counts, strict=False)]
    return pd.DataFrame(rows, columns=["class", "total", "samples", "of_class"])
