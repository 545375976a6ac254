import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from q2_patterns.design.significance import benjamini_hochberg
from q2_rulemine.actions.association_rules import association_rules
from q2_rulemine.algorithms import association
from q2_rulemine.algorithms.exact_tests import fisher, within_strata
from q2_rulemine.reports.association_rules import rules_finding
from tests.support import build
from tests.support.diet import DIET, nutrient_table

CACHEXIA = "metabolome-cachexia"
ANYTHING = {"min_support": 1e-9, "min_confidence": 0.0, "min_lift": 0.0, "max_q": 1.0}


def mined(table, **settings):
    table = build.table(table) if isinstance(table, np.ndarray) else table
    return association_rules(table, **{"normalization": "none"} | settings)[0]


def pairs(found):
    return set(zip(found.rules.table["antecedent"], found.rules.table["consequent"], strict=True))


def linked(size=80):
    """Features 0 and 1 rise together; 2 and 3 are noise."""
    values = np.random.default_rng(0).random((size, 4)) + 1
    values[:, 1] = 2 * values[:, 0]
    return values


@pytest.mark.parametrize("size", [9, 20_000])
def test_fisher_is_the_hypergeometric_tail(size):
    rng = np.random.default_rng(0)
    first, second = rng.integers(0, size + 1, (2, 60))
    both = rng.hypergeometric(first, size - first, second) + rng.integers(-99, 99, 60)
    both = both.clip(np.maximum(first + second - size, 0), np.minimum(first, second))
    found = fisher(both, first, second, np.full(60, size), special.gammaln(np.arange(size + 1) + 1))
    np.testing.assert_allclose(found, stats.hypergeom.sf(both - 1, size, first, second), rtol=1e-8)


def test_the_test_within_subjects_counts_every_shuffle():
    left = np.array([1, 1, 0, 0, 1, 0, 0, 1, 1, 0], np.int8)
    right = np.array([1, 1, 0, 1, 1, 0, -1, 1, 0, 0], np.int8)
    strata, one = ([0, 1, 2, 3], [4, 5], [7, 8, 9]), np.zeros(1, np.int64)
    shared = [
        left[np.concatenate(strata)] @ np.concatenate(orders)
        for orders in itertools.product(*(itertools.permutations(right[rows]) for rows in strata))
    ]
    starts, logs = np.array([0, 4, 7, 10]), special.gammaln(np.arange(11) + 1)
    found = within_strata(left[None], right[None], one, one, starts, logs)[0]
    assert found == pytest.approx([np.mean(np.array(shared) >= 4), 4 / np.mean(shared)])


@pytest.mark.parametrize("shared", [900, 1500, 1600, 2400])
def test_thousands_of_paired_samples_give_the_binomial_tail(shared):
    left, one = np.tile(np.array([1, 0], np.int8), 3000), np.zeros(1, np.int64)
    right = np.r_[left[: 2 * shared], 1 - left[2 * shared :]].astype(np.int8)
    starts, logs = np.arange(0, 6001, 2), special.gammaln(np.arange(6001) + 1)
    p_value = within_strata(left[None], right[None], one, one, starts, logs)[0, 0]
    assert p_value == pytest.approx(stats.binom.sf(shared - 1, 3000, 0.5), rel=1e-9, abs=0)


def test_a_worked_rule():
    rules = mined(linked()).rules.table.set_index(["antecedent", "consequent"])
    assert len(rules) == 4
    rule = rules.loc["f0000:high", "f0001:high"]
    assert rule["support":"lift"].tolist() == [0.25, 1, 4]
    assert rule["p_value"] == pytest.approx(1 / special.comb(80, 20), rel=1e-9, abs=0)
    # Eight items, each tested against the six of the other features.
    assert rule["q_value"] == pytest.approx(rule["p_value"] * 48 / 4, rel=1e-9, abs=0)


