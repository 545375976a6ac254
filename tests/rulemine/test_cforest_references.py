"""Trees and forests against R's party and permimp."""

import numpy as np
import pandas as pd
import pytest

from q2_rulemine.algorithms.cforest import ForestSettings, Grower, forest_table, predict
from q2_rulemine.algorithms.ctree_kernel import LEAF
from q2_rulemine.algorithms.forest_scores import out_of_bag
from tests.support.forest_data import SKIN, as_party_saw
from tests.support.rule_data import answers, ranking_agreement

METABOLOMES = ["metabolome-cachexia", "metabolome-sacurine"]
CAZY = "genomes-gtdb-cazy"
# Pearson's r, the top ten in common, and how far the sums may differ.
ACCEPTED = {"marginal": (0.9, 6, 0.25), "conditional": (0.8, 5, 0.35), "permimp": (0.85, 6, 0.25)}


def tree_on(table, rows, min_criterion=0.0):
    settings = ForestSettings(1, table.dense_row.size, min_criterion=min_criterion)
    by_class = rows[np.argsort(table.classes[rows], kind="stable")]
    return Grower(table, settings, rows, None).tree(by_class, rows[:0], 0)


def preorder(tree, node=0):
    yield node
    if tree.feature[node] != LEAF:
        yield from preorder(tree, tree.left[node])
        yield from preorder(tree, tree.left[node] + 1)


@pytest.mark.parametrize("setting", ["default", "forest"])
@pytest.mark.parametrize("dataset", [*METABOLOMES, CAZY, "genomes-archaea-kegg", SKIN])
def test_a_single_tree_is_partys(shared, dataset, setting):
    table, features = as_party_saw(dataset, "region" if dataset == SKIN else None)
    criterion = 0.95 ** (1 / features.size) if setting == "default" else 0
    tree = tree_on(table, np.arange(table.classes.size), criterion).tree
    expected = shared.reference(f"rulemine/{dataset}.ctree.tsv", dtype={"feature": str})
    expected = expected[expected["setting"] == setting]
    nodes = np.array(list(preorder(tree)))
    splits, wanted = nodes[tree.feature[nodes] != LEAF], expected.dropna(subset="feature")
    assert list(features[tree.feature[splits]]) == list(wanted["feature"])
    assert [",".join(map(str, c)) for c in tree.counts[nodes]] == list(expected["class_counts"])
    np.testing.assert_allclose(tree.threshold[splits], wanted["cutpoint"], rtol=1e-11)
    np.testing.assert_allclose(tree.statistic[splits], wanted["statistic"], rtol=1e-8)


@pytest.mark.parametrize("dataset", METABOLOMES)
def test_each_features_statistic_at_the_root_is_partys(shared, dataset):
    classes = as_party_saw(dataset)[0].classes
    found = [
        tree_on(forest_table(x[:, None], classes), np.arange(classes.size)).tree.statistic[0]
        for x in shared.frame(dataset).to_numpy().T
    ]
    expected = shared.reference(f"rulemine/{dataset}.ctree-root.tsv")["statistic"]
    np.testing.assert_allclose(found, expected, rtol=1e-8)


@pytest.mark.parametrize("dataset", METABOLOMES)
def test_a_forest_on_given_subsamples_gives_partys_probabilities(shared, dataset):
    table, _ = as_party_saw(dataset)
    expected = shared.reference(f"rulemine/{dataset}.cforest-fixed.tsv")
    in_bag = np.array([[digit == "1" for digit in text[1:]] for text in expected["inbag"]]).T
    everyone = np.arange(len(expected))
    votes = np.array([predict(table, [tree_on(table, everyone[bag])], everyone) for bag in in_bag])
    out = ~in_bag[:, :, None]
    np.testing.assert_allclose(votes.mean(axis=0), expected.filter(like="all_"), atol=1e-8)
    np.testing.assert_allclose(
        (votes * out).sum(axis=0) / out.sum(axis=0), expected.filter(like="oob_"), atol=1e-8
    )


@pytest.mark.parametrize(
    ("dataset", "method"),
    [(d, m) for d in [*METABOLOMES, CAZY, SKIN] for m in ("marginal", "permimp")]
    + [(d, "conditional") for d in METABOLOMES],
)
def test_accuracy_and_importance_are_within_partys_own_noise(shared, dataset, method):
    table, features = as_party_saw(dataset)
    theirs = answers("summary.json")[dataset]["cforest"]
    settings = ForestSettings(theirs["ntree"], theirs["mtry"])
    forest = out_of_bag(table, None, settings, method, None, 0, 1)
    accuracy = np.mean(forest.probabilities.argmax(axis=1) == table.classes)
    assert accuracy == pytest.approx(np.mean(theirs["oob_accuracy"]), abs=0.04)

    seeds = shared.reference(f"rulemine/{dataset}.cforest-importance.tsv", dtype={"feature": str})
    expected = seeds.set_index("feature").filter(like=method).mean(axis="columns")
    pearson, _, common, ratio = ranking_agreement(pd.Series(forest.importance, features), expected)
    least_pearson, least_common, margin = ACCEPTED[method]
    assert pearson >= least_pearson and common >= least_common and abs(ratio - 1) <= margin
