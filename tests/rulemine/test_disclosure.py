"""A stored rule set or card describes nobody."""

import numpy as np
import pytest
import qiime2

from q2_patterns.design.design import Design
from q2_rulemine.actions.ripper import predict, ripper
from q2_rulemine.actions.scorecard import scorecard
from q2_rulemine.algorithms.disclosure import pooled_bins, without_narrow_rules
from q2_rulemine.algorithms.rule_list import Condition, Rule
from tests.support.build import column, table
from tests.support.compare import payload
from tests.support.rule_data import stored_numbers

CLASSES = np.arange(61) % 2


def with_private_features(seed=0):
    """Twelve common features, of which two follow the classes, and one feature for each sample."""
    rng = np.random.default_rng(seed)
    common = rng.lognormal(size=(61, 12)) * np.exp(1.5 * CLASSES[:, None] * (np.arange(12) < 2))
    return np.c_[common, np.diag(rng.lognormal(size=61))]


def learn_card(*arguments, **options):
    return scorecard(*arguments, folds=2, **options)[0]


def as_artifact(model):
    kind = "RuleScorecard" if hasattr(model, "lines") else "RipperRuleSet"
    return qiime2.Artifact.import_data(kind, model)


@pytest.mark.parametrize(
    ("learn", "normalization"),
    [(learn_card, "relative"), *((ripper, name) for name in ("relative", "pqn", "feature-sum"))],
)
def test_no_stored_number_is_one_samples_count_or_share(learn, normalization):
    values = with_private_features()
    model = learn(table(values), column(CLASSES), normalization=normalization)
    shares = values / values.sum(axis=1, keepdims=True)
    own = np.r_[values[values > 0], shares[shares > 0], shares[:, 12:].diagonal() / 61]
    assert model.used_features
    assert not np.isclose(stored_numbers(as_artifact(model))[:, None], own, 1e-7, 0).any()
    assert not hasattr(model, "normalizer") or not model.normalizer.statistics[:, 12:].any()


@pytest.mark.parametrize("learn", [ripper, learn_card])
def test_a_model_names_no_left_out_sample_and_no_level_of_a_confounder(learn):
    homes = column([f"home-{row // 6}" for row in range(61)], name="household")
    labels = column([*np.where(CLASSES, "case", "control")[:60], None])
    model = learn(
        table(with_private_features()),
        labels,
        confounders=qiime2.Metadata(homes.to_dataframe()),
        missing_samples="ignore",
    )
    stored = b"".join(payload(as_artifact(model)).values())
    assert b"household" in stored and b"home-3" not in stored and b"s0060" not in stored


def test_the_scores_of_a_card_still_say_which_samples_were_left_out():
    labels = column([*np.where(CLASSES, "case", "control")[:60], None])
    _, scores = scorecard(table(with_private_features()), labels, folds=2, missing_samples="ignore")
    assert ("s0060",) in [group.ids for group in scores.record.left_out]
    assert scores.card.validation.curves.empty and not scores.validation.curves.empty


def test_a_card_of_three_classes_keeps_no_curve_of_any():
    labels = column(np.array([*"abc"])[np.arange(61) % 3])
    _, scores = scorecard(table(with_private_features()), labels, folds=2)
    assert scores.card.validation.class_curves.empty and not scores.validation.class_curves.empty


def test_histograms_and_totals_count_five_subjects_or_none():
    subjects = np.arange(122) // 2
    study = table(with_private_features()[subjects]), column(CLASSES[subjects])
    rules = ripper(*study, subjects=column(subjects, name="subject"))
    card = learn_card(table(with_private_features()), column(CLASSES))
    assert len(rules.spread) > 2 and rules.spread["samples"].min() >= 10
    assert len(card.totals) > 2 and card.totals["samples"].min() >= 5
    assert card.totals["samples"].sum() == 61


@pytest.mark.parametrize("learn", [ripper, learn_card])
def test_a_feature_of_three_subjects_is_not_used_however_often_they_were_sampled(learn):
    subjects = np.r_[np.arange(30) // 10, np.arange(3, 43)]
    is_case = subjects < 13
    values = np.random.default_rng(0).lognormal(size=(70, 6))
    values[:, 0] *= subjects < 3
    study = table(values), column(is_case.astype(int))
    named = learn(*study, subjects=column(subjects, name="subject"), normalization="none")
    unnamed = learn(*study, independent_samples=True, normalization="none")
    assert "f0000" in unnamed.used_features and "f0000" not in named.used_features


def test_narrow_conditions_and_rules_go_and_their_samples_fall_to_later_rules():
    values, design = np.arange(20.0)[:, None], Design.of_classes(np.arange(20) % 2)
    low, high = Condition(0, "<=", 7), Condition(0, ">=", 8)
    rules = [
        Rule((Condition(0, "<=", 3),), 1),
        Rule((Condition(0, ">=", 2), low), 1),
        Rule((high, Condition(0, "<=", 14)), 1),
        Rule((Condition(0, ">=", 17),), 1),
        Rule((), 0),
    ]
    assert without_narrow_rules(rules, values, design) == [Rule((low,), 1), rules[2], rules[4]]
    assert without_narrow_rules([rules[1], Rule((high,), 1), rules[4]], values, design) == [
        Rule((low,), 1),
        rules[4],
    ]


def test_bins_are_joined_by_their_subjects_and_not_their_samples():
    bins, subjects = np.array([1, 1, 1, 2, 3, 3, 4]), np.array([0, 0, 0, 1, 2, 3, 4])
    assert [pool.tolist() for pool in pooled_bins(bins, subjects, 2)] == [[0, 1, 2, 3], [4, 5, 6]]
    assert pooled_bins(bins, subjects, 6) == []


def test_a_class_of_three_is_still_called_and_its_rules_say_not_to_share_them():
    classes = np.repeat([0, 1], [30, 3])
    values = np.random.default_rng(0).lognormal(size=(33, 4))
    values[:, 0] *= classes
    rules = ripper(table(values), column(classes))
    assert list(predict(table(values), rules)[0]) == list(classes.astype(str))
    assert rules.record.settings["sharing"].startswith("Do not share")
