"""Usage examples of the actions that rank features and learn rules."""

from collections.abc import Callable
from typing import Any

from q2_patterns.plugin.examples import (
    earlier,
    example_study,
    example_table,
    example_taxonomy,
    run_example,
    show_example,
)

# Keeps the examples quick.
SMALL_RUN = {"folds": 3, "draws": 10, "max_features": 10, "random_subsets": 20}


def _output(use: Any, name: str, step: Callable[[Any], Any]) -> Any:
    """The output called `name` of an earlier step."""
    return earlier(use, name, lambda hidden: getattr(step(hidden), name))


def _rank(use: Any) -> Any:
    study = example_study(use)
    return run_example(use, "rulemine", "mcfs", "importance network", **study, draws=10)


def rank_by_group(use: Any) -> None:
    importance, network = _rank(use)
    importance.assert_output_type("FeatureData[Importance]")
    importance.assert_has_line_matching("importance.tsv", r"F0[1-8]\t.*\t0\.047.*")
    network.assert_output_type("MCFSNetwork")


def show_ranking(use: Any) -> None:
    network, taxonomy = _output(use, "network", _rank), example_taxonomy(use)
    page = show_example(use, "rulemine", "plot_mcfs", network=network, taxonomy=taxonomy)
    page.assert_has_line_matching("index.html", ".*stand out.*")


def _select(use: Any) -> Any:
    arguments = example_study(use) | {"importance": _output(use, "importance", _rank)}
    return run_example(use, "rulemine", "ifs", "curve", **arguments, random_subsets=20)


def choose_feature_count(use: Any) -> None:
    (curve,) = _select(use)
    curve.assert_output_type("IFSCurve")
    curve.assert_has_line_matching("points.tsv", r"1\t(0\.[89]|1\.0).*")


def show_curve(use: Any) -> None:
    page = show_example(use, "rulemine", "plot_ifs", curve=_output(use, "curve", _select))
    page.assert_has_line_matching("index.html", ".*optimistic.*")


def _learn(use: Any) -> Any:
    return run_example(use, "rulemine", "ripper", "rules", **example_study(use))


def learn_by_group(use: Any) -> None:
    (rules,) = _learn(use)
    rules.assert_output_type("RipperRuleSet")
    rules.assert_has_line_matching("rules.txt", r"1\. F0[1-8] .= .* => case.*")


def predict_groups(use: Any) -> None:
    _predict(use, _output(use, "rules", _learn))


def _predict(use: Any, rules: Any) -> None:
    inputs = {"table": example_table(use), "rules": rules}
    outputs = "predictions probabilities"
    predictions, probabilities = run_example(use, "rulemine", "predict", outputs, **inputs)
    predictions.assert_has_line_matching("predictions.tsv", "S03\tcase")
    probabilities.assert_output_type("SampleData[Probabilities]")


def show_rules(use: Any) -> None:
    rules, taxonomy = _output(use, "rules", _learn), example_taxonomy(use)
    page = show_example(use, "rulemine", "plot_ripper", rules=rules, taxonomy=taxonomy)
    page.assert_has_line_matching("index.html", ".*If Genus[1-8] is at.*")


def _shard(use: Any, shard: int) -> Any:
    arguments = example_study(use) | SMALL_RUN | {"shard": shard, "n_shards": 2}
    return run_example(use, "rulemine", "_mine_rules_shard", f"part=part_{shard}", **arguments).part


def first_of_two_shards(use: Any) -> None:
    _shard(use, 0).assert_output_type("RipperShard")


def _merge(use: Any) -> Any:
    shards = [
        earlier(use, "part_0", lambda hidden: _shard(hidden, 0)),
        earlier(use, "part_1", lambda hidden: _shard(hidden, 1)),
    ]
    outputs, study = "importance rules scores network curve", example_study(use)
    return run_example(use, "rulemine", "_merge_rule_shards", outputs, **study, shards=shards)


def merge_two_shards(use: Any) -> None:
    merged = _merge(use)
    merged.rules.assert_output_type("RipperRuleSet")
    merged.scores.assert_has_line_matching("validation.scores.tsv", r"rules\tmcc\t(0\.[6-9]|1).*")


def rules_for_groups(use: Any) -> None:
    outputs = "importance rules scores visualization=report"
    arguments = example_study(use) | SMALL_RUN | {"taxonomy": example_taxonomy(use)}
    importance, rules, scores, report = run_example(
        use, "rulemine", "mine_rules", outputs, **arguments
    )
    importance.assert_output_type("FeatureData[Importance]")
    rules.assert_has_line_matching("rules.txt", r"1\. F0[1-8] .= .* => case.*")
    scores.assert_output_type("RipperScores")
    report.assert_has_line_matching("index.html", ".*predicts group better than chance.*")


def show_mined_rules(use: Any) -> None:
    parts = {name: _output(use, name, _merge) for name in ("rules", "scores", "network", "curve")}
    page = show_example(use, "rulemine", "_plot_mined_rules", **parts)
    page.assert_has_line_matching("index.html", ".*Held-out precision.*")


def show_rule_scores(use: Any) -> None:
    scores = _output(use, "scores", _merge)
    page = show_example(use, "rulemine", "plot_ripper_scores", scores=scores)
    page.assert_has_line_matching("index.html", ".*random forest.*")


def _card(use: Any) -> Any:
    arguments = example_study(use) | {"taxonomy": example_taxonomy(use)}
    return run_example(use, "rulemine", "scorecard", "card scores", **arguments, folds=3)


def card_for_groups(use: Any) -> None:
    card, scores = _card(use)
    card.assert_has_line_matching("card.txt", r"  \+1 if F0[1-8] .*")
    scores.assert_has_line_matching("validation.scores.tsv", r"scorecard\tauroc\t(0\.9|1).*")


def predict_with_card(use: Any) -> None:
    _predict(use, _output(use, "card", _card))


def show_card_scores(use: Any) -> None:
    scores, taxonomy = _output(use, "scores", _card), example_taxonomy(use)
    page = show_example(use, "rulemine", "plot_ripper_scores", scores=scores, taxonomy=taxonomy)
    page.assert_has_line_matching("index.html", ".*Add a point for each line.*")
