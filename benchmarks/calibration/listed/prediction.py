"""Classifiers and regressors: across studies, against rivals, on new cohorts, and intervals."""

import functools

import numpy as np
import qiime2
from sklearn.metrics import roc_auc_score

from benchmarks.calibration.generator.factors import stream
from benchmarks.calibration.listed.rows import covering, listed
from benchmarks.calibration.listed.trials import (
    Draw,
    arguments_of,
    as_arguments,
    number,
    shallow,
    site,
    small,
    source,
    thinned,
    unbalanced,
)
from benchmarks.calibration.registered import call, stored_result


def _validated(pipeline, arguments, seed, quick):
    """The model, and its held-out scores."""
    fewer = {"n_trees": 10} if quick else {}
    model, scores, _ = call(
        f"propembed {pipeline}", **arguments, **fewer, dimensions=10, random_state=seed
    )
    return model, stored_result(scores).validation


def _beats_chance_across_sites(pipeline, scenario, seed, quick):
    arguments = arguments_of(scenario, seed)
    arguments["studies"] = arguments.pop("confounders").get_column("site")
    return _validated(pipeline, arguments, seed, quick)[1].verdict.beats_chance


@listed("classify-samples")
def classes_are_predicted_across_studies(seed, quick):
    """The classes follow two studies, given as `studies`; subjects repeat"""
    return _beats_chance_across_sites("classify-samples", site, seed, quick)


@listed("regress-samples")
def a_number_is_predicted_across_studies(seed, quick):
    """A number follows read depth and two studies, given as `studies`"""
    return _beats_chance_across_sites("regress-samples", number, seed, quick)


@listed("classify-samples", slow=True)
def a_rival_is_beaten_or_better(seed, quick):
    """Any rival is called better or worse, with random classes"""
    verdict = _validated("classify-samples", arguments_of(small, seed), seed, quick)[1].verdict
    return bool(verdict.better_than or verdict.worse_than)


@listed("robustness", slow=True)
def the_embedding_is_ahead_or_behind(seed, quick):
    """The embedding is called ahead or behind, with random classes and a grid of four"""
    grid = {"max_depths": [2, 10], "tree_counts": [10 if quick else 50], "case_weights": [1, 5]}
    scan = call(
        "propembed robustness",
        **arguments_of(small, seed),
        **grid,
        dimensions=[10],
        random_state=seed,
    )
    return bool(scan.ahead or scan.behind)


@covering("classify-samples")
def auroc_interval(training, rest, seed, quick):
    classifier, validation = _validated("classify-samples", training, seed, quick)
    leniently = {"missing_samples": "ignore", "shifted_cohort": "ignore"}
    ill = call("propembed predict", table=rest["table"], classifier=classifier, **leniently)[1][
        "case"
    ]
    truth = roc_auc_score(rest["metadata"].to_series()[ill.index] == "case", ill)
    interval = validation.score("auroc")
    return interval["lower"], interval["upper"], truth


@functools.cache
def _of_ibd():
    """A model of IBD, whose training samples are thinned and renamed so as to pass for others."""
    counts, metadata = source("ibd-agp")
    classes = (metadata["ibd"] == "IBD").to_numpy()
    arguments = as_arguments(
        Draw(thinned(counts, np.full(classes.size, 0.9), stream(0, "thinning")), classes)
    )
    table = arguments.pop("table").update_ids({s: f"old {s}" for s in arguments["metadata"].ids})
    column = arguments["metadata"].to_series().rename("old {}".format)
    return call(
        "propembed fit-classifier",
        table=table,
        metadata=qiime2.CategoricalMetadataColumn(column),
        missing_samples="ignore",
    )


def _evaluated(scenario):
    def beats_chance(seed, quick):
        arguments = arguments_of(scenario, seed)
        options = {"random_state": seed, "missing_features": "absent"}
        scores, _ = call(
            "propembed evaluate-classifier", classifier=_of_ibd(), **arguments, **options
        )
        return scores.validation.verdict.beats_chance

    return beats_chance


for _scenario in (small, unbalanced, shallow):
    listed("evaluate-classifier", _scenario.__doc__)(_evaluated(_scenario))
