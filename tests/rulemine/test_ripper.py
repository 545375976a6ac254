import json
import re
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import qiime2
from hypothesis import given, settings
from hypothesis import strategies as st

from q2_patterns.design.design import Design
from q2_rulemine.actions import ripper as plain
from q2_rulemine.algorithms.balancing import learning_rows
from q2_rulemine.algorithms.disclosure import bin_middles
from q2_rulemine.algorithms.ripper import Ripper, fit_rules
from q2_rulemine.algorithms.rule_list import Condition, Rule, first_match
from q2_rulemine.algorithms.settings import RipperSettings
from q2_rulemine.algorithms.thresholds import shortest_between
from q2_rulemine.analyses.rule_sets import RuleSet
from tests.support import build
from tests.support.build import AWKWARD_IDS, AWKWARD_TEXT, actions, column, table_artifact
from tests.support.rule_data import confounded, jrips_calls, planted, stored_numbers, trained

SEEDS = st.integers(0, 10**6)
ripper, predict = (actions("rulemine")[name] for name in ("ripper", "predict"))


def noisy(seed, n_classes=3):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(4, (90, 8)) * (rng.random((90, 8)) < 0.7)
    counts[:, -1] += 1
    return counts, (counts[:, :n_classes] + rng.normal(0, 1.5, (90, n_classes))).argmax(axis=1)


def fit(values, classes, **options):
    training = trained(values, classes)
    return fit_rules(training, np.arange(values.shape[1]), RipperSettings(**options), 0)


def importance_artifact(values):
    frame = pd.DataFrame({"importance": values}).rename_axis("id")
    return qiime2.Artifact.import_data("FeatureData[Importance]", frame)


@given(SEEDS)
def test_a_planted_rule_is_recovered(seed):
    counts, labels = planted(seed, n_samples=600)
    rules = fit(counts, (labels == "control").astype(int))
    assert [set(rule) for rule in rules.conditions] == [{(0, ">=", 6), (1, "<=", 5)}, set()]
    assert list(rules.labels) == [0, 1]


@given(
    SEEDS, st.sampled_from([np.sqrt, np.exp, lambda x: x - 3.0, lambda x: x * 1e-12]), st.booleans()
)
def test_an_increasing_transform_leaves_the_covered_samples(seed, transform, prune):
    counts, classes = noisy(seed)
    changed = counts.astype(float)
    changed[:, :2] = transform(changed[:, :2])
    before, after = (
        first_match(fit(values, classes, prune=prune).conditions, values)
        for values in (counts, changed)
    )
    assert list(before) == list(after)


@given(SEEDS)
def test_sharing_work_between_sizes_changes_no_prediction(seed):
    counts, classes = noisy(seed)
    training, test, features = (
        trained(counts, classes),
        np.arange(70, 90),
        np.arange(8),
    )
    learner = Ripper(training.columns, classes, np.arange(70), RipperSettings(), seed)

    together = learner.try_prefixes(features, features + 1, test).predicted

    alone = trained(counts[:70], classes[:70])
    for size, predicted in enumerate(together, start=1):
        rules = Ripper(alone.columns, alone.classes, np.arange(70), RipperSettings(), seed)
        tidy = jrips_calls(rules.rules(features[:size]), alone)
        assert list(predicted) == list(tidy.labels[first_match(tidy.conditions, counts[test])])


@given(SEEDS)
def test_rare_features_give_the_same_rules_however_they_are_counted(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 5, (64, 40)) * (rng.random((64, 40)) < 0.15)
    classes = (counts[:, :5].any(axis=1) ^ (rng.random(64) < 0.1)).astype(int)

    def rules(unused_rows):
        padded = np.pad(counts, [(0, unused_rows), (0, 0)]), np.pad(classes, (0, unused_rows))
        training = trained(*padded)
        learner = Ripper(training.columns, training.classes, np.arange(64), RipperSettings(), seed)
        return learner.rules(np.arange(40))

    # Among 2,000 rows every feature is rare, and is counted by its entries instead of by bits.
    assert rules(0) == rules(2000)


