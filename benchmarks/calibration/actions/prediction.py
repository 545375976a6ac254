"""Classifiers and regressors. Rivals have no say in whether a model beats chance, so those rows
fit the model alone, on the folds and with the seed that the pipeline would use.
"""

import functools

import numpy as np
import qiime2

from benchmarks.calibration.rows import calibrated, covering, own_row
from benchmarks.calibration.trials import (
    Draw,
    as_arguments,
    make_trial,
    number,
    shallow,
    site,
    small,
    source,
    thinned,
    unbalanced,
)
from q2_patterns.inference.class_metrics import auroc
from q2_patterns.inference.scoring import score
from q2_patterns.runtime.work import seeded
from q2_propembed.actions.classifier import fit_classifier
from q2_propembed.actions.prediction import evaluate_classifier, predict
from q2_propembed.actions.robustness import robustness
from q2_propembed.actions.training import open_training
from q2_propembed.actions.validation import merge_validation, validation_shard
from q2_propembed.analyses.recipes import ModelSettings, choose_recipe
from q2_propembed.analyses.validation import hold_out, outer_tasks

DEFAULTS = {"normalization": "asinh-relative", "depth": "match", "independent_samples": False}


def validation_of_the_model(trial, **arguments):
    training = open_training(DEFAULTS | trial.arguments | arguments)
    learners = {"model": choose_recipe(training, ModelSettings())}
    tasks = [task for task in outer_tasks(training.study, None, trial.seed)[0] if not task.repeat]
    folds, _ = hold_out(training, learners, tasks, 100, trial.seed)
    return score(folds, training.design, seed=trial.seed)


@calibrated("classify-samples")
def classes_are_predicted(trial):
    return validation_of_the_model(trial).verdict.beats_chance


@calibrated("regress-samples", numbers=True, classes=False)
def a_number_is_predicted(trial):
    return validation_of_the_model(trial, outcome_type="numeric").verdict.beats_chance


def _across_sites(scenario, seed, **arguments):
    trial = make_trial(scenario, seed)
    studies = trial.arguments["confounders"].get_column("site")
    return validation_of_the_model(trial, confounders=None, studies=studies, **arguments)


@own_row("classify-samples", "across_studies")
def classes_are_predicted_across_studies(seed, quick):
    """The classes follow two studies, given as `studies`; subjects repeat"""
    return _across_sites(site, seed).verdict.beats_chance


@own_row("regress-samples", "across_studies")
def a_number_is_predicted_across_studies(seed, quick):
    """A number follows read depth and two studies, given as `studies`"""
    return _across_sites(number, seed, outcome_type="numeric").verdict.beats_chance


@own_row("classify-samples", "beats_a_rival", slow=True)
def a_rival_is_beaten_or_better(seed, quick):
    """Any rival is called better or worse, with random classes"""
    fewer = {"n_trees": 10} if quick else {}
    arguments = make_trial(small, seed).arguments | fewer
    shard = validation_shard(**arguments, random_state=seed, dimensions=10)
    verdict = merge_validation([shard]).validation.verdict
    return bool(verdict.better_than or verdict.worse_than)


@own_row("robustness", "ahead_or_behind", slow=True)
def the_embedding_is_ahead_or_behind(seed, quick):
    """The embedding is called ahead or behind, with random classes and a grid of four"""
    grid = {"max_depths": [2, 10], "tree_counts": [10 if quick else 50], "case_weights": [1, 5]}
    scan = robustness(
        **make_trial(small, seed).arguments, **grid, dimensions=[10], random_state=seed
    )
    return bool(scan.ahead or scan.behind)


@covering("classify-samples")
def auroc_interval(trial, rest):
    interval = validation_of_the_model(trial).score("auroc")
    classifier = fit_classifier(**trial.arguments, random_state=trial.seed, dimensions=2)
    ill = predict(rest["table"], classifier, missing_samples="ignore", shifted_cohort="ignore")[1][
        "b"
    ]
    truth = auroc(rest["metadata"].to_series()[ill.index].to_numpy() == "b", ill.to_numpy())
    return interval["lower"], interval["upper"], truth


@functools.cache
def _of_ibd():
    """A model of IBD, whose training samples are thinned and renamed so as to pass for others."""
    counts, metadata = source("ibd-agp")
    classes = (metadata["ibd"] == "IBD").to_numpy()
    arguments = as_arguments(Draw(thinned(counts, np.full(classes.size, 0.9), seeded(0)), classes))
    table = arguments.pop("table").update_ids({s: f"old {s}" for s in arguments["metadata"].ids})
    column = arguments["metadata"].to_series().rename("old {}".format)
    return fit_classifier(table, qiime2.CategoricalMetadataColumn(column), missing_samples="ignore")


def _evaluated(scenario):
    def beats_chance(seed, quick):
        arguments = make_trial(scenario, seed).arguments
        options = {"random_state": seed, "missing_features": "absent"}
        scores, _ = evaluate_classifier(classifier=_of_ibd(), **arguments, **options)
        return scores.validation.verdict.beats_chance

    return beats_chance


for _scenario in (small, unbalanced, shallow):
    own_row("evaluate-classifier", _scenario.__name__)(_evaluated(_scenario))
