"""Examples of kernel PCA, its groups, the conditional forest, and association rules."""

from typing import Any

from q2_patterns.plugin.examples import (
    earlier,
    example_metadata,
    example_study,
    example_table,
    example_taxonomy,
    run_example,
    show_example,
)
from q2_rulemine.analyses.sign_groups import GROUP


def _ordination(use: Any) -> Any:
    return run_example(use, "rulemine", "kpca", "pcoa", table=example_table(use))[0]


def ordinate_a_table(use: Any) -> None:
    pcoa = _ordination(use)
    pcoa.assert_output_type("PCoAResults")
    pcoa.assert_has_line_matching("ordination.txt", r"Site\t48\t10")


def _sweep(use: Any) -> Any:
    return run_example(use, "rulemine", "kpca_sweep", "sweep", table=example_table(use))[0]


def try_every_kernel(use: Any) -> None:
    _sweep(use).assert_has_line_matching("points.tsv", r"bessel\t.*\tTrue")


def show_a_sweep(use: Any) -> None:
    sweep = earlier(use, "sweep", _sweep)
    page = show_example(use, "rulemine", "plot_kpca_sweep", sweep=sweep)
    page.assert_has_line_matching("index.html", ".*four quarters of its plot.*")


def group_an_ordination(use: Any) -> None:
    pcoa = earlier(use, "pcoa", _ordination)
    (clusters,) = run_example(use, "rulemine", "sign_groups", "clusters", pcoa=pcoa)
    clusters.assert_output_type("SampleData[SignGroups]")
    clusters.assert_has_line_matching("samples.tsv", r"S01\tQ[1-4]")


def _groups(use: Any) -> Any:
    study = example_study(use)
    arguments = {"table": study["table"], "subjects": study["subjects"], "resamples": 10}
    return run_example(use, "rulemine", "kpca_groups", "pcoa clusters", **arguments)


def find_and_check_groups(use: Any) -> None:
    pcoa, clusters = _groups(use)
    pcoa.assert_output_type("PCoAResults")
    clusters.assert_has_line_matching("groups.tsv", r"C2\t.*\t24\tFalse\t[01]\.\d+")


def show_groups(use: Any) -> None:
    clusters = earlier(use, "clusters", lambda use: _groups(use).clusters)
    page = show_example(use, "rulemine", "plot_sign_groups", clusters=clusters)
    page.assert_has_line_matching("index.html", ".*fall into 2 distinct groups.*")


def _forest(use: Any) -> Any:
    study = example_study(use)
    return run_example(use, "rulemine", "cforest", "importance scores", **study, n_trees=60)


def predict_groups(use: Any) -> None:
    importance, scores = _forest(use)
    importance.assert_output_type("FeatureData[Importance]")
    scores.assert_has_line_matching("predictions.tsv", "S03\tcase\tcase")


def predict_a_number(use: Any) -> None:
    metadata = example_metadata(use)
    study = {
        "table": example_table(use),
        "metadata": use.get_metadata_column("age", "age", metadata),
        "subjects": use.get_metadata_column("subject", "subject", metadata),
    }
    _, scores = run_example(use, "rulemine", "cforest", "importance scores", **study, n_trees=60)
    scores.assert_has_line_matching("predictions.tsv", "id\tobserved\tpredicted")


def show_forest(use: Any) -> None:
    scores = earlier(use, "scores", lambda use: _forest(use).scores)
    arguments = {"scores": scores, "taxonomy": example_taxonomy(use)}
    page = show_example(use, "rulemine", "plot_cforest", **arguments)
    page.assert_has_line_matching("index.html", ".*predicts group better than chance.*")


def _tests(use: Any) -> Any:
    return run_example(use, "rulemine", "kruskal_wallis", "tests", **example_study(use))[0]


def compare_classes(use: Any) -> None:
    _tests(use).assert_has_line_matching("features.tsv", r"F05\t.*\t0\.001\t.*\tcontrol\t.*")


def show_tests(use: Any) -> None:
    arguments = {"tests": earlier(use, "tests", _tests), "taxonomy": example_taxonomy(use)}
    page = show_example(use, "rulemine", "plot_kruskal_wallis", **arguments)
    page.assert_has_line_matching("index.html", ".*differ between.*")


def _rules(use: Any) -> Any:
    table = example_table(use)
    return run_example(use, "rulemine", "association_rules", "rules network", table=table)


def find_rules(use: Any) -> None:
    rules, network = _rules(use)
    rules.assert_has_line_matching("rules.table.tsv", r"F0[1-8]:high\tF0[1-8]:\w+\t.*")
    network.assert_output_type("AssociationRuleNetwork")


def show_rules(use: Any) -> None:
    rules = earlier(use, "rules", lambda use: _rules(use).rules)
    arguments = {"rules": rules, "taxonomy": example_taxonomy(use)}
    page = show_example(use, "rulemine", "plot_association_rules", **arguments)
    page.assert_has_line_matching("index.html", ".*associations hold.*")


def explore_without_labels(use: Any) -> None:
    metadata = example_metadata(use)
    pcoa, clusters, _, rules, report = run_example(
        use,
        "rulemine",
        "kpca_cforest",
        "pcoa clusters importance rules visualization=report",
        table=example_table(use),
        variables=metadata,
        subjects=use.get_metadata_column("subject", "subject", metadata),
        taxonomy=example_taxonomy(use),
        n_trees=60,
        resamples=10,
    )
    pcoa.assert_output_type("PCoAResults")
    clusters.assert_output_type("SampleData[SignGroups]")
    rules.assert_has_line_matching("items.tsv", r"group:case\t.*")
    report.assert_has_line_matching("index.html", ".*goes with the groups.*group: case.*")


def _clusters(use: Any) -> Any:
    return run_example(use, "rulemine", "kpca_groups", "pcoa clusters", table=example_table(use))[1]


def _study_of_groups(use: Any, clusters: Any) -> dict[str, Any]:
    groups = use.get_metadata_column(GROUP, GROUP, use.view_as_metadata("groups", clusters))
    return {"table": example_table(use), "metadata": groups}


def _forest_of_groups(use: Any) -> Any:
    study = _study_of_groups(use, earlier(use, "found", _clusters))
    return run_example(use, "rulemine", "cforest", "importance scores", **study, n_trees=60).scores


def _tests_of_groups(use: Any) -> Any:
    clusters = earlier(use, "found", _clusters)
    study = _study_of_groups(use, clusters)
    return run_example(use, "rulemine", "kruskal_wallis", "tests", **study, clusters=clusters).tests


def report_on_separate_steps(use: Any) -> None:
    parts = {
        "clusters": earlier(use, "clusters", _clusters),
        "scores": earlier(use, "scores", _forest_of_groups),
        "tests": earlier(use, "tests", _tests_of_groups),
        "rules": earlier(use, "rules", lambda use: _rules(use).rules),
    }
    page = show_example(use, "rulemine", "plot_kpca_cforest", **parts)
    page.assert_has_line_matching("index.html", ".*tests are descriptive.*")
