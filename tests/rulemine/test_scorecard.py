import re
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from q2_rulemine.actions.ripper import predict
from q2_rulemine.actions.scorecard import scorecard
from q2_rulemine.analyses.scorecards import CardParameters
from tests.support.build import AWKWARD_IDS, actions, column, table, table_artifact
from tests.support.compare import payload
from tests.support.rule_data import confounded, stored_numbers

rulemine = actions("rulemine")


def shifted(seed, classes, n_features=40, effect=1.0):
    """Counts in which class k has more of the features 4k to 4k + 3."""
    rng = np.random.default_rng(seed)
    raised = np.arange(n_features) // 4 == np.asarray(classes)[:, None]
    return rng.poisson(200 * np.exp(rng.normal(0, 0.7, raised.shape) + effect * raised))


def by_hand(page, counts, ids):
    """Each class's total less its cut, from the words on the page alone, in exact arithmetic."""
    left = {}
    for shown in page.locator("figure:has-text('Points towards')").all():
        words = shown.inner_text()
        name, cut = re.search(r"Points towards (\S+)(?: \(cut: (\S+)\))?", words).groups()
        if cut is None:
            cut = int(re.search(r"has (\d+) points? or more", page.inner_text("body"))[1]) - 0.5
        left[name] = np.full(len(counts), -Fraction(cut))
        for feature, side, at, points in re.findall(r"(f\d+) is (.+?) ([\d.]+)% .*?\s(\d)", words):
            own = counts[:, ids.index(feature)].tolist()
            shares = np.array([*map(Fraction, own, counts.sum(axis=1).tolist())])
            left[name] += int(points) * ((100 * shares > Fraction(at)) == (side == "above"))
    return left


@pytest.mark.parametrize("names", [["case", "control"], ["a", "b", "c"]])
def test_the_card_added_up_by_hand_gives_predicts_calls(open_page, names):
    classes = np.arange(120) % len(names)
    counts, new = shifted(0, classes), shifted(1, classes)
    card, scores = rulemine["scorecard"](table_artifact(counts), column(np.take(names, classes)))
    page = open_page(rulemine["plot_ripper_scores"](scores).visualization)
    everyone = np.r_[counts, new]

    left = by_hand(page, everyone, [f"f{j:04}" for j in range(40)])

    called = np.take(names, np.argmax([left.get(name, np.zeros(240)) for name in names], axis=0))
    predictions, probabilities = rulemine["predict"](table_artifact(everyone), card)
    assert list(predictions.view(pd.Series)) == list(called)
    assert list(probabilities.view(pd.DataFrame).idxmax(axis="columns")) == list(called)
    assert np.mean(called[120:] == np.take(names, classes)) > 0.85
    assert set(card.view(pd.DataFrame).groupby("class").size()) == {8}
    verdict = page.inner_text(".answer").split("where chance")[0]
    assert "predicts group better than chance" in verdict
    own_page = open_page(rulemine["plot_ripper"](card).visualization)
    assert own_page.inner_text(".answer").startswith(verdict)
    how = payload(card)["card.txt"].decode().splitlines()[1].removeprefix("# ")
    assert "Call a sample" in how and how in own_page.inner_text("body")


def test_recurrence_and_totals_come_from_the_folds():
    classes = np.arange(200) % 2
    card, scores = scorecard(table(shifted(0, classes, effect=0.7)), column(classes), n_rules=12)
    assert sorted(card.used_features) == [f"f{j:04}" for j in range(8)]
    noise, _ = scorecard(table(shifted(0, classes, effect=0)), column(classes))
    assert card.lines["recurrence"].mean() > 0.95 and noise.lines["recurrence"].mean() < 0.85
    above = card.totals[card.totals["total"] > card.cuts["1"]]
    confusion = scores.validation.confusion
    assert [above["samples"].sum(), above["of_class"].sum()] == [
        confusion["1"].sum(),
        confusion.loc["1", "1"],
    ]


def test_random_labels_give_no_verdict_and_no_confidence(open_page):
    counts, classes = shifted(0, np.zeros(80)), column(np.arange(80) % 2)
    card, scores = rulemine["scorecard"](table_artifact(counts), classes)
    probabilities = rulemine["predict"](table_artifact(counts), card).probabilities
    assert probabilities.view(pd.DataFrame).max().max() < 0.75
    answer = open_page(rulemine["plot_ripper_scores"](scores).visualization).inner_text(".answer")
    assert "no better than chance" in answer and "Do not rely" in answer


def test_one_decisive_feature_is_not_blurred_by_seven_others():
    classes = np.arange(100) % 2
    counts = shifted(0, np.zeros(100))
    counts[:, 5] *= classes
    card, scores = scorecard(table(counts), column(classes))
    assert card.lines[["feature", "operator", "threshold"]].values.tolist() == [["f0005", ">", 0]]
    assert scores.validation.score("balanced_accuracy")["value"] == 1


def test_a_rare_class_is_called_as_readily_as_a_common_one():
    classes = (np.arange(300) < 30).astype(int)
    card, _ = scorecard(table(shifted(0, classes, effect=0.6)), column(classes), folds=2)
    new = np.arange(1000) % 2
    called = predict(table(shifted(1, new, effect=0.6)), card)[0] == "1"
    assert called[new == 1].mean() > 0.7 and called[new == 0].mean() < 0.3