def test_tidying_merges_conditions_and_labels_rules_by_what_they_predict():
    bounds = [(0, ">=", 1.0), (0, "<=", 9.0), (0, ">=", 3.0), (0, "<=", 4.0)]
    rules = [Rule(tuple(Condition(*b) for b in bounds), 0), Rule((), 0), Rule((), 1)]
    tidy = jrips_calls(rules, trained(np.array([[1.0], [3], [4], [5], [6]]), [1, 0, 0, 1, 0]))
    assert tidy.conditions == [((0, ">=", 3), (0, "<=", 4)), ()]
    assert tidy.mix.tolist() == [[2, 0], [1, 2]]
    assert list(tidy.labels) == [0, 1]


def test_no_rule_is_grown_on_fewer_samples_than_asked_for():
    counts, classes = noisy(0)
    covered = fit(counts, classes, prune=False, min_covered=8).mix[:-1].max(axis=1)
    assert covered.min() >= 8 > fit(counts, classes, prune=False).mix[:-1].max(axis=1).min()


@settings(max_examples=6)
@given(SEEDS, st.sampled_from(["none", "relative", "log-relative", "log", "feature-sum", "pqn"]))
def test_a_reloaded_rule_set_predicts_the_same_alone_or_in_a_batch(
    tmp_path_factory, seed, normalization
):
    counts, classes = noisy(seed)
    table = table_artifact(counts)
    (rules,) = ripper(table, column(classes), normalization=normalization, prune=False)
    reloaded = qiime2.Artifact.load(rules.save(str(tmp_path_factory.mktemp("rules") / "rules")))

    batch = predict(table, reloaded).probabilities.view(pd.DataFrame)
    alone = predict(table_artifact(counts[:1]), reloaded).probabilities.view(pd.DataFrame)

    training = trained(counts, classes, normalization)
    fitted = fit_rules(training, np.arange(8), RipperSettings(prune=False), 0)
    np.testing.assert_allclose(
        batch, fitted.shares[first_match(fitted.conditions, training.values)]
    )
    pd.testing.assert_frame_equal(alone, batch.head(1))


def test_depth_and_order_change_no_rule():
    counts, classes = noisy(1)
    rng = np.random.default_rng(0)
    rows, columns = rng.permutation(90), rng.permutation(8)
    scaled = (counts * rng.uniform(0.3, 7, (90, 1)))[rows][:, columns]
    other = table_artifact(scaled, [f"s{r:04}" for r in rows], [f"f{c:04}" for c in columns])
    one, two = (
        ripper(table, column(classes)).rules.view(pd.DataFrame)
        for table in (table_artifact(counts), other)
    )
    assert len(one) > 1
    pd.testing.assert_frame_equal(one, two)


@pytest.fixture(scope="module")
def planted_rules():
    counts, labels = planted(0, 300)
    return (
        counts,
        labels,
        ripper(table_artifact(counts), column(labels), normalization="none").rules,
    )


def test_rules_view_as_a_table_and_export_as_text_and_json(planted_rules, tmp_path):
    _, labels, rules = planted_rules
    cases = int((labels == "case").sum())
    assert rules.view(pd.DataFrame).to_dict("list") == {
        "rule": ["f0000 >= 6.0 and f0001 <= 5.0", "otherwise"],
        "label": ["case", "control"],
        "covered": [cases, 300 - cases],
        "wrong": [0, 0],
    }
    rules.export_data(str(tmp_path))
    line = f"1. f0000 >= 6.0 and f0001 <= 5.0 => case ({cases} covered, 0 wrong)"
    assert line in (tmp_path / "rules.txt").read_text().splitlines()
    first = json.loads((tmp_path / "rules.json").read_text())["rules"][0]
    assert first["conditions"][1] == {"feature": "f0001", "operator": "<=", "threshold": 5}