def test_q_counts_the_rules_that_failed_the_thresholds():
    values = np.random.default_rng(0).normal(size=(200, 12))
    values += 0.7 * values[:, :1]
    every = mined(values, **ANYTHING)
    assert len(every.rules.table) > 0.98 * every.n_tests
    expected = every.rules.table.set_index(["antecedent", "consequent"])["p_value"]
    expected[:] = benjamini_hochberg(expected.to_numpy(), every.n_tests)
    kept = mined(values, min_support=0.12).rules.table.set_index(["antecedent", "consequent"])
    assert 0 < len(kept) < (expected <= 0.05).sum()
    np.testing.assert_allclose(kept["q_value"], expected[kept.index])


def test_a_mostly_zero_feature_is_high_where_present_and_never_low():
    values = np.c_[linked(), np.arange(80) < 8, np.arange(80) < 2]
    found = mined(values)
    assert found.items.query("feature >= 'f0004'")["samples"].to_dict() == {"f0004:high": 8}
    assert [group.ids for group in found.record.left_out] == [("f0005",)]


def test_metadata_gives_numbers_categories_and_two_valued_numbers():
    values = linked()
    high = values[:, 0] > np.quantile(values[:, 0], 0.75)
    columns = build.metadata(fibre=values[:, 0], diet=np.where(high, "01", "NA"), smoker=1.0 * high)
    found = pairs(mined(values, variables=columns, between_blocks=True))
    assert {left for left, right in found if right == "f0000:high"} == {
        "fibre:high",
        "diet:01",
        "smoker:1",
    }
    assert all(left.startswith("f000") != right.startswith("f000") for left, right in found)


def test_columns_that_are_blank_together_are_not_associated():
    rng = np.random.default_rng(0)
    one, other = np.where(np.arange(400) < 160, rng.choice(["a", "b"], (2, 400)), None)
    found = mined(linked(400)[:, 2:], variables=build.metadata(one=one, other=other), **ANYTHING)
    rules = found.rules.table.query("antecedent == 'one:a' and consequent == 'other:a'")
    assert rules["lift"].item() == pytest.approx(1, abs=0.15) and rules["p_value"].item() > 0.05


def test_two_items_on_the_left_find_what_neither_shows_alone():
    a, b = np.arange(80) % 2, np.arange(80) // 2 % 2
    columns = build.metadata(a=1.0 * a, b=1.0 * b, odd=1.0 * (a ^ b))
    assert pairs(mined(linked(), variables=columns, focus=["odd"])) == set()
    found = mined(linked(), variables=columns, focus=["odd"], max_items=2)
    assert ("a:0 & b:1", "odd:1") in pairs(found) and found.network().edges.empty


def test_focus_keeps_the_rules_around_a_feature_and_names_a_wrong_id():
    found = mined(linked(), focus=["f0002"], **ANYTHING)
    assert found.n_tests == 24 and all("f0002" in left + right for left, right in pairs(found))
    with pytest.raises(ValueError, match="'hippurate'.*spelled like 'f0000'"):
        mined(linked(), focus=["hippurate"])
    with pytest.raises(ValueError, match="needs a second block"):
        mined(linked(), between_blocks=True)


@pytest.mark.parametrize("max_q", [0.05, 1.0])
def test_past_the_cap_it_stops_and_names_the_thresholds(max_q):
    with pytest.raises(ValueError, match="more than 3 rules.*min_support.*max_rules"):
        mined(linked(), max_rules=3, max_q=max_q)


def test_too_wide_a_search_is_refused(monkeypatch):
    monkeypatch.setattr(association, "MAX_PAIRS", 64)
    assert pairs(mined(linked()))
    with pytest.raises(ValueError, match="limit of the search.*max_items"):
        mined(linked(), max_items=2)


def test_subjects_keep_what_holds_from_day_to_day_and_drop_what_tells_people_apart():
    rng = np.random.default_rng(0)
    hosts = np.arange(240) % 12
    habit, today = 9 * rng.normal(size=12)[hosts], rng.normal(size=240)
    values = np.c_[habit, habit, today, today] + rng.normal(0, 0.3, (240, 4))
    sexes = build.metadata(sex=np.where(hosts % 2, "f", "m"))
    assert ("f0000:high", "f0001:high") in pairs(mined(values))
    found = mined(values, subjects=build.column(hosts), variables=sexes)
    assert {left[:5] for left, _ in pairs(found)} == {"f0002", "f0003"}
    assert "never change within a subject ('sex:f', 'sex:m')" in found.record.cautions[0]
    assert pairs(mined(values, subjects=build.column(np.arange(240)))) == pairs(mined(values))


