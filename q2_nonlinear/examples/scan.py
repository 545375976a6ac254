"""Examples of comparing ordinations, at once or in parts."""

from typing import Any

from q2_patterns.plugin.examples import earlier, example_study, run_example


def compared(use: Any, **options: Any) -> Any:
    arguments = {**example_study(use), **options, "permutations": 99}
    return run_example(use, "nonlinear", "compare_ordinations", "pcoa scores", **arguments)


def find_the_best_ordination(use: Any) -> None:
    pcoa, scores = compared(use)
    pcoa.assert_output_type("PCoAResults")
    scores.assert_has_line_matching("scores.tsv", r"PCA \(log-relative\)\troc\t1\.0\t.*")


def _part(use: Any) -> Any:
    arguments = {**example_study(use), "methods": ["pca"], "permutations": 99}
    return run_example(use, "nonlinear", "_scan_shard", "part", **arguments)[0]


def scan_one_part(use: Any) -> None:
    _part(use).assert_output_type("OrdinationScanShard")


def merge_the_parts(use: Any) -> None:
    shards = [earlier(use, "part", _part)]
    _, scores = run_example(use, "nonlinear", "_merge_scans", "pcoa scores", shards=shards)
    scores.assert_output_type("SeparabilityScores")