def test_a_lacking_feature_stops_prediction_unless_it_is_absent(planted_rules):
    counts, _, rules = planted_rules
    kept = [0, *range(2, 12)]
    table = table_artifact(counts[:, kept], feature_ids=[f"f{c:04}" for c in kept])
    with pytest.raises(ValueError, match="lacks 1 feature .*--p-missing-features absent.*'f0001'"):
        predict(table, rules)
    predicted = predict(table, rules, missing_features="absent").predictions.view(pd.Series)
    assert list(predicted == "case") == list(counts[:, 0] >= 6)
    with pytest.raises(ValueError, match="shares no feature"):
        predict(table_artifact([[1, 2]], feature_ids="ab"), rules, missing_features="absent")


def test_a_table_cut_down_to_the_rules_features_is_not_taken_for_proportions():
    counts, labels = planted(0)
    importance = importance_artifact({"f0000": 1.0})
    (rules,) = ripper(table_artifact(counts), column(labels), importance)
    with pytest.raises(ValueError, match="11 features that held 9.% of the training reads"):
        predict(table_artifact(counts[:, :1] + 1), rules)


def test_importance_limits_the_features():
    counts, labels = planted(0, 300)
    table, classes = table_artifact(counts), column(labels)
    importance = importance_artifact({"f0001": 0.2, "f0000": 0.9, "f0002": 0.0, "gone": 0.1})
    (rules,) = ripper(table, classes, importance, n_features=1, normalization="none")
    assert rules.view(RuleSet).used_features == ["f0000"]
    with pytest.raises(ValueError, match="lacks 1 top feature of `importance`.* 'gone'"):
        ripper(table, classes, importance)
    with pytest.raises(ValueError, match="needs `importance`"):
        ripper(table, classes, n_features=3)


def test_awkward_names_come_back_unchanged(open_page, tmp_path):
    classes = np.repeat(np.arange(10), 8)
    table = table_artifact(1 + 20 * np.eye(10)[classes], feature_ids=AWKWARD_IDS)
    labels = np.array(AWKWARD_TEXT)[classes]
    importance = importance_artifact(dict.fromkeys(AWKWARD_IDS, 1.0))
    (rules,) = ripper(table, column(labels), importance)

    predictions, probabilities = predict(table, rules)

    predictions.export_data(str(tmp_path))
    stored = pd.read_csv(tmp_path / "predictions.tsv", sep="\t", dtype=str, keep_default_na=False)
    assert list(stored["prediction"]) == list(labels)
    assert list(probabilities.view(pd.DataFrame).columns) == sorted(AWKWARD_TEXT)
    page = open_page(actions("rulemine")["plot_ripper"](rules).visualization)
    assert "If <img src=x onerror=alert(1)> is at least 40% of" in page.inner_text("body")


@pytest.mark.parametrize(
    ("field", "change", "message"),
    [
        ("conditions", lambda table: table.assign(operator="<"), "operator"),
        ("conditions", lambda table: table.assign(threshold=np.nan), "infinite"),
        ("conditions", lambda table: table.assign(feature="other"), "not listed"),
        ("conditions", lambda table: table.assign(number=2), "but the last"),
        ("labels", lambda labels: ("other", labels[1]), "not listed"),
        ("class_counts", lambda counts: counts[:1], "do not fit"),
    ],
)
def test_a_broken_rule_set_is_refused(planted_rules, field, change, message):
    rules = planted_rules[2].view(RuleSet)
    with pytest.raises(ValueError, match=message):
        replace(rules, **{field: change(getattr(rules, field))})


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0.00142025, 0.00151, 0.0015), (0.0, 0.004, 0.002), (5, 7, 6), (-2, 30, 0), (0.1, 0.2, 0.15)],
)
def test_a_threshold_is_the_shortest_number_inside_its_gap(low, high, expected):
    assert shortest_between(low, high) == expected