def test_one_subject_sampled_twice_leaves_the_others_to_be_compared():
    assert len(pairs(mined(linked(), subjects=build.column(np.arange(80).clip(1))))) == 4


def test_read_depth_makes_no_rules_unless_it_is_kept():
    rng = np.random.default_rng(0)
    depths = rng.choice([1, 12], 400, p=[0.7, 0.3])[:, None]
    counts = rng.poisson(depths * np.r_[500, [0.2] * 10])
    counts[0] = np.eye(11)[0]
    kept = mined(counts, normalization="relative", depth="keep")
    assert pairs(kept) and "may be read depth" in kept.record.cautions[0]
    found = mined(counts, normalization="relative")
    # The one common feature falls whenever another is seen.
    assert found.n_tests and all("f0000" in left + right for left, right in pairs(found))
    assert [g.ids for g in found.record.left_out if g.noun == "sample"] == [("s0000",)]


@pytest.mark.parametrize("repeated", [False, True])
def test_what_only_follows_time_or_people_goes_once_those_are_allowed_for(repeated):
    rng, hosts = np.random.default_rng(0), np.arange(300) // 25
    age = 3 * rng.random(300)
    shared = age + repeated * rng.normal(size=12)[hosts]
    today = rng.normal(size=300)
    values = np.c_[shared, shared, today, today] + rng.normal(0, 0.4, (300, 4))
    subjects = build.column(hosts) if repeated else None
    assert ("f0000:high", "f0001:high") in pairs(mined(values, subjects=subjects))
    found = mined(values, subjects=subjects, confounders=build.metadata(age=age))
    assert {left[:5] for left, _ in pairs(found)} == {"f0002", "f0003"}
    assert found.n_unadjusted >= 4 and "2 associations hold" in found.summary()


@pytest.mark.parametrize("strength", [1, 3])
def test_a_short_series_links_no_features_that_follow_both_subject_and_time(strength):
    rng, (hosts, visits) = np.random.default_rng(0), np.divmod(np.arange(600), 3)
    shared, today = strength * (rng.normal(size=200)[hosts] + visits), 3 * rng.normal(size=600)
    values = np.c_[today, today, np.tile(shared, (10, 1)).T] + rng.normal(size=(600, 12))
    confounders = build.metadata(age=visits + rng.random(600))
    found = mined(values, subjects=build.column(hosts), confounders=confounders)
    assert {left[:5] for left, _ in pairs(found)} == {"f0000", "f0001"}


def test_a_pair_is_counted_and_listed_once_in_its_more_confident_direction():
    rare, common = np.arange(80) < 10, np.arange(80) < 18
    found = mined(np.c_[common, rare, np.ones(80)])
    assert len(found.rules.table) == 2 and found.summary().startswith("1 association holds")
    assert found.network().nodes["rules"].tolist() == [1, 1]
    listing = rules_finding(found, None).lead[-1].data
    assert listing[["antecedent", "confidence"]].to_numpy().tolist() == [["f0001:high", 1]]


def test_of_two_inputs_the_links_between_them_lead_though_those_within_one_are_clearer():
    rng = np.random.default_rng(0)
    values = rng.normal(10, 1, (200, 1)) + rng.normal(0, 0.1, (200, 2))
    noise = rng.normal(size=200)
    finding = rules_finding(
        mined(values, variables=build.metadata(fibre=values[:, 0] + noise)), None
    )
    assert finding.answer.startswith(
        "6 associations hold at q ≤ 0.05. Of these, 4 link the table with the metadata."
    )
    assert finding.answer.count("fibre") == 2
    assert (len(finding.lead[-1].data), len(finding.details[0].blocks[0].data)) == (4, 2)

    unlinked = rules_finding(mined(values, variables=build.metadata(fibre=noise)), None)
    assert "none links the table with the metadata. Rules see only" in unlinked.answer


