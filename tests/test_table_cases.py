"""The cases of ../shared/cases that are about the kind of table and its read depth."""

import pandas as pd
import pytest

from tests.support.examples import ACTIONS
from tests.test_cases import groups, run, table

pytestmark = pytest.mark.usefixtures("shared")


def associate(case, name="table", **parameters):
    """The overall p-value, and the features that differ."""
    inputs = table(f"{case}/{name}.tsv"), groups(case)
    tests, effects = (
        result.view(pd.DataFrame)
        for result in ACTIONS["nonlinear.associate"](*inputs, **parameters)
    )
    return tests["p_value"].iloc[0], effects[effects["q_value"] <= 0.05]


@pytest.mark.parametrize("name", ["table", "table_picrust", "table_rounded"])
def test_depth_alone_is_no_finding_in_estimated_counts(name):
    p_value, found = associate("estimated-counts", name)
    assert p_value > 0.05 and found.empty


def test_a_classifier_learns_nothing_from_the_depth_of_estimated_counts():
    case = "estimated-counts"
    outputs = ACTIONS["propembed.classify_samples"](table(f"{case}/table.tsv"), groups(case))
    assert outputs.scores.view(pd.DataFrame).query("metric == 'auroc'")["value"].max() < 0.75


def test_blanks_change_nothing():
    (_, found), (_, expected) = (
        associate("blanks-thin-all", name) for name in ("table", "table_no_blanks")
    )
    assert len(found) >= 8
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("case", ["log-intensities", "absolute-counts"])
def test_logs_and_real_totals_are_asked_about(case):
    with pytest.raises(ValueError, match="`table_kind`"):
        associate(case)


def test_logs_give_the_changes_of_their_amounts():
    _, found = associate("log-intensities", table_kind="log2")
    _, expected = associate("log-intensities", "table_raw")
    both = found.index.intersection(expected.index)
    assert len(both) >= 0.8 * len(expected) > 0
    of_logs, of_amounts = found["effect"][both], expected["effect"][both]
    assert of_logs.abs().median() == pytest.approx(2, abs=0.4)
    assert (of_logs - of_amounts).abs().max() < 0.6


def test_real_totals_show_the_taxa_that_fell():
    _, found = associate("absolute-counts", table_kind="absolute")
    fell = found[found["higher_in"] == found["higher_in"].mode()[0]]
    assert 50 <= len(fell) <= len(found) <= 52
    assert fell["effect"].abs().median() == pytest.approx(3.3, abs=0.5)


def test_a_model_keeps_real_totals_and_needs_no_telling():
    case = "absolute-counts"
    cells, classes = table(f"{case}/table.tsv"), groups(case)
    for table_kind in ("auto", "absolute"):
        rules = run("rulemine.ripper", cells, classes, table_kind=table_kind)
        calls = run("rulemine.predict", cells, rules).view(pd.Series)
        assert (calls == classes.to_series()[calls.index]).mean() >= 0.9