def test_the_printed_rules_applied_by_hand_give_predicts_calls(open_page):
    counts, classes = noisy(3)
    counts = counts * 37 + np.random.default_rng(0).integers(20, size=counts.shape)
    table = table_artifact(counts)
    (rules,) = ripper(table, column(classes), prune=False)
    page = open_page(actions("rulemine")["plot_ripper"](rules).visualization)
    printed = re.findall(r"\d+\. (If .+?|Otherwise): (\d)\.", page.text_content("main"))

    def holds(sample, feature, side, at):
        share = Fraction(100 * sample[int(feature)], sum(sample))
        return share >= Fraction(at) if side == "least" else share <= Fraction(at)

    def meets(sample, rule):
        bounds = re.findall(r"f(\d+) is at (least|most) ([\d.]+)%", rule)
        for feature, low, high in re.findall(r"f(\d+) is from ([\d.]+)% to ([\d.]+)%", rule):
            bounds += [(feature, "least", low), (feature, "most", high)]
        return all(holds(sample, *bound) for bound in bounds)

    def call(sample):
        return next(label for rule, label in printed if meets(sample, rule))

    assert len(printed) == len(rules.view(pd.DataFrame)) > 5
    assert any(" is from " in rule for rule, _ in printed)
    called = predict(table, rules).predictions.view(pd.Series).astype(str)
    assert [call(sample) for sample in counts.tolist()] == list(called)


@pytest.mark.parametrize("normalization", ["none", "relative", "log-relative"])
def test_a_rule_set_holds_no_samples_values(normalization):
    values = np.random.default_rng(0).lognormal(size=(60, 10))
    classes = (values[:, 0] > values[:, 1]).astype(int)
    (rules,) = ripper(table_artifact(values), column(classes), normalization=normalization)
    seen = trained(values, classes, normalization).values.data
    assert len(rules.view(pd.DataFrame)) > 1
    assert not np.isclose(stored_numbers(rules)[:, None], seen, 1e-7, 0).any()


@pytest.mark.parametrize("shift", [0, -3])
def test_no_bin_straddles_a_threshold(shift):
    values = np.arange(40.0) + shift
    middles = bin_middles(values, [Condition(0, ">=", 17), Condition(0, "<=", 29)], False)
    for side in (lambda x: x >= 17, lambda x: x <= 29, lambda x: x == 0):
        assert list(side(middles)) == list(side(values))
    assert np.unique(middles).size < 25


def test_a_rare_class_is_called_as_readily_as_a_common_one():
    def recall(seed, equal_classes):
        rng, classes = np.random.default_rng(seed), (np.arange(300) < 25).astype(int)
        values = rng.normal(size=(300, 5)) + classes[:, None] * np.eye(5)[0]
        rules = fit(values, classes, equal_classes=equal_classes)
        cases = rng.normal(size=(200, 5)) + np.eye(5)[0]
        return rules.labels[first_match(rules.conditions, cases)].mean()

    equal, jrips = (np.mean([recall(seed, on) for seed in range(10)]) for on in (True, False))
    assert equal > 0.45 and jrips < 0.25


def test_a_tiny_class_does_not_shrink_the_others():
    classes = np.repeat([0, 1, 2], [4, 100, 400])
    rows = learning_rows(Design.of_classes(classes), True, np.random.default_rng(0))
    assert list(np.bincount(classes[rows])) == [4, 100, 200]


def test_rules_pass_over_a_sites_markers():
    arguments, site = confounded(0, effect=0.9)
    rules = plain.ripper(**arguments, confounders=site)
    assert min(rules.used_features) == "f0004" > min(rules.unadjusted_features)


def test_serial_ids_from_another_run_stop_prediction():
    def run(seed):
        return build.table(planted(seed)[0], feature_ids=[f"ASV{n}" for n in range(1, 13)])

    rules = plain.ripper(run(0), column(planted(0)[1]))
    assert len(plain.predict(run(0), rules)[0]) == 120
    with pytest.raises(ValueError, match="only number the features of one run"):
        plain.predict(run(1), rules)
    assert len(plain.predict(run(1), rules, same_feature_ids=True)[0]) == 120


def test_rules_on_counts_refuse_proportions(planted_rules):
    counts, _, rules = planted_rules
    with pytest.raises(ValueError, match="which it would misread"):
        predict(table_artifact(counts / counts.sum(axis=1, keepdims=True)), rules)
