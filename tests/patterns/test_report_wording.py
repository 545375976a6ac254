"""What the shared parts of pages say of scores and of the design."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from q2_patterns.data.decisions import Decision, about_column
from q2_patterns.data.taxonomy import feature_names
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes, Numbers
from q2_patterns.inference.harness import one_fold
from q2_patterns.inference.scoring import score
from q2_patterns.report import Finding, write_report
from q2_patterns.report.design import cautions, depth_figures, design_blocks, design_methods
from q2_patterns.report.naming import gap_note
from q2_patterns.report.validation import per_class_table, scores_finding, scores_table
from q2_patterns.report.validation.curves import curve_figures
from q2_patterns.study import Record
from q2_patterns.study.confounders import CrossTable
from q2_patterns.study.depth import DepthCheck
from q2_patterns.study.depth_rule import DETECTION_LIMIT

RECORD = Record(column="group")


@pytest.fixture(scope="module")
def validation():
    classes, rng = np.arange(80) % 2, np.random.default_rng(0)
    signal = {"model": 1, "counts, forest": 1, "richness alone": 0}
    scores = {name: (size * classes + rng.random(80) * 1.5) / 2.5 for name, size in signal.items()}
    predictions = {name: np.c_[1 - values, values] for name, values in scores.items()}
    return score(one_fold(predictions), Design.of(Classes(("a", "b"), classes)))


def test_beating_a_weak_rival_does_not_hide_a_tie_with_the_best(validation):
    def answer(*beaten):
        verdict = replace(validation.verdict, better_than=beaten)
        return scores_finding(replace(validation, verdict=verdict), RECORD).answer

    tie = "richness alone. It ties with its best rival, counts (forest), which scores"
    assert tie in answer("richness alone")
    assert answer("counts, forest", "richness alone").endswith("(forest) and richness alone.")


def test_a_baseline_that_is_not_clearly_beaten_is_named(validation):
    def answer(**verdict):
        changed = replace(validation, verdict=replace(validation.verdict, **verdict))
        return scores_finding(changed, RECORD).answer

    assert "It does not clearly beat richness alone." in answer(better_than=())
    assert "(forest), but not clearly richness alone." in answer(better_than=("counts, forest",))
    assert "richness" not in answer(better_than=(), beats_chance=False)


def test_the_best_rival_is_the_highest_of_the_figure_whatever_later_rounds_gave(validation):
    turned = validation.differences.assign(value=-validation.differences["value"])
    answer = scores_finding(replace(validation, differences=turned), RECORD).answer
    assert "best rival, counts (forest)" in answer
    assert "rival" not in scores_finding(validation, RECORD, worded=["counts, forest"]).answer


def test_the_score_of_three_classes_is_called_a_mean(validation):
    classes = np.arange(60) % 3
    three = score(one_fold({"model": np.eye(3)[classes]}), Design.of_classes(classes))
    for scores, is_mean in ((three, True), (validation, False)):
        finding = scores_finding(scores, RECORD)
        assert (
            ("mean AUROC" in finding.answer) == ("over the classes" in finding.methods) == is_mean
        )


def test_downloads_of_scores_hold_numbers(validation):
    for table in (scores_table(validation), per_class_table(validation, Record())):
        assert all(map(pd.api.types.is_float_dtype, table.data.dtypes))
    row, expected = scores_table(validation).data.loc["model"], validation.score("auroc")
    assert row[["auroc", "auroc_lower"]].tolist() == expected[["value", "lower"]].tolist()


def test_a_small_error_keeps_its_digits():
    observed = np.linspace(0.001, 0.002, 30)
    scores = score(one_fold({"model": observed + 0.000125}), Design.of(Numbers(observed)))
    assert scores_finding(scores, RECORD).stats[-1].value == "0.000125"


@pytest.mark.parametrize(
    ("p_value", "kept", "words"),
    [
        (0.28, None, "does not clearly follow"),
        (0.08, 0.9, "may have"),
        (0.01, 0.9, "depth followed"),
    ],
)
def test_read_depth_is_blamed_no_more_than_its_test_allows(p_value, kept, words):
    depth = DepthCheck(0.8, p_value, {"a": 10.0, "b": 20.0}, varies=True, kept=kept)
    record = replace(RECORD, depth=depth)
    assert words in design_blocks(record)[0].text
    assert cautions(record) == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"spread_p_value": 0.01, "kept": 0.5}, "The spread of read depth followed"),
        ({"of_reads": False}, "as judged by each sample's smallest proportion"),
        ({"of_reads": False, "varies": False}, "shows no read depth"),
    ],
)
def test_the_sentence_on_read_depth_says_what_was_tested(change, words):
    depth = replace(DepthCheck(0.6, 0.58, {}, varies=True), **change)
    assert words in design_blocks(replace(RECORD, depth=depth))[0].text


def test_the_design_is_worded_from_every_step_of_a_page():
    read = Decision("column", about_column("month"), "a number", "It was given as the time.")
    timed = replace(RECORD, confounders=(CrossTable("month", True, {}),), decisions=(read,))
    assert "No confounders" in design_blocks(RECORD)[0].text
    assert "The results allow for month." in design_blocks(timed, timed)[0].text
    mixed = design_blocks(RECORD, timed)[0].text
    assert "Only some of the results on this page allow for month." in mixed
    assert "No confounders" not in mixed
    assert design_methods(timed) == "The analysis allowed for month (as a number)."
    assert design_methods(RECORD, replace(timed, decisions=())) == (
        "Some of the analyses allowed for month."
    )


def test_each_finding_has_its_own_paragraphs_of_methods(tmp_path):
    first = Finding(answer="One.", methods={"Tests": "By ranks [@qiime2].", "Sizes": "By means."})
    second = Finding(answer="Two.", title="Clusters", methods="By flow.")
    write_report(str(tmp_path), "Page", first, second, plugin="nonlinear")
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    paragraphs = dict(re.findall(r'"method"><strong>(.*)\.</strong> (.*)</p>', page))
    assert list(paragraphs) == ["Tests", "Sizes", "Clusters", "Software"]
    assert paragraphs["Tests"] == "By ranks (Bolyen et al. 2019)."


def test_median_depths_name_the_number_whose_ranges_they_are_of():
    depth = DepthCheck(0.5, 0.7, {"3.5 to 4.9": 927.0}, varies=True)
    assert depth_figures(Record(column="ph", depth=depth)).endswith("927 at ph 3.5 to 4.9")


def test_median_depths_come_in_the_order_of_the_classes():
    depth = DepthCheck(0.5, 0.7, {"ill": 900.0, "well": 1400.0}, varies=True)
    record = Record(class_sizes={"ill": 9, "well": 9}, reference_class="well", depth=depth)
    assert depth_figures(record).endswith("1,400 for well, 900 for ill")


def test_depth_as_a_confounder_is_not_followed_by_no_confounders():
    depth = DepthCheck(0.6, 0.08, {}, varies=True, of_reads=False, allowed_for=True)
    record = replace(
        RECORD,
        depth=depth,
        confounders=(CrossTable(DETECTION_LIMIT, True, {}),),
        decisions=(Decision("depth", "Read depth", "a confounder", "It may matter."),),
    )
    assert "was allowed for as a confounder. No other confounders" in design_blocks(record)[0].text


def test_an_earlier_releases_curves_of_one_class_among_three_say_so():
    classes = np.arange(60) % 3
    three = score(one_fold({"model": np.eye(3)[classes]}), Design.of_classes(classes))
    for figure in curve_figures(replace(three, class_curves=pd.DataFrame()), RECORD).blocks:
        assert figure.title.endswith(f"for {three.positive_class} against the rest")
        assert f"Only {three.positive_class} is drawn" in figure.caption


def test_features_that_the_taxonomy_lacks_are_counted_and_named_as_on_the_page():
    taxonomy = pd.Series({"a": "g__Dorea", "other": "g__Blautia"})
    ids = ["ACGT" * 30, "0123456789abcdef" * 2]
    assert gap_note(["a"], taxonomy) == []
    (some,), (every,) = gap_note(["a", *ids], taxonomy), gap_note(ids, taxonomy)
    assert "lacks 2 of 3 features" in some.text
    assert some.text.endswith("{!r}, {!r}.".format(*feature_names(ids, taxonomy)))
    assert "'ACGTACGTACGTACGT…', '0123456789abcdef…'" in every.text
    assert "Is it this table's taxonomy?" in every.text
    (respelled,) = gap_note([f"X{ids[1]}"], pd.Series({ids[1]: "g__Dorea"}))
    assert "'X0123456789abcde…' is '0123456789abcdef…' there" in respelled.text
