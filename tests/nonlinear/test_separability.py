"""The projection separability index, and the `separability` action."""

import numpy as np
import pandas as pd
import pytest
import qiime2
import skbio
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import mannwhitneyu, rankdata
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score

from q2_nonlinear.actions.separability import separability
from q2_nonlinear.algorithms.psi import separation
from q2_nonlinear.analyses.separability import Separability
from q2_nonlinear.reports import separability as report
from q2_patterns.linalg.ordination import to_ordination
from tests.support import build
from tests.support.build import AWKWARD_IDS
from tests.support.gastric import AMIR4, MUCOSA

NONLINEAR = build.actions("nonlinear")


def observed(points, classes, order=(0, 1)):
    return separation(points, np.array(classes), order, np.empty((0, len(classes)), int))


def on_a_line(values, ids=None):
    ids = ids or [f"s{row:04}" for row in range(len(values))]
    points = np.array(values, dtype=float)[:, np.newaxis]
    made = to_ordination("line", ids, points, np.ones(1), np.ones(1))
    return qiime2.Artifact.import_data("PCoAResults", made)


def by_measure(scores, ordination="ordination"):
    table = scores.view(pd.DataFrame)
    return table[table["ordination"] == ordination].set_index("measure")


def test_a_worked_case():
    # From the top: P P N P N N. Precision is 1, 1, 2/3, 3/4 at recall 1/3, 2/3, 2/3, 1.
    found = observed(np.array([[6.0], [5], [3], [4], [2], [1]]), [0, 0, 0, 1, 1, 1])
    assert found.psi == pytest.approx([8 / 9, 2 / 3 + (2 / 3 + 3 / 4) / 6, 1 / 3, 4 / 20])


def test_a_tie_at_the_top_starts_the_curve_at_zero_and_counts_in_proportion():
    found = observed(np.array([[3.0], [3], [3], [1], [1]]), [0, 0, 1, 1, 1])
    assert found.psi[:3] == pytest.approx([5 / 6, 1 / 3, 4 / 9])


@given(st.integers(0, 999), st.integers(2, 300), st.integers(2, 12), st.sampled_from([0, 1, 9]))
@example(0, 300, 8, 9)
@example(1, 300, 9, 0)
def test_auc_and_p_agree_with_scipy_on_skewed_sparse_and_tied_points(seed, many, few, digits):
    rng = np.random.default_rng(seed)
    classes = rng.permutation(np.repeat([0, 1], [few, many]))
    points = np.round(np.exp(2 * rng.normal(size=(classes.size, 3))), digits)
    points[:, 1:] *= rng.random((classes.size, 2)) < 0.6
    points[:, 2] *= rng.choice([-1, 1], classes.size)
    direction = np.median(points[classes == 0], axis=0) - np.median(points[classes == 1], axis=0)
    scores = np.round(points @ direction, 9)
    auc = roc_auc_score(classes == 0, scores)
    p_value = mannwhitneyu(scores[classes == 0], scores[classes == 1]).pvalue
    found = observed(sparse.csr_matrix(points), classes)
    assert found.psi[[0, 3]] == pytest.approx([max(auc, 1 - auc), p_value])


def test_the_papers_headline_through_the_actions(shared):
    table, group = shared.table_artifact(MUCOSA), shared.column(MUCOSA, "group")
    (mce,) = NONLINEAR["mce"](table, normalization="feature-sum")
    (pca,) = NONLINEAR["ordinate"](table, normalization="relative", centered=False)
    paper = {"positive_classes": ["PPI", "HPpos"], "table": table, "normalization": "log"}
    (scores,) = NONLINEAR["separability"](mce, group, **paper)
    assert list(by_measure(scores)["psi"].round(4)[:2]) == [0.9139, 0.9642]
    assert by_measure(scores).loc["roc", "p_value"] < 0.003
    assert list(by_measure(scores, "HD")["psi"].round(4)[:2]) == [0.8804, 0.9394]
    assert sorted(scores.view(Separability).pairs["roc"]) == pytest.approx([0.9, 1, 1])
    (scores,) = NONLINEAR["separability"](pca, group, **paper)
    assert list(by_measure(scores)["psi"].round(4)[:2]) == [0.8459, 0.9117]
    (scores,) = NONLINEAR["separability"](mce, group)
    assert by_measure(scores).loc["pr", "psi"].round(3) == 0.857


def test_paired_samples_are_enumerated_within_subjects(shared):
    (pca,) = NONLINEAR["ordinate"](shared.table_artifact(AMIR4), normalization="log")
    subjects = shared.column(AMIR4, "subject")
    (scores,) = NONLINEAR["separability"](pca, shared.column(AMIR4, "ppi"), subjects=subjects)
    row = by_measure(scores).loc["roc"]
    assert [row["null_mean"], row["p_value"]] == pytest.approx([0.6741943359, 8 / 256])
    assert "all 256 possible labellings, within" in scores.view(Separability).record.validation


def test_repeated_samples_of_a_subject_add_no_evidence():
    pcoa, classes = on_a_line(range(40)), build.column(np.repeat(["a", "b"], 20))
    subjects = build.column(np.repeat(list("wxyz"), 10), name="subject")
    (naive,) = NONLINEAR["separability"](pcoa, classes)
    (honest,) = NONLINEAR["separability"](pcoa, classes, subjects=subjects)
    assert list(by_measure(naive)["p_value"]) == [1 / 1001] * 4
    assert by_measure(honest).loc["roc", "p_value"] == 2 / 6
    assert "This design cannot tell" in report.finding(honest.view(Separability)).answer