def test_tied_levels_give_items_and_absence_is_never_high():
    levels = np.arange(90) % 3
    values = np.c_[levels, levels + 1, levels > 0, -levels]
    found = mined(values, variables=build.metadata(fibre=1.0 * levels))
    assert found.items["samples"].to_dict() == {
        "f0000:high": 30,
        "f0000:low": 30,
        "f0001:high": 30,
        "f0001:low": 30,
        "f0002:high": 60,
        "f0002:low": 30,
        "f0003:low": 30,
        "fibre:high": 30,
        "fibre:low": 30,
        "fibre:middle": 30,
    }


@pytest.mark.parametrize(("min_support", "closest"), [(0.0625, True), (0.24, True), (0.9, False)])
def test_no_rule_is_a_valid_result_whose_pages_say_so(min_support, closest, open_page):
    rulemine = build.actions("rulemine")
    rules, network = rulemine["association_rules"](
        build.table_artifact(linked()[:, 2:]), normalization="none", min_support=min_support
    )
    assert rules.view(pd.DataFrame).empty and not network.view(nx.Graph)
    page = open_page(rulemine["plot_association_rules"](rules).visualization)
    assert ("What came closest" in page.inner_text("main")) == closest


def test_the_network_has_an_arrow_per_rule_and_can_be_drawn(open_page):
    _, network = build.actions("rulemine")["association_rules"](
        build.table_artifact(linked()), normalization="none"
    )
    graph = network.view(nx.Graph)
    assert graph.is_directed() and graph.number_of_edges() == 4
    assert graph.edges["f0000:low", "f0001:low"]["lift"] == 4
    page = open_page(build.actions("nonlinear")["plot_network"](network).visualization)
    assert "f0000: low" in page.inner_text("main")


def test_pure_noise_gives_almost_no_rules():
    found = mined(np.random.default_rng(0).random((386, 1000)), normalization="relative")
    assert found.n_passing > 300_000 and len(found.rules.table) <= 4


def test_diets_shuffled_within_subjects_give_almost_no_rules(shared):
    def count(seed, subjects):
        settings = {"other_table": nutrient_table(seed), "between_blocks": True}
        settings |= {"subjects": subjects, "independent_samples": subjects is None}
        found = mined(shared.table(DIET), normalization="relative", **settings)
        return len(found.rules.table)

    assert sum(count(seed, shared.column(DIET, "subject")) for seed in range(10)) <= 4
    assert count(0, None) > 500


@pytest.mark.parametrize(("dataset", "longer"), [(CACHEXIA, 178_526), (DIET, 136_650)])
def test_items_and_rules_are_those_of_arules(shared, dataset, longer):
    settings = {
        "max_q": 1.0,
        "independent_samples": True,
        "other_table": nutrient_table() if dataset == DIET else None,
    }
    found = mined(shared.table(dataset), **settings)
    items = shared.reference(f"rulemine/{dataset}.items.tsv", index_col=0)["n"]
    frequent = items[items >= 0.0625 * found.record.n_samples]
    assert found.items["samples"].to_dict() == frequent.to_dict()

    expected = shared.reference(f"rulemine/{dataset}.rules.tsv.gz", index_col=[0, 1])
    assert pairs(found) == set(expected.index)
    rules = found.rules.table.set_index(["antecedent", "consequent"]).loc[expected.index]
    np.testing.assert_allclose(rules.loc[:, "support":"p_value"], expected.loc[:, "support":], 1e-5)
    assert len(mined(shared.table(dataset), max_items=2, **settings).rules.table) == longer


def test_features_that_each_wander_on_their_own_make_no_rule_and_a_linked_pair_does(monkeypatch):
    rng, hosts = np.random.default_rng(0), np.arange(600) // 20
    walks = rng.normal(size=(30, 20, 30)).cumsum(axis=1)
    values = (walks - walks.mean(axis=1, keepdims=True)).reshape(600, 30)
    values[:, 1] = values[:, 0] + rng.normal(0, 0.5, 600)
    found = pairs(mined(np.exp(values), subjects=build.column(hosts)))
    assert {item.split(":")[0] for pair in found for item in pair} == {"f0000", "f0001"}
    monkeypatch.setattr("q2_rulemine.algorithms.drift.HINT", -1)  # No item then counts as drifting.
    assert len(pairs(mined(np.exp(values), subjects=build.column(hosts)))) > 50
