"""Examples of fitting, validating and applying models."""

from typing import Any

import biom
import qiime2

from q2_patterns.plugin.examples import (
    FEATURE_IDS,
    earlier,
    example_artifact,
    example_study,
    example_taxonomy,
    run_example,
    show_example,
    simulated_metadata,
    simulated_table,
)
from q2_patterns.runtime.work import seeded
from q2_propembed.examples.embedding import example_embedding


def simulated_cohort() -> biom.Table:
    """Other samples, drawn around those of the simulated study."""
    table, rng = simulated_table(), seeded(0, "cohort")
    counts = rng.poisson(table.matrix_data.toarray() * rng.lognormal(0, 0.7, table.shape))
    return biom.Table(counts, FEATURE_IDS, [f"new-{sample}" for sample in table.ids()])


def simulated_cohort_metadata() -> qiime2.Metadata:
    return qiime2.Metadata(simulated_metadata().to_dataframe().rename(index="new-{}".format))


def example_cohort(use: Any) -> Any:
    return example_artifact(use, "new_table", "FeatureTable[Frequency]", simulated_cohort)


def example_training(use: Any) -> dict[str, Any]:
    """The arguments `table`, `metadata`, `subjects` and `embedding`."""
    return {**example_study(use), "embedding": example_embedding(use)}


def _fitted(use: Any) -> Any:
    inputs = {**example_training(use), "n_trees": 20}
    return run_example(use, "propembed", "fit_classifier", "classifier", **inputs)[0]


def example_classifier(use: Any) -> Any:
    return earlier(use, "classifier", _fitted)


def fit_by_group(use: Any) -> None:
    _fitted(use).assert_output_type("PropertyClassifier")


def show_classifier(use: Any) -> None:
    inputs = {"classifier": example_classifier(use), "taxonomy": example_taxonomy(use)}
    show_example(use, "propembed", "plot_classifier", **inputs)


def _classified(use: Any) -> Any:
    inputs = {**example_training(use), "taxonomy": example_taxonomy(use), "n_trees": 10, "folds": 2}
    outputs = "classifier scores visualization=report"
    return run_example(use, "propembed", "classify_samples", outputs, **inputs)


def classify_by_group(use: Any) -> None:
    classifier, scores, _ = _classified(use)
    classifier.assert_output_type("PropertyClassifier")
    scores.assert_has_line_matching("validation.scores.tsv", r"counts, forest\sauroc.*")


def show_classification(use: Any) -> None:
    show_example(
        use,
        "propembed",
        "plot_classification",
        classifier=earlier(use, "classifier", lambda use: _classified(use).classifier),
        scores=earlier(use, "scores", lambda use: _classified(use).scores),
        taxonomy=example_taxonomy(use),
    )


def _shard(use: Any) -> Any:
    inputs = {**example_training(use), "model": "logistic", "n_trees": 10, "folds": 2}
    return run_example(use, "propembed", "_validation_shard", "part", **inputs)[0]


def _merged(use: Any) -> Any:
    shards = [earlier(use, "part", _shard)]
    return run_example(use, "propembed", "_merge_validation", "scores", shards=shards)[0]


def validate_every_fold(use: Any) -> None:
    _shard(use).assert_output_type("PropertyValidationShard")


def merge_one_shard(use: Any) -> None:
    _merged(use).assert_has_line_matching("validation.scores.tsv", r"counts, logistic\sauroc.*")


def show_scores(use: Any) -> None:
    show_example(use, "propembed", "plot_scores", scores=earlier(use, "scores", _merged))


def predict_new_samples(use: Any) -> None:
    inputs = {"table": example_cohort(use), "classifier": example_classifier(use)}
    predictions, _, _ = run_example(
        use, "propembed", "predict", "predictions probabilities matches", **inputs
    )
    predictions.assert_has_line_matching("predictions.tsv", r"new-S03\scase.*")


def evaluate_on_new_cohort(use: Any) -> None:
    metadata = use.init_metadata("new_metadata", simulated_cohort_metadata)
    scores, _ = run_example(
        use,
        "propembed",
        "evaluate_classifier",
        "scores matches",
        table=example_cohort(use),
        classifier=example_classifier(use),
        metadata=use.get_metadata_column("new_group", "group", metadata),
    )
    scores.assert_has_line_matching(
        "validation.scores.tsv", r"embedding \+ counts, rank kernel\sauroc.*"
    )


def _curve(use: Any) -> Any:
    inputs = {**example_training(use), "sizes": [8, 16], "repeats": 2, "n_trees": 10}
    return run_example(use, "propembed", "learning_curve", "curve", **inputs)[0]


def train_on_8_and_16_subjects(use: Any) -> None:
    _curve(use).assert_has_line_matching("curve.tsv", r"embedding\s16\s.*")


def show_learning_curve(use: Any) -> None:
    show_example(use, "propembed", "plot_learning_curve", curve=earlier(use, "curve", _curve))


def _scan(use: Any) -> Any:
    grid = {"max_depths": [2, 5], "tree_counts": [5, 10], "case_weights": [1.0, 5.0], "folds": 2}
    inputs = {**example_study(use), "embeddings": [example_embedding(use)]}
    return run_example(use, "propembed", "robustness", "scan", **inputs, **grid)[0]


def scan_eight_forests(use: Any) -> None:
    _scan(use).assert_has_line_matching("differences.tsv", r"embedding 4\sPCA 4.*")


def show_robustness(use: Any) -> None:
    show_example(use, "propembed", "plot_robustness", scan=earlier(use, "scan", _scan))