def test_a_subject_that_is_sampled_often_weighs_no_more():
    # Subject w lies among class b, and has most of class a's samples.
    values = [9] * 7 + [1, 2, 3, 4] + [7, 8, 10, 11, 12]
    subjects = build.column("wwwwwwwvxyzABCDE", name="subject")
    pcoa, classes = (
        on_a_line(values).view(skbio.OrdinationResults),
        build.column("a" * 11 + "b" * 5),
    )
    assert separability(pcoa, classes, subjects=subjects).best["psi"] == 23 / 25


def test_a_number_is_scored_by_the_r2_of_its_ranks_on_the_axes():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(30, 3))
    numbers = np.exp(points @ [1, 1, 5] + rng.normal(size=30))
    ids = build.column(numbers).ids
    result = separability(
        to_ordination("given", ids, points, np.ones(3), np.ones(3)), build.column(numbers)
    )
    fit = LinearRegression().fit(points[:, :2], rankdata(numbers))
    assert result.best["psi"] == pytest.approx(fit.score(points[:, :2], rankdata(numbers)))
    assert result.best["null_mean"] == pytest.approx(2 / 29, abs=0.01)


@pytest.mark.parametrize("as_outcome", [np.asarray, lambda level: np.where(level > 0, "a", "b")])
def test_an_axis_that_only_follows_a_confounder_is_no_finding(as_outcome):
    rng = np.random.default_rng(0)
    age = rng.normal(size=120)
    axis, level = age + rng.normal(size=(2, 120))
    ages = qiime2.Metadata(build.column(age, name="age").to_dataframe())
    pcoa = on_a_line(axis).view(skbio.OrdinationResults)
    result = separability(pcoa, build.column(as_outcome(level)), confounders=ages)
    assert not result.beats_chance and result.unadjusted["p_value"][0] < 0.01
    assert "Without allowing for them" in report.finding(result).trust[0].text
    assert list(result.variables) == ["age"]


def test_allowing_for_depth_puts_none_into_an_axis_that_only_follows_a_batch():
    rng, batch = np.random.default_rng(0), np.repeat([0, 1], 40)
    deep = np.arange(80) % 2
    depths = 300 * 3.0 ** (deep + 2 * batch) * np.exp(rng.normal(0, 0.5, 80))
    table = build.table(rng.poisson(np.outer(depths, rng.dirichlet(np.ones(200)))))
    batches = qiime2.Metadata(build.column(batch, name="batch").to_dataframe())
    results = [
        separability(
            to_ordination("noise", table.ids(), axis[:, np.newaxis], np.ones(1), np.ones(1)),
            build.column(deep),
            table,
            confounders=batches,
            permutations=99,
        )
        for axis in batch + rng.normal(0, 0.01, (6, 80))
    ]
    assert results[0].record.depth.kept < 1
    assert np.mean([result.best["p_value"] for result in results]) > 0.2


def test_an_axis_that_only_follows_read_depth_is_no_finding():
    rng = np.random.default_rng(0)
    depths = np.repeat([300, 1000], 30) * np.exp(rng.normal(0, 0.4, 60))
    table = build.table(rng.poisson(np.outer(depths, rng.dirichlet(np.ones(200)))))
    pcoa = on_a_line(np.log(depths) + rng.normal(0, 0.2, 60)).view(skbio.OrdinationResults)
    classes = build.column("a" * 30 + "b" * 30)
    assert not separability(pcoa, classes, table).beats_chance
    assert separability(pcoa, classes, table, depth="keep").beats_chance


def test_errors_name_the_cause():
    classes = build.column("aaabbb")
    with pytest.raises(ValueError, match="have the same median.*'b', 'a'"):
        NONLINEAR["separability"](on_a_line([1, 5, 9, 4, 5, 6]), classes)
    with pytest.raises(ValueError, match="`positive_classes` names 'A'.*'a', 'b'"):
        NONLINEAR["separability"](on_a_line(range(6)), classes, positive_classes=["A"])
    with pytest.raises(ValueError, match="1 sample not found in the table.* 's0005'"):
        NONLINEAR["separability"](on_a_line(range(6)), classes, build.table_artifact(np.eye(5)))


def test_page_keeps_awkward_labels_and_lists_what_was_left_out(open_page):
    ids, labels = AWKWARD_IDS, ["01"] * 5 + [build.AWKWARD_TEXT[6]] * 5
    table = build.table_artifact(np.arange(1, 23).reshape(11, 2), [*ids, "only in the table"])
    (scores,) = NONLINEAR["separability"](
        on_a_line(np.arange(11) * 4 % 11, [*ids, "unlabelled"]),
        build.column(labels, ids),
        table,
        missing_samples="ignore",
    )
    assert scores.view(Separability).classes["class"].to_dict() == dict(
        zip(ids, labels, strict=True)
    )
    body = open_page(NONLINEAR["plot_separability"](scores)[0]).text_content("main")
    for phrase in (labels[-1], "1 sample not found", "read depth was taken as a confounder"):
        assert phrase in body
