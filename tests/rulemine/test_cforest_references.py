"""Trees and forests against R's party and permimp."""

import numpy as np
import pandas as pd
import pytest

from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Numbers
from q2_rulemine.actions.cforest import cforest
from q2_rulemine.algorithms.cforest import Grower, forest_table
from q2_rulemine.algorithms.ctree_kernel import LEAF
from q2_rulemine.algorithms.out_of_bag import out_of_bag
from q2_rulemine.algorithms.settings import ForestSettings
from tests.support import build
from tests.support.forest_data import SKIN, as_party_saw
from tests.support.rule_data import answers, ranking_agreement

METABOLOMES = ["metabolome-cachexia", "metabolome-sacurine"]
CAZY = "genomes-gtdb-cazy"
# Pearson's r, the top ten in common, and how far the sums may differ.
ACCEPTED = {"marginal": (0.9, 6, 0.25), "conditional": (0.8, 5, 0.35), "permimp": (0.85, 6, 0.25)}


def tree_on(table, design, in_bag=True, min_criterion=0.0):
    settings = ForestSettings(1, table.dense_row.size, min_criterion=min_criterion)
    return Grower(table, design, settings).tree(np.ones(design.size) * in_bag, 0)


def predictions(grown, table):
    return grown.predict(grown.values(table, np.arange(table.dense.shape[1])))


def waves():
    """Values and a number that R works out alike."""
    i = np.arange(1, 121)
    x = np.c_[np.sin(i * 1.7), np.cos(i * 2.3), np.maximum(np.sin(i * 0.37) - 0.7, 0), i * 37 % 11]
    return x, 3 * x[:, 0] + 2 * (x[:, 1] > 0) + 8 * x[:, 2] + np.sin(i * i)


def preorder(tree, node=0):
    yield node
    if tree.feature[node] != LEAF:
        yield from preorder(tree, tree.left[node])
        yield from preorder(tree, tree.left[node] + 1)


@pytest.mark.parametrize("setting", ["default", "forest"])
@pytest.mark.parametrize("dataset", [*METABOLOMES, CAZY, "genomes-archaea-kegg", SKIN])
def test_a_single_tree_is_partys(shared, dataset, setting):
    table, design, features = as_party_saw(dataset, "region" if dataset == SKIN else None)
    criterion = 0.95 ** (1 / features.size) if setting == "default" else 0
    tree = tree_on(table, design, min_criterion=criterion).tree
    expected = shared.reference(f"rulemine/{dataset}.ctree.tsv", dtype={"feature": str})
    expected = expected[expected["setting"] == setting]
    nodes = np.array(list(preorder(tree)))
    splits, wanted = nodes[tree.feature[nodes] != LEAF], expected.dropna(subset="feature")
    assert list(features[tree.feature[splits]]) == list(wanted["feature"])
    counts = (tree.means * tree.sizes[:, None]).round().astype(int)
    assert [",".join(map(str, c)) for c in counts[nodes]] == list(expected["class_counts"])
    np.testing.assert_allclose(tree.threshold[splits], wanted["cutpoint"], rtol=1e-11)
    np.testing.assert_allclose(tree.statistic[splits], wanted["statistic"], rtol=1e-8)


def test_a_tree_of_a_number_is_partys():
    values, number = waves()
    table = forest_table(values)
    grown = tree_on(table, Design.of(Numbers(number)))
    splits = [node for node in preorder(grown.tree) if grown.tree.feature[node] != LEAF]
    # From ctree_control(teststat = "quad", testtype = "Univariate", mincriterion = 0).
    expected = [
        (0, 0.3967405731, 77.8764213),
        (0, -0.5748362797, 22.62746138),
        (2, 0.09656547224, 17.62689974),
        (1, 0.06542062998, 14.5131344),
        (1, 0.002649395491, 12.70675798),
        (1, 0.7844204995, 2.066182918),
        (3, 5, 21.69238355),
        (3, 3, 5.212281908),
        (0, 0.7733278896, 5.629585832),
    ]
    found = np.c_[grown.tree.feature, grown.tree.threshold, grown.tree.statistic][splits]
    np.testing.assert_allclose(found, expected, rtol=1e-8)
    predicted = predictions(grown, table)[:3, 0]
    np.testing.assert_allclose(predicted, [3.4266117286, 0.1259489931, 1.4445571483], rtol=1e-8)


def test_a_forest_of_a_number_is_within_partys_own_noise():
    values, number = waves()
    importance, scores = cforest(
        build.table(values),
        build.column(number),
        normalization="none",
        mtry=2,
        balance_classes=False,
    )
    # From cforest_unbiased(ntree = 3000, mtry = 2).
    expected = [6.205, 1.398, 0.461, 1.067]
    np.testing.assert_allclose(importance["importance"].sort_index(), expected, rtol=0.15)
    errors = scores.predictions["predicted"] - scores.predictions["observed"]
    assert (errors**2).mean() == pytest.approx(1.404, rel=0.1)


@pytest.mark.parametrize("dataset", METABOLOMES)
def test_each_features_statistic_at_the_root_is_partys(shared, dataset):
    design = as_party_saw(dataset)[1]
    found = [
        tree_on(forest_table(x[:, None]), design).tree.statistic[0]
        for x in shared.frame(dataset).to_numpy().T
    ]
    expected = shared.reference(f"rulemine/{dataset}.ctree-root.tsv")["statistic"]
    np.testing.assert_allclose(found, expected, rtol=1e-8)


@pytest.mark.parametrize("dataset", METABOLOMES)
def test_a_forest_on_given_subsamples_gives_partys_probabilities(shared, dataset):
    table, design, _ = as_party_saw(dataset)
    expected = shared.reference(f"rulemine/{dataset}.cforest-fixed.tsv")
    in_bag = np.array([[digit == "1" for digit in text[1:]] for text in expected["inbag"]]).T
    votes = np.array([predictions(tree_on(table, design, bag), table) for bag in in_bag])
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
    table, design, features = as_party_saw(dataset)
    theirs = answers("summary.json")[dataset]["cforest"]
    # As many trees as their three seeds have together.
    settings = ForestSettings(3 * theirs["ntree"], theirs["mtry"])
    forest = out_of_bag(table, design, settings, 0, method=method)
    accuracy = np.mean(forest.predictions.argmax(axis=1) == design.labels)
    assert accuracy == pytest.approx(np.mean(theirs["oob_accuracy"]), abs=0.04)

    seeds = shared.reference(f"rulemine/{dataset}.cforest-importance.tsv", dtype={"feature": str})
    expected = seeds.set_index("feature").filter(like=method).mean(axis="columns")
    pearson, _, common, ratio = ranking_agreement(pd.Series(forest.importance, features), expected)
    least_pearson, least_common, margin = ACCEPTED[method]
    assert pearson >= least_pearson and common >= least_common and abs(ratio - 1) <= margin
