"""Examples of predicting a number."""

from typing import Any

import numpy as np
import qiime2

from q2_patterns.plugin.examples import (
    IS_CASE,
    earlier,
    example_table,
    example_taxonomy,
    run_example,
    show_example,
    simulated_metadata,
)
from q2_patterns.runtime.work import seeded
from q2_propembed.examples.classification import example_cohort


def simulated_markers() -> qiime2.Metadata:
    """A marker of inflammation for each subject, higher in the cases."""
    noise = np.repeat(seeded(0, "inflammation").normal(0, 1, IS_CASE.size // 2), 2)
    frame = simulated_metadata().to_dataframe()[["subject"]]
    return qiime2.Metadata(frame.assign(inflammation=(4 + 3 * IS_CASE + noise).round(2)))


def _study(use: Any) -> dict[str, Any]:
    markers = use.init_metadata("markers", simulated_markers)
    return {
        "table": example_table(use),
        "metadata": use.get_metadata_column("inflammation", "inflammation", markers),
        "subjects": use.get_metadata_column("subject", "subject", markers),
    }


def _regressed(use: Any) -> Any:
    inputs = {**_study(use), "taxonomy": example_taxonomy(use), "n_trees": 10, "folds": 2}
    outputs = "regressor scores visualization=report"
    return run_example(use, "propembed", "regress_samples", outputs, **inputs, dimensions=4)


def _fitted(use: Any) -> Any:
    return run_example(use, "propembed", "fit_regressor", "regressor", **_study(use))[0]


def regress_inflammation(use: Any) -> None:
    regressor, scores, _ = _regressed(use)
    regressor.assert_output_type("PropertyRegressor")
    scores.assert_has_line_matching("validation.scores.tsv", r"counts, forest\sr2.*")


def fit_inflammation(use: Any) -> None:
    _fitted(use).assert_output_type("PropertyRegressor")


def predict_inflammation(use: Any) -> None:
    inputs = {"table": example_cohort(use), "regressor": earlier(use, "regressor", _fitted)}
    predictions, _ = run_example(
        use, "propembed", "predict_regression", "predictions matches", **inputs
    )
    predictions.assert_has_line_matching("predictions.tsv", r"new-S03\s[5-8]\..*")


def show_regression(use: Any) -> None:
    show_example(
        use,
        "propembed",
        "plot_regression",
        regressor=earlier(use, "regressor", lambda use: _regressed(use).regressor),
        scores=earlier(use, "scores", lambda use: _regressed(use).scores),
        taxonomy=example_taxonomy(use),
    )
