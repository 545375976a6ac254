"""A small simulated study, for the usage examples of all three plugins."""

from collections.abc import Callable
from typing import Any

import biom
import numpy as np
import pandas as pd
import qiime2
from qiime2.sdk.usage import ExecutionUsage

from q2_patterns.runtime.work import seeded

N_SUBJECTS, N_FEATURES = 24, 30
SAMPLE_IDS = [f"S{number:02}" for number in range(1, 2 * N_SUBJECTS + 1)]
FEATURE_IDS = [f"F{number:02}" for number in range(1, N_FEATURES + 1)]
IS_CASE = np.repeat(np.arange(N_SUBJECTS) % 2 == 1, 2)


def simulated_table() -> biom.Table:
    """Simulates the examples' counts, with two samples for each subject.

    Returns
    -------
    biom.Table
        Cases have more of F01 to F04, and less of F05 to F08.
    """
    rng = seeded(0, "example")
    log_abundance = np.repeat(rng.normal(0, 0.5, (N_SUBJECTS, N_FEATURES)), 2, axis=0)
    log_abundance += rng.normal(0, 0.5, log_abundance.shape) - np.linspace(0, 5, N_FEATURES)
    log_abundance[IS_CASE, :4] += 1.5
    log_abundance[IS_CASE, 4:8] -= 2.5
    abundance = np.exp(log_abundance)
    depths = rng.integers(1500, 3000, (len(SAMPLE_IDS), 1))
    counts = rng.poisson(depths * abundance / abundance.sum(axis=1, keepdims=True))
    return biom.Table(counts.T, FEATURE_IDS, SAMPLE_IDS)


def simulated_metadata() -> qiime2.Metadata:
    """Describes the samples of `simulated_table`.

    Returns
    -------
    qiime2.Metadata
        The columns `group`, `subject` and `age`.
    """
    ages = seeded(0, "age").integers(20, 70, N_SUBJECTS)
    columns = {
        "group": np.where(IS_CASE, "case", "control"),
        "subject": np.repeat([f"P{number:02}" for number in range(1, N_SUBJECTS + 1)], 2),
        "age": np.repeat(ages, 2),
    }
    return qiime2.Metadata(pd.DataFrame(columns, index=pd.Index(SAMPLE_IDS, name="id")))


def simulated_taxonomy() -> pd.DataFrame:
    lineages = [
        f"k__Bacteria; p__Phylum{number // 10 + 1}; c__; o__; f__; g__Genus{number + 1}"
        for number in range(N_FEATURES)
    ]
    return pd.DataFrame({"Taxon": lineages}, index=pd.Index(FEATURE_IDS, name="Feature ID"))


def example_artifact(use: Any, name: str, semantic_type: str, make: Any) -> Any:
    """Declares an artifact that an example imports.

    Parameters
    ----------
    use : Usage
    name, semantic_type : str
    make : function
        Gives the data. It is called only if the example is run.

    Returns
    -------
    UsageVariable
    """
    return use.init_artifact(name, lambda: qiime2.Artifact.import_data(semantic_type, make()))


def example_table(use: Any) -> Any:
    """Declares `simulated_table` as the artifact `table`.

    Parameters
    ----------
    use : Usage

    Returns
    -------
    UsageVariable
    """
    return example_artifact(use, "table", "FeatureTable[Frequency]", simulated_table)


def example_taxonomy(use: Any) -> Any:
    """Declares the simulated features' lineages as the artifact `taxonomy`.

    Parameters
    ----------
    use : Usage

    Returns
    -------
    UsageVariable
    """
    return example_artifact(use, "taxonomy", "FeatureData[Taxonomy]", simulated_taxonomy)


def example_metadata(use: Any) -> Any:
    """Declares `simulated_metadata` as the file `sample_metadata`.

    Parameters
    ----------
    use : Usage

    Returns
    -------
    UsageVariable
    """
    return use.init_metadata("sample_metadata", simulated_metadata)


def example_study(use: Any) -> dict[str, Any]:
    """Declares the simulated study.

    Parameters
    ----------
    use : Usage

    Returns
    -------
    dict
        The arguments `table`, `metadata` and `subjects`.
    """
    metadata = example_metadata(use)
    return {
        "table": example_table(use),
        "metadata": use.get_metadata_column("group", "group", metadata),
        "subjects": use.get_metadata_column("subject", "subject", metadata),
    }


def run_example(use: Any, plugin: str, action: str, outputs: str, **arguments: Any) -> Any:
    """Runs an action in an example.

    Parameters
    ----------
    use : Usage
    plugin, action : str
        Their ids.
    outputs : str
        The outputs' names with spaces between, each as `name` or `name=variable`.
    **arguments
        The action's.

    Returns
    -------
    UsageOutputs
    """
    names = {output.partition("=")[0]: output.rpartition("=")[2] for output in outputs.split()}
    return use.action(
        use.UsageAction(plugin, action), use.UsageInputs(**arguments), use.UsageOutputNames(**names)
    )


def earlier(use: Any, name: str, step: Callable[[Any], Any]) -> Any:
    """A usage variable for the artifact that `step(use)` makes, out of the example's sight.

    Galaxy turns an example into a test of one tool, so an example may show only one action.

    Parameters
    ----------
    use : Usage
    name : str
    step : function
        An example that gives the usage variable of one artifact.

    Returns
    -------
    UsageVariable
    """
    return use.init_artifact(name, lambda: step(ExecutionUsage()).execute())


def show_example(use: Any, plugin: str, visualizer: str, **arguments: Any) -> Any:
    """Runs a visualizer in an example.

    Parameters
    ----------
    use, plugin, visualizer, **arguments
        As for `run_example`.

    Returns
    -------
    UsageVariable
        Its page.
    """
    (page,) = run_example(use, plugin, visualizer, "visualization=page", **arguments)
    page.assert_output_type("Visualization")
    return page
