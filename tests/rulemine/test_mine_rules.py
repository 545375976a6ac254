import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import qiime2

from benchmarks.results.rules import shuffled_scores
from q2_patterns.design.design import Split
from q2_patterns.inference.harness import Task
from q2_patterns.plugin.examples import simulated_metadata, simulated_table
from q2_rulemine.algorithms.fold_rules import FoldRules, credit_rules
from q2_rulemine.algorithms.learners import RuleMiner
from q2_rulemine.algorithms.settings import (
    IFSSettings,
    MCFSSettings,
    MiningSettings,
    RipperSettings,
)
from q2_rulemine.algorithms.sorted_table import FoldSource
from q2_rulemine.analyses.mining import MiningShard, RuleScores, hold_out, merge_shards, mine_shard
from q2_rulemine.analyses.rule_sets import RuleSet
from q2_rulemine.reports.mined_rules import rule_scores_findings
from tests.support.build import AWKWARD_IDS, actions, column, open_study, table, table_artifact
from tests.support.rule_data import confounded, planted
from tests.support.stored import FOLDER

QUICK = {"folds": 3, "draws": 10, "max_features": 6, "random_subsets": 5, "permutations": 3}
rulemine = actions("rulemine")
mine_rules = rulemine["mine_rules"]


def quick_settings(normalization):
    selection = IFSSettings(folds=3, random_subsets=1)
    return MiningSettings(normalization, MCFSSettings(draws=10), selection, RipperSettings(), 1, 0)


def mined(study):
    return merge_shards(study, [mine_shard(study, quick_settings("none"))], None)


def stored_artifact(semantic_type, folder):
    with zipfile.ZipFile(FOLDER / f"{semantic_type}DirFmt-1.zip") as archive:
        archive.extractall(folder)
    return qiime2.Artifact.import_data(semantic_type, str(folder))


def tables(results):
    return [result.view(pd.DataFrame) for result in results[:3]]


def test_the_page_gives_the_planted_rule_and_keeps_names_as_text(open_page):
    counts, labels = planted(0, n_samples=240, n_features=10)
    table = table_artifact(counts, feature_ids=AWKWARD_IDS[6:] + AWKWARD_IDS[:6])
    classes = column(np.where(labels == "case", "<b>01", "NA"))

    results = mine_rules(table, classes, normalization="none", **QUICK)

    importance, rules, scores = tables(results)
    assert list(importance.index[:2]) == AWKWARD_IDS[6:8]
    assert list(rules["label"]) == ["<b>01", "NA"]
    assert list(scores.columns) == ["model", "metric", "value", "lower", "upper", "chance"]
    assert list(scores["model"].unique()) == ["rules", "random forest", "scorecard"]
    details = results.scores.view(RuleScores)
    assert details.validation.score("mcc")["lower"] > 0.9
    assert details.recurrence["in_rules"].to_dict() == dict.fromkeys(AWKWARD_IDS[6:8], 1)
    assert details.rule_precision["held_out"].sum() == 240
    words = open_page(results.visualization).inner_text("body")
    assert f"{AWKWARD_IDS[6]} is at least 6" in words and "Held-out precision 1.00" in words
    assert "The rules and the scorecard tie" in words and "Rules: MCC" in words
    assert words.count(" tie") == 1
    by_rules = next(f for f in rule_scores_findings(details, None) if f.title == "The rules")
    first_rule = by_rules.lead[1].blocks[0].title
    assert f"{AWKWARD_IDS[6]} is at least 6" in first_rule and first_rule.endswith(": <b>01.")


