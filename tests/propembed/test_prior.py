"""A classifier of earlier studies as the `prior` of a new one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from q2_propembed.analyses.scores import Scores
from q2_propembed.reports.scores import held_out_finding
from tests.propembed.interpreting import run
from tests.support import build
from tests.support.embeddings import simulated_counts

NAMES = np.array(["control", "ill"])


def cohort(prefix, size, seed, names=NAMES):
    classes, ids = np.arange(size) % len(names), [f"{prefix}{row:03}" for row in range(size)]
    counts = simulated_counts(classes, n_features=100, effect=0.8, seed=seed)
    return {
        "table": build.table_artifact(counts, ids),
        "metadata": build.column(names[classes], ids),
    }


EARLIER, FEW, NEW = cohort("old", 300, 1), cohort("few", 20, 2), cohort("new", 300, 3)


@pytest.fixture(scope="module")
def earlier():
    studies = build.column(np.arange(300) // 100, EARLIER["metadata"].ids, "study")
    return run("fit_classifier", **EARLIER, studies=studies)


def chances_of(name, classifier):
    found = build.actions("propembed")["predict"](NEW["table"], classifier)
    return found.probabilities.view(pd.DataFrame)[name]


def test_twenty_labels_go_further_with_a_prior_whatever_the_cases_are_called(earlier):
    plain, leaning = (
        chances_of("ill", run("fit_classifier", **FEW, prior=prior)) for prior in (None, earlier)
    )
    truth = np.arange(300) % 2
    assert roc_auc_score(truth, leaning) > roc_auc_score(truth, plain) + 0.08
    renamed = cohort("few", 20, 2, np.array(["control", "cancer"]))
    turned = chances_of("cancer", run("fit_classifier", **renamed, prior=earlier))
    np.testing.assert_allclose(turned, leaning, atol=1e-4)


def test_classes_are_known_again_in_other_letter_case(earlier, tmp_path):
    typed = cohort("few", 20, 2, np.array(["Control", "Ill"]))
    clean, respelled = (run("fit_classifier", **study, prior=earlier) for study in (FEW, typed))
    np.testing.assert_allclose(chances_of("Ill", respelled), chances_of("ill", clean), atol=1e-4)
    areas = []
    for study in (FEW, typed):
        controls = study["metadata"].filter_ids(study["metadata"].ids[:8:2])
        scores = run("evaluate_classifier", classifier=earlier, **study, known_controls=controls)
        assert held_out_finding(scores.view(Scores)).answer
        areas.append(scores.view(Scores).validation.score("auroc")["value"])
    assert areas[0] == areas[1] > 0.5


def test_the_page_sets_it_beside_the_model_without_and_the_prior_alone(earlier, tmp_path):
    classify = build.actions("propembed")["classify_samples"]
    leaning, plain = (classify(**FEW, prior=prior, n_trees=5) for prior in (earlier, None))
    validation = leaning.scores.view(Scores).validation
    without = plain.scores.view(Scores).validation.score("auroc")["value"]
    as_it_is = run("evaluate_classifier", classifier=earlier, **FEW).view(Scores).validation
    alone = as_it_is.score("auroc")["value"]
    assert validation.score("auroc", "counts, rank kernel")["value"] == without
    assert validation.score("auroc", "the prior alone")["value"] == alone
    leaning.visualization.export_data(tmp_path)
    words = f"without that prior it scores {without:.2f}, and the prior alone scores {alone:.2f}."
    assert words in (tmp_path / "index.html").read_text()
    scores, plain_model = leaning.scores.view(Scores), ("counts, rank kernel",)
    for effect, better, worse in (
        ("help", plain_model, ()),
        ("do harm", (), plain_model),
        ("make no clear difference", (), ()),
    ):
        verdict = replace(validation.verdict, better_than=better, worse_than=worse)
        judged = replace(scores, validation=replace(validation, verdict=verdict))
        assert f"The earlier studies {effect}:" in held_out_finding(judged).answer
    with pytest.raises(ValueError, match="that the classifier was fitted on"):
        run("evaluate_classifier", classifier=leaning.classifier, **EARLIER)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (cohort("old", 20, 9), "was fitted on 20 samples of this table"),
        (cohort("renamed", 300, 1), "was fitted on 300 samples of this table"),
        (cohort("few", 20, 2, np.array(["a", "b"])), "shares no class"),
        (cohort("few", 21, 2, np.array(["control", "CD", "UC"])), "two classes only"),
        (FEW | {"model": "forest"}, "cannot use a `prior`"),
    ],
)
def test_a_prior_that_would_mislead_is_refused(earlier, arguments, message):
    with pytest.raises(ValueError, match=message):
        run("fit_classifier", **arguments, prior=earlier)
