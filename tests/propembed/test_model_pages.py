"""What a page says of the features that a model rests on."""

import numpy as np
import pytest
from sklearn.metrics import auc

from q2_patterns.report.blocks import every_block
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.scores import Scores
from q2_propembed.reports.classifier import model_finding
from q2_propembed.reports.scores import held_out_finding
from tests.propembed.interpreting import run
from tests.support import build
from tests.support.examples import ACTIONS

IS_ILL = np.arange(60) % 2 == 1
CLASSES = build.column(np.where(IS_ILL, "ill", "control"))


def fitted(values, **options):
    table = build.table_artifact(values)
    return run("fit_classifier", table=table, metadata=CLASSES, **options).view(Classifier)


@pytest.mark.parametrize(("others", "is_rare"), [(100, False), (100_000, True)])
def test_features_have_their_abundance_and_a_rare_one_in_the_answer_is_called_so(others, is_rare):
    counts = np.random.default_rng(0).poisson(others, (60, 8))
    counts[:, 0] = 5 * IS_ILL
    classifier = fitted(counts, depth="keep")
    shares = (counts / counts.sum(axis=1, keepdims=True)).mean(axis=0)
    np.testing.assert_allclose(classifier.features.sort_index()["mean_abundance"], shares)
    finding = model_finding(classifier, None)
    assert "f0000" in finding.answer
    assert any("f0000 is rare" in block.text for block in finding.trust) == is_rare


@pytest.mark.parametrize(("table_kind", "side"), [("auto", "control"), ("absolute", "ill")])
def test_a_direction_of_shares_does_not_pass_for_one_of_amounts(table_kind, side):
    """The ill have twice as much of the first metabolite, and ten times as much of the others."""
    amounts = np.random.default_rng(0).lognormal(0, 0.1, (60, 8))
    amounts[IS_ILL] *= [2, *[10] * 7]
    classifier = fitted(amounts, table_kind=table_kind)
    assert classifier.features.loc["f0000", "higher_in"] == side
    is_of_shares = "as shares of a sample's total" in model_finding(classifier, None).answer
    assert is_of_shares == (table_kind == "auto")


def test_three_classes_have_a_curve_each_and_their_mean_area_is_the_score():
    codes = np.arange(60) % 3
    counts = np.random.default_rng(0).poisson(20 + 3 * np.eye(3, 8)[codes])
    study = {
        "table": build.table_artifact(counts),
        "metadata": build.column(np.array([*"abc"])[codes]),
    }
    scores = ACTIONS["propembed.classify_samples"](**study, folds=3, n_trees=10).scores.view(Scores)
    figures = every_block(held_out_finding(scores).details)
    (roc,) = (block for block in figures if getattr(block, "name", "") == "roc")
    areas = {trace["name"]: auc(trace["x"], trace["y"]) for trace in roc.plot.traces}
    assert sorted(areas) == [*"abc"] and len(set(areas.values())) == 3
    assert np.mean([*areas.values()]) == pytest.approx(scores.validation.score("auroc")["value"])