def test_one_seed_gives_one_result_whatever_the_threads_shards_order_or_depth():
    counts, labels = planted(1)
    rng = np.random.default_rng(0)
    rows, columns = rng.permutation(120), rng.permutation(12)
    scaled = (counts * rng.uniform(0.3, 7, (120, 1)))[rows][:, columns]
    other = table_artifact(scaled, [f"s{r:04}" for r in rows], [f"f{c:04}" for c in columns])

    plain = mine_rules(table_artifact(counts), column(labels), **QUICK)
    spread = mine_rules(other, column(labels), n_jobs=2, n_shards=7, **QUICK)

    for one, two in zip(tables(plain), tables(spread), strict=True):
        pd.testing.assert_frame_equal(one, two, check_exact=True)
    alone = rulemine["mcfs"](other, column(labels), draws=10, permutations=3, n_jobs=2).importance
    pd.testing.assert_frame_equal(alone.view(pd.DataFrame), tables(plain)[0], check_exact=True)


@pytest.mark.parametrize("normalization", ["relative", "pqn", "feature-sum"])
def test_held_out_samples_take_no_part_in_any_choice(normalization):
    counts, labels = planted(2)
    task = Task(0, 0, Split(np.arange(90), np.arange(90, 120)))
    learners = {"rules": RuleMiner(quick_settings(normalization))}
    other = np.r_[counts[:90], planted(3)[0][90:] ** 2], np.r_[labels[:90], labels[:89:-1]]
    one, two = (
        hold_out(learners, FoldSource(study.counts, study.design), study.design, [task], 0)[1][0]
        for values, truth in ((counts, labels), other)
        for study in [open_study(table(values), column(truth))]
    )
    assert list(one.selected) == list(two.selected) and one.selected.size
    assert list(one.taken[:90]) == list(two.taken[:90])
    assert one.shares.tolist() == two.shares.tolist()


def test_shuffled_labels_score_nothing_where_the_papers_protocol_finds_a_signal(shared):
    nested, papers = shuffled_scores(12, MCFSSettings(draws=30), folds=5).mean(axis=0)
    # The standard error of each mean is about 0.04.
    assert abs(nested) < 0.1 and papers > 0.2


def test_subjects_stay_whole_and_recognising_them_earns_nothing():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(30), 8)
    table = table_artifact(rng.poisson(rng.integers(50, 2000, (30, 10))[subjects]))
    classes = column(subjects % 2)

    by_sample = mine_rules(table, classes, independent_samples=True, **QUICK).scores.view(
        RuleScores
    )
    scores = mine_rules(table, classes, column(subjects, name="subject"), **QUICK).scores

    folds = scores.view(qiime2.Metadata).to_dataframe()["rules_fold"]
    assert folds.groupby(subjects).nunique().max() == 1
    assert scores.view(RuleScores).validation.score("mcc")["lower"] < 0
    assert by_sample.validation.score("mcc")["lower"] > 0.4


def test_thinning_one_class_gives_no_finding_unless_depth_is_kept():
    rng = np.random.default_rng(0)
    counts, thinned = rng.poisson(np.geomspace(0.5, 30, 30), (60, 30)), np.arange(60) % 2
    counts = table_artifact(rng.binomial(counts, np.where(thinned, 1 / 5, 1)[:, None]))
    matched, kept = (
        mine_rules(counts, column(thinned), **QUICK, **options).scores.view(RuleScores)
        for options in ({}, {"depth": "keep"})
    )
    assert matched.recommended is None and kept.recommended is not None


def test_a_site_gives_no_finding_once_it_is_named(open_page):
    arguments, site = confounded(0, effect=0)
    assert mined(open_study(**arguments)).scores.recommended is not None
    arguments["table"] = table_artifact(arguments["table"])
    results = mine_rules(**arguments, confounders=site, **QUICK)
    assert results.scores.view(RuleScores).validation.verdict.unadjusted > 0.4
    words = open_page(results.visualization).inner_text("body")
    assert "Neither the rules nor the scorecard" in words and "Without, it is" in words


def test_many_small_differences_call_for_the_card_and_repeated_folds_confirm_it():
    classes = np.arange(240) % 2
    values = np.random.default_rng(0).normal(size=(240, 30)) + 0.8 * classes[:, None]
    found = mined(open_study(table(values), column(classes), normalization="none"))
    verdict = found.scores.verdict
    clear_lead = replace(
        found.scores.validation, verdict=replace(verdict, worse_than=("scorecard",))
    )
    first, _ = rule_scores_findings(replace(found.scores, validation=clear_lead), None)
    assert "Use the scorecard rather than the rules" in first.answer
    assert all(stat.label.startswith("Scorecard: ") for stat in first.stats)
    assert "random forest" in verdict.worse_than and verdict.repeats == 3


