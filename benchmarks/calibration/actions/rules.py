"""Rankings, rules and scorecards. `ifs` and `ripper` claim no finding, and so have no rows.

These run the steps behind each verdict, and leave out those that have no part in it.
"""

from benchmarks.calibration.rows import calibrated, covering
from q2_patterns.inference.class_metrics import auroc, confusion_matrix, mcc
from q2_rulemine.actions.mcfs import mcfs
from q2_rulemine.algorithms.learners import RuleMiner
from q2_rulemine.algorithms.mcfs import largest_by_chance, rank_features
from q2_rulemine.algorithms.rule_settings import (
    PERMUTATIONS,
    CardSettings,
    IFSSettings,
    MCFSSettings,
    MiningSettings,
    RipperSettings,
    default_folds,
)
from q2_rulemine.analyses.held_out import RULES, outer_folds
from q2_rulemine.analyses.mining import hold_out, judge
from q2_rulemine.analyses.ranking import label_shuffles, training_of
from q2_rulemine.analyses.scorecards import card_scores, run_card
from tests.support.build import open_study

QUICK_DRAWS, QUICK_FOLDS = 10, 3


def study_of(trial):
    return open_study(**trial.arguments, depth="match", independent_samples=False)


def ranking_settings(trial):
    return MCFSSettings(draws=QUICK_DRAWS) if trial.quick else MCFSSettings()


def folds_of(study, trial):
    count = study.fold_count(None, QUICK_FOLDS if trial.quick else default_folds(study.design))
    return outer_folds(study, count, trial.seed)


@calibrated("mcfs")
def a_feature_stands_out(trial):
    """The first shuffle that matches the best feature settles it, and spares the others."""
    study, settings, seed = study_of(trial), ranking_settings(trial), trial.seed
    training = training_of(study, "relative").evenly_sampled()
    best = rank_features(training, settings, seed, with_edges=False).importance.max()
    for labels in label_shuffles(study.design, PERMUTATIONS, seed).labels:
        if largest_by_chance(training, labels, settings, seed)[0] >= best:
            return False
    _, network = mcfs(**trial.arguments, draws=settings.draws, random_state=seed)
    return len(network.standing_out) > 0


def mined(study, trial):
    """The miner, the rules' validation, and the model that the page says to use."""
    tasks = folds_of(study, trial)
    selection = IFSSettings(folds=len(tasks))
    settings = MiningSettings(
        "relative", ranking_settings(trial), selection, RipperSettings(), PERMUTATIONS, trial.seed
    )
    miner = RuleMiner(settings)
    folds, _ = hold_out({RULES: miner}, study, tasks, trial.seed)
    validation, _, recommended = judge(study, folds, settings)
    return miner, validation, recommended


@calibrated("mine-rules", slow=True)
def rules_or_a_card_are_recommended(trial):
    return mined(study_of(trial), trial)[2] is not None


@covering("mine-rules")
def interval_of_the_rules(trial, rest):
    study, others = study_of(trial), open_study(**rest)
    miner, validation, _ = mined(study, trial)
    rules = miner.fit(study.counts, study.design, trial.seed)
    called = rules.predict(others.counts_of(study.feature_ids)).argmax(axis=1)
    # The truth in a population that is half cases, as the trial's samples are.
    confusion = confusion_matrix(others.design.labels, called, 2)
    score = validation.score("mcc")
    return score["lower"], score["upper"], mcc(confusion / confusion.sum(axis=1, keepdims=True))


def scored_card(study, trial):
    run = run_card(study, None, CardSettings(), folds_of(study, trial), {}, trial.seed, 1)
    return card_scores(study, run, {}, trial.seed, 1)


@calibrated("scorecard")
def the_card_beats_chance(trial):
    return scored_card(study_of(trial), trial).beats_chance


@covering("scorecard")
def interval_of_the_card(trial, rest):
    scores, others = scored_card(study_of(trial), trial), open_study(**rest)
    truth = auroc(others.design.labels == 1, scores.card.classify(others, None)[1][:, 1])
    score = scores.validation.score("auroc")
    return score["lower"], score["upper"], truth