@pytest.mark.parametrize(
    ("rare", "common", "asked", "expected"),
    [("a", "b", None, "a"), ("Healthy", "CD", None, "CD"), ("a", "b", "b", "b")],
)
def test_points_count_towards_the_cases(rare, common, asked, expected):
    classes = (np.arange(30) < 10).astype(int)
    labels = column(np.where(classes, rare, common))
    card, _ = scorecard(table(shifted(0, classes)), labels, positive_class=asked, folds=2)
    assert list(card.cuts) == [expected]


def test_a_taxon_is_summed_over_members_that_training_never_saw():
    rng, classes = np.random.default_rng(0), np.arange(80) % 2
    counts = np.c_[np.zeros((80, 22)), shifted(0, np.zeros(80), 8)]
    counts[np.arange(80), rng.integers(20, size=80)] = 50 * classes
    ids = [f"f{j:04}" for j in range(30)]
    taxonomy = pd.Series(
        [f"k__B; p__P; c__C; o__O; f__F{g}; g__G{g}" for g in [0] * 22 + [*range(1, 9)]], ids
    )
    known = np.r_[0:20, 22:30]
    training = table(counts[:, known], feature_ids=np.take(ids, known))

    card, _ = scorecard(training, column(classes), taxonomy=taxonomy.drop("f0021"))

    assert card.used_features == ["G0 (genus)"]
    new = table(np.c_[np.zeros((3, 20)), 50 * np.eye(3)[:, :2], counts[:3, 22:]])
    assert list(predict(new, card)[0]) == ["1", "0", "0"]
    assert list(predict(new, card, taxonomy=taxonomy)[0]) == ["1", "1", "0"]


def test_a_sites_markers_earn_no_score_and_do_not_lead():
    arguments, site = confounded(0, effect=0)
    blind = scorecard(**arguments)[1]
    _, scores = scorecard(**arguments, confounders=site)
    assert blind.beats_chance and not scores.beats_chance
    assert scores.validation.verdict.unadjusted > 0.7
    card, scores = scorecard(**confounded(0, effect=0.9)[0], confounders=site)
    assert scores.beats_chance and min(card.used_features) == "f0004" > min(
        card.unadjusted_features
    )


def test_a_card_holds_no_samples_values():
    classes = np.arange(60) % 2
    values = np.random.default_rng(0).lognormal(size=(60, 10)) + classes[:, None] * np.eye(10)[0]
    for normalization, seen in (("none", values), ("relative", values / values.sum(1)[:, None])):
        card, _ = rulemine["scorecard"](
            table_artifact(values), column(classes), normalization=normalization, folds=2
        )
        assert not np.isclose(stored_numbers(card)[:, None], seen.ravel(), 1e-7, 0).any()


def test_order_threads_and_awkward_names_change_nothing(open_page):
    classes = np.arange(40) % 2
    counts, labels = shifted(0, classes, 10), column(np.where(classes, "<b>01", "NA"))
    one, _ = rulemine["scorecard"](table_artifact(counts, feature_ids=AWKWARD_IDS), labels)
    ids = [f"s{row:04}" for row in range(40)][::-1], AWKWARD_IDS[::-1]
    other, _ = rulemine["scorecard"](table_artifact(counts[::-1, ::-1], *ids), labels, n_jobs=2)
    pd.testing.assert_frame_equal(one.view(pd.DataFrame), other.view(pd.DataFrame))
    words = open_page(rulemine["plot_ripper"](one).visualization).inner_text("body")
    assert f"{AWKWARD_IDS[6]} is " in words


def test_a_table_with_nothing_to_cut_gives_an_empty_card(open_page):
    counts = np.ones((30, 3))
    counts[0, 0] = 2
    arguments = {"normalization": "none", "folds": 2}
    card, _ = rulemine["scorecard"](
        table_artifact(counts * 1.5 + np.eye(30, 3)), column("ab" * 15), **arguments
    )
    assert card.view(pd.DataFrame).empty
    assert set(
        rulemine["predict"](table_artifact(counts), card).probabilities.view(pd.DataFrame)["a"]
    ) == {0.5}
    assert "No feature varies" in open_page(rulemine["plot_ripper"](card).visualization).inner_text(
        "body"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda card: {"lines": card.lines.assign(operator=">=")}, "operator"),
        (lambda card: {"slope": np.nan}, "infinite"),
        (lambda card: {"cuts": {"other": 1.5}}, "not listed"),
    ],
)
def test_a_broken_card_is_refused(change, message):
    classes = np.arange(20) % 2
    card, _ = scorecard(table(shifted(0, classes)), column(classes), folds=2)
    with pytest.raises(ValueError, match=message):
        replace(card, **change(card))


def test_a_taxon_and_its_main_part_do_not_both_get_a_line():
    classes = np.arange(100) % 2
    counts = shifted(0, classes, 12)
    counts[:, 0] *= 5
    genera = [0, 0, *range(1, 11)]
    lineages = [f"k__B; p__P{g}; c__C{g}; o__O{g}; f__F{g}; g__G{g}" for g in genera]
    taxonomy = pd.Series(lineages, [f"f{j:04}" for j in range(12)])
    card, _ = scorecard(table(counts), column(classes), taxonomy=taxonomy, n_rules=12, folds=2)
    assert card.record.typed(CardParameters).n_taxa == 1
    assert len({"f0000", "G0 (genus)"} & set(card.used_features)) == 1
