"""The usage examples of `relate-tables`, and their simulated metabolites."""

from typing import Any

import biom
import numpy as np
import pandas as pd
import qiime2

from q2_nonlinear.examples.networks import FATTY_ACIDS, SUGARS, simulated_interactions
from q2_patterns.plugin.examples import (
    FEATURE_IDS,
    SAMPLE_IDS,
    earlier,
    example_artifact,
    example_metadata,
    example_table,
    example_taxonomy,
    run_example,
    show_example,
    simulated_table,
)
from q2_patterns.runtime.work import seeded

OUTPUTS = "tests pairs predictability"
# The acid that each feature makes, as in `simulated_interactions`.
MAKERS = {"Acetate": "F05", "Butyrate": "F06", "Formate": "F07", "Isobutyrate": "F08"}
PLANTED_PAIR = r"F06\tButyrate\t0\.[6-9].*"


def simulated_metabolites() -> pd.DataFrame:
    """Concentrations, by sample. Four acids follow their makers, and the rest is noise."""
    counts = simulated_table().matrix_data.T.toarray()
    shares = pd.DataFrame((counts + 1) / counts.sum(axis=1, keepdims=True), SAMPLE_IDS, FEATURE_IDS)
    names = [*FATTY_ACIDS, *SUGARS[:6]]
    noise = seeded(0, "metabolites").normal(0, 0.25, (len(SAMPLE_IDS), len(names)))
    logs = pd.DataFrame(noise, pd.Index(SAMPLE_IDS, name="id"), names)
    for acid, maker in MAKERS.items():
        logs[acid] += np.log(100 * shares[maker])
    return (10 * np.exp(logs)).round(3)


def _metabolite_table() -> biom.Table:
    values = simulated_metabolites()
    return biom.Table(values.to_numpy().T, list(values.columns), SAMPLE_IDS)


def _design(use: Any) -> dict[str, Any]:
    metadata = example_metadata(use)
    return {
        "table": example_table(use),
        "subjects": use.get_metadata_column("subject", "subject", metadata),
        "confounders": metadata,
        "confounder_columns": ["group"],
        "ignore_time": True,  # A subject's two samples are replicates.
    }


def _with_metabolites(use: Any) -> dict[str, Any]:
    return _design(use) | {
        "other_table": example_artifact(
            use, "metabolites", "FeatureTable[Frequency]", _metabolite_table
        ),
        "taxonomy": example_taxonomy(use),
        "interactions": example_artifact(
            use, "interactions", "MicrobeMetaboliteInteractions", simulated_interactions
        ),
    }


def _relations(use: Any) -> Any:
    return run_example(use, "nonlinear", "_find_relations", OUTPUTS, **_with_metabolites(use))


def microbes_and_metabolites(use: Any) -> None:
    tests, pairs, _, page = run_example(
        use, "nonlinear", "relate_tables", f"{OUTPUTS} visualization=page", **_with_metabolites(use)
    )
    page.assert_output_type("Visualization")
    tests.assert_has_line_matching("rows.tsv", r"overall\t.*\trelated")
    pairs.assert_has_line_matching("pairs.tsv", rf"{PLANTED_PAIR}\tproduction")


def microbes_and_metadata_columns(use: Any) -> None:
    measured = use.init_metadata("measured", lambda: qiime2.Metadata(simulated_metabolites()))
    _, pairs, *_ = run_example(
        use,
        "nonlinear",
        "relate_tables",
        f"{OUTPUTS} visualization=page",
        **_design(use),
        variables=measured,
    )
    pairs.assert_has_line_matching("pairs.tsv", PLANTED_PAIR)


def find_the_relations(use: Any) -> None:
    _, pairs, predictability = _relations(use)
    predictability.assert_output_type("FeatureData[TablePredictability]")
    pairs.assert_has_line_matching("pairs.tsv", PLANTED_PAIR)


def show_the_relations(use: Any) -> None:
    results = {
        name: earlier(use, name, lambda use, name=name: getattr(_relations(use), name))  # type: ignore[misc]
        for name in OUTPUTS.split()
    }
    show_example(use, "nonlinear", "_plot_relations", **results, taxonomy=example_taxonomy(use))