def test_default_folds_shrink_and_only_a_count_that_was_asked_for_is_refused(open_page):
    counts, labels = planted(0, n_samples=24)
    subjects = np.arange(24) // 3
    study = table_artifact(counts), column(subjects % 2), column(subjects, name="subject")
    settings = {name: value for name, value in QUICK.items() if name != "folds"}
    words = open_page(mine_rules(*study, **settings).visualization).inner_text("body")
    assert "4-fold cross-validation by subject (there are too few subjects for 10" in words
    with pytest.raises(ValueError, match="Set `folds` to at most 4"):
        mine_rules(*study, folds=10)


def test_finding_nothing_is_no_error(open_page):
    counts = np.ones((12, 3))
    counts[0, 0] = 2
    results = mine_rules(table_artifact(counts), column("ab" * 5 + "bb"), **QUICK)
    assert tables(results)[1].values.tolist() == [["otherwise", "b", 12, 5]]
    words = open_page(results.visualization).inner_text("body")
    assert "No rule for group" in words and "no better than chance" in words


def test_a_folds_rules_are_credited_to_the_final_rule_that_they_overlap_most():
    classes, final = np.array([0, 0, 0, 1, 1, 0, 1, 1]), np.array([0, 0, 1, 2, 2, 0, 2, 2])
    none, shares = np.empty(0), np.array([[1, 0], [0, 1]])
    taken = np.array([0, 0, 0, 1, 1, 0, 0, 1])
    fold = FoldRules(0, np.array([5, 6, 7]), none, none, taken, shares)
    credit = credit_rules([fold], final, np.array([0, 0, 1]), classes)
    assert credit.tolist() == [[1, 2, 1], [0, 0, 0], [1, 1, 1]]


def test_shards_merge_only_with_their_own_run():
    counts, labels = planted(0, n_samples=40)
    table, classes = table_artifact(counts), column(labels)
    first, second = (
        rulemine["_mine_rules_shard"](table, classes, shard=shard, n_shards=2, **QUICK).part
        for shard in range(2)
    )
    with pytest.raises(ValueError, match="shards 0 to 1 is needed once"):
        rulemine["_merge_rule_shards"](table, [first], classes)
    with pytest.raises(ValueError, match="that the shards were given"):
        rulemine["_merge_rule_shards"](table, [first, second], column(labels[::-1]))


def test_results_of_different_studies_make_no_page():
    counts, labels = planted(0)
    one, other = (mined(open_study(table(c), column(labels))) for c in (counts, counts + 1))
    one.require_one_run()
    for part in one._fields:
        with pytest.raises(ValueError, match="come from different tables"):
            one._replace(**{part: getattr(other, part)}).require_one_run()


def test_a_shard_of_version_1_merges_with_the_folds_that_it_lacks(tmp_path):
    old = stored_artifact("RipperShard", tmp_path).view(MiningShard)
    columns = map(simulated_metadata().get_column, ["group", "subject"])
    study = open_study(simulated_table(), *columns)

    scores = merge_shards(study, [old, mine_shard(study, old.settings, 1, 2)], None).scores

    by_forest = np.load(tmp_path / "folds.0.forest.npy")
    assert old.folds[0].predictions["random forest"].tolist() == by_forest.tolist()
    assert scores.validation.score("mcc")["value"] > 0.6


def test_a_rule_set_of_version_1_predicts_as_it_did(tmp_path):
    rules = stored_artifact("RipperRuleSet", tmp_path)
    probabilities = rulemine["predict"](table_artifact(simulated_table()), rules).probabilities
    counts = rules.view(RuleSet).class_counts
    found = probabilities.view(pd.DataFrame).value_counts().to_dict()
    assert found == {tuple(row / row.sum()): row.sum() for row in counts}
