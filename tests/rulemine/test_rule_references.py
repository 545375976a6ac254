"""Agreement with Weka's JRip and J48 and with rmcfs, on arrays in the files' order."""

import numpy as np
import pandas as pd
import pytest

from q2_rulemine.algorithms import c45
from q2_rulemine.algorithms.ifs import CrossValidation
from q2_rulemine.algorithms.mcfs import rank_features
from q2_rulemine.algorithms.ripper import Ripper
from q2_rulemine.algorithms.rule_list import first_match
from q2_rulemine.algorithms.settings import MCFSSettings, RipperSettings
from q2_rulemine.algorithms.tree_samples import TreeSamples
from tests.support.rule_data import (
    LABELS,
    answers,
    as_stored,
    jrips_calls,
    ranking_agreement,
    rankings_agree,
)

JRIP = RipperSettings(equal_classes=False)
MCC_TOLERANCES = {
    "genomes-gtdb-cazy": 0.012,
    "genomes-archaea-kegg": 0.012,
    "metabolome-sacurine": 0.07,
    "metabolome-cachexia": 0.13,
}


@pytest.mark.parametrize("run", range(4))
@pytest.mark.parametrize("dataset", MCC_TOLERANCES)
def test_rule_lists_are_jrips(shared, dataset, run):
    training, ids, names = as_stored(dataset)
    theirs, classes = answers(f"{dataset}.jrip-rules.json")[run], training.classes
    settings, seed = RipperSettings(prune=theirs["pruning"]), theirs["java_seed"] or 0
    learner = Ripper(training.columns, classes, np.arange(classes.size), settings, seed)

    rules = learner.rules(np.arange(ids.size))

    taken = first_match([rule.conditions for rule in rules], training.values)
    assert theirs["rules"] == [
        {
            "conditions": [[ids[feature], *bound] for feature, *bound in rule.conditions],
            "label": names[rule.label],
            "covered": (taken == number).sum(),
            "wrong": (classes[taken == number] != rule.label).sum(),
        }
        for number, rule in enumerate(rules)
    ]
    tidy = jrips_calls(rules, training)
    predicted = tidy.labels[first_match(tidy.conditions, training.values)]
    assert (predicted == classes).sum() == theirs["train_correct"]


@pytest.mark.parametrize("dataset", MCC_TOLERANCES)
def test_splits_are_j48s(shared, dataset):
    training, ids, _ = as_stored(dataset)
    theirs = shared.reference(f"rulemine/{dataset}.j48.tsv")
    size = training.classes.size
    everyone = TreeSamples(np.arange(size)[None], np.array([size]))

    splits = c45.grow(training, np.arange(ids.size)[None], everyone).splits

    depths = []
    for parent in splits["parent"]:
        depths.append(0 if parent < 0 else depths[parent] + 1)
    assert depths == list(theirs["depth"])
    assert list(ids[splits["feature"]]) == list(theirs["feature"])
    assert list(splits["size"]) == list(theirs["n"])
    for name in ("threshold", "gain", "gain_ratio"):
        np.testing.assert_allclose(splits[name], theirs[name], rtol=0, atol=1e-5)


@pytest.mark.parametrize("dataset", MCC_TOLERANCES)
def test_cross_validation_scores_as_jrip_does(shared, dataset):
    training, ids, _ = as_stored(dataset)
    theirs = answers("summary.json")[dataset]["jrip_cv"]

    curves = [
        CrossValidation(training, 10, JRIP, seed).curve(np.arange(ids.size), np.array([ids.size]))
        for seed in range(theirs["repeats"])
    ]

    mcc, rules = np.mean([(curve.mcc, curve.mean_rules) for curve in curves], axis=0).ravel()
    assert mcc == pytest.approx(theirs["mcc_mean"], abs=MCC_TOLERANCES[dataset])
    assert rules == pytest.approx(theirs["rules_mean"], rel=0.2)


@pytest.mark.parametrize("dataset", LABELS)
def test_ranking_is_rmcfss(shared, dataset):
    training, ids, _ = as_stored(dataset)
    theirs = shared.reference(f"rulemine/{dataset}.mcfs.tsv", dtype={"feature": str})

    ranking = rank_features(training, MCFSSettings(), 0, with_edges=False)

    agreement = ranking_agreement(
        pd.Series(ranking.importance, ids), theirs.set_index("feature").mean(axis="columns")
    )
    assert rankings_agree(*agreement), agreement


def test_curve_and_random_subsets_follow_jrips(shared):
    training, ids, _ = as_stored("bodysite-hmp-1478")
    theirs = answers("summary.json")["bodysite-hmp-1478"]
    ranking = shared.reference("rulemine/bodysite-hmp-1478.mcfs.tsv", dtype={"feature": str})
    validation = CrossValidation(training, 10, JRIP, 0)

    sizes = np.array([int(size) for size in theirs["ifs"]])
    curve = validation.curve(ids.get_indexer(ranking["feature"]), sizes)

    # Single runs on both sides, each with a standard deviation of about 0.005.
    assert curve.mcc == pytest.approx([run["mcc"] for run in theirs["ifs"].values()], abs=0.02)
    # Three standard errors of the difference between the means of 10 and of 20 subsets.
    random = validation.random_subsets(25, 20)
    assert random.mean() == pytest.approx(np.mean(theirs["random_25_mcc"]), abs=0.07)
