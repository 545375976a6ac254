"""Awkward but ordinary inputs, tried on the usage example of every action that could meet them."""

import io
import re

import biom
import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_patterns.data.labels import read_labels
from q2_patterns.data.reference import order_classes
from tests.support import build
from tests.support.compare import assert_same_outputs, payload
from tests.support.examples import ACTIONS, PIPELINES, SCREENS, example_call, taking


def with_arguments(*names):
    # A shard runs the same code as its pipeline, which is tried instead. So does a merge, which
    # refuses any table but its shards'.
    return [name for name in taking(*names) if not name.endswith(("_shard", "_shards"))]


# The one type of transformed values that every release has.
TRANSFORMED = "FeatureTable[PercentileNormalized]"
WITH_TABLE = with_arguments("table")
WITH_CLASSES = [
    name
    for name in with_arguments("metadata", "subjects")
    if "regress" not in name and name not in SCREENS
]
# Scoring a fitted model needs neither variation nor large classes.
SCORERS = {
    "propembed.embed",
    "propembed.predict",
    "propembed.predict_regression",
    "propembed.evaluate_classifier",
    "rulemine.predict",
}


class Case:
    """An action's example, with its table and columns as pandas objects to change."""

    def __init__(self, name):
        self.call = example_call(name)
        self.parameters = ACTIONS[name].signature.parameters
        study = example_call("nonlinear.pc_corr").arguments
        self.given = {
            key: self.call.arguments.get(key) or study[key] for key in ("table", "metadata")
        }
        self.table = self.given["table"].view(biom.Table).to_dataframe(dense=True).T
        classes = study["metadata"] if name in SCREENS else self.given["metadata"]
        self.classes = classes.to_series().reindex(self.table.index)

    def run(self, table=None, classes=None, **changes):
        if table is not None:
            changes["table"] = build.table_artifact(table, table.index, table.columns)
        if classes is not None:
            changes["metadata"] = build.column(classes, classes.index)
        return self.call.again(**changes)

    @property
    def first(self):
        return self.table.index[0]


@pytest.fixture
def case(name):
    return Case(name)


def stored_text(outputs):
    files = [item for result in outputs.values() for item in payload(result).items()]
    kinds = "index.html" if list(outputs) == ["visualization"] else ("json", "tsv", "txt")
    return "\n".join(data.decode() for name, data in files if name.endswith(kinds))


@pytest.mark.parametrize("name", WITH_CLASSES)
def test_samples_missing_from_the_metadata_stop_with_a_count_and_five_ids(case):
    with pytest.raises(ValueError, match=r"7 samples not found.*filter-samples.* and 2 more"):
        case.run(classes=case.classes.iloc[7:])
    with pytest.raises(
        ValueError, match=f"None of the sample ids.*'{case.first}'.*'x{case.first}'"
    ):
        case.run(classes=case.classes.rename("x{}".format), missing_samples="ignore")


@pytest.mark.parametrize("name", WITH_CLASSES)
def test_blanks_stop_and_name_the_column(case):
    with pytest.raises(ValueError, match=f"1 sample with a blank 'group'.* '{case.first}'"):
        case.run(classes=case.classes.mask(case.classes.index == case.first))


# A fitted classifier refuses a class that it does not know, placeholder or not.
@pytest.mark.parametrize("name", sorted(set(WITH_CLASSES) - {"propembed.evaluate_classifier"}))
def test_ignored_samples_and_placeholders_are_recorded(case):
    classes = case.classes.replace("control", "none").iloc[1:]
    text = stored_text(case.run(classes=classes, missing_samples="ignore"))
    assert "not found in the metadata" in text
    assert "looks like a placeholder" in text


@pytest.mark.parametrize("name", WITH_CLASSES)
def test_a_term_for_a_missing_value_is_no_class(case):
    with pytest.raises(ValueError, match="2 samples with 'not provided' in place of a value"):
        case.run(classes=case.classes.mask(np.arange(len(case.classes)) < 2, "not provided"))


@pytest.mark.parametrize("name", WITH_CLASSES)
def test_fractions_are_no_subjects(case):
    subjects = build.column(np.arange(len(case.table)) / 10, case.table.index, "host")
    with pytest.raises(ValueError, match="'host'.*#q2:types"):
        case.run(classes=case.classes, subjects=subjects)


@pytest.mark.parametrize("name", WITH_CLASSES)
def test_one_class_is_an_error(case):
    with pytest.raises(ValueError, match="two classes"):
        case.run(classes=case.classes.replace("control", "case"))


@pytest.mark.parametrize("name", sorted(set(taking("folds")) & set(WITH_CLASSES)))
def test_a_class_smaller_than_the_folds_gives_the_largest_count_that_works(case):
    classes = case.classes.copy()
    classes.iloc[:4] = "rare"
    with pytest.raises(ValueError, match="'rare'.* 2 subjects.*at most 2"):
        case.run(classes=classes, folds=3)


@pytest.mark.parametrize("name", sorted(set(WITH_TABLE) - SCREENS))
def test_a_sample_without_reads_is_named(case):
    case.table.iloc[0] = 0
    with pytest.raises(ValueError, match=f"1 sample with no reads.* '{case.first}'"):
        case.run(case.table)


@pytest.mark.parametrize("name", sorted(set(WITH_TABLE) - SCORERS))
def test_a_table_in_which_nothing_varies_is_an_error(case):
    with pytest.raises(ValueError, match="No feature varies"):
        case.run(case.table * 0 + 5)


@pytest.mark.parametrize("name", WITH_TABLE)
@pytest.mark.parametrize("value", [np.nan, np.inf, -1])
def test_values_that_are_no_abundances_are_named(case, value):
    case.table.iloc[0, 0] = value
    with pytest.raises(ValueError, match=f"1 (NaN or infinite|negative) value.*'{case.first}'"):
        case.run(case.table)


@pytest.mark.parametrize("name", WITH_TABLE)
def test_order_threads_and_shards_change_nothing(case):
    changes = {key: 2 for key in ("n_jobs", "n_shards") if key in case.parameters}
    for key, value in case.call.arguments.items():
        if isinstance(value, qiime2.MetadataColumn):
            series = value.to_series().iloc[::-1]
            changes[key] = build.column(series, series.index, value.name)
    shuffled = case.table.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    expected = case.call.outputs if "table" in case.call.arguments else case.run(case.table)
    assert_same_outputs(case.run(shuffled, **changes), expected)


def numbers_of(outputs):
    """Every number in the stored tables, arrays and ordinations, apart from the runs' records."""
    found = {}
    for output, result in outputs.items():
        if isinstance(result, qiime2.Artifact):
            for name, data in payload(result).items():
                # One of a classifier's floors is the baseline of read depth alone.
                if name.endswith(".npy") and not name.startswith("floors."):
                    found[output, name] = np.load(io.BytesIO(data)).ravel()
                elif name.endswith((".tsv", "ordination.txt")):
                    rows = [line.split("\t") for line in data.decode().splitlines()]
                    cells = [c for row in rows if "depth" not in "".join(row) for c in row]
                    found[output, name] = pd.to_numeric(pd.Series(cells, dtype=object), "coerce")
    return found


@pytest.mark.parametrize("name", sorted(set(WITH_TABLE) - {"propembed.train_embedding"}))
def test_scaling_samples_changes_nothing_and_fractions_are_not_rounded(case):
    expected = case.call.outputs if "table" in case.call.arguments else case.run(case.table)
    # Powers of two leave every proportion exactly as it was.
    factors = 2.0 ** -(np.arange(len(case.table)) % 5 * 3)
    found = numbers_of(case.run(case.table.mul(factors, axis="index")))
    for file, wanted in numbers_of(expected).items():
        np.testing.assert_allclose(found[file], wanted, rtol=1e-9, atol=1e-12, err_msg=str(file))


@pytest.mark.parametrize("name", WITH_TABLE)
def test_proportions_with_constant_and_zero_features_work(case):
    proportions = case.table.div(case.table.sum(axis=1), axis="index") * 0.75
    proportions = proportions.assign(constant=0.25, zero=0.0)
    table = build.table(proportions, proportions.index, proportions.columns)
    relative = qiime2.Artifact.import_data("FeatureTable[RelativeFrequency]", table)
    for result in case.call.again(table=relative).values():
        result.validate("max")
        standard = {name: data for name, data in payload(result).items() if "/" not in name}
        if "result.json" not in standard:
            assert not [name for name, data in standard.items() if b"\tnan" in data]


# The embedding that `interpret` trains needs presence, which transformed values do not show.
@pytest.mark.parametrize(
    "name", sorted(set(WITH_CLASSES) & set(PIPELINES) - {"propembed.interpret"})
)
def test_transformed_values_and_a_name_that_is_not_ascii_pass_through_a_pipeline(case):
    centered = np.log1p(case.table).apply(lambda sample: sample - sample.mean(), axis="columns")
    table = centered.rename(columns={"F01": "β-Alanine"})
    outputs = case.call.again(table=qiime2.Artifact.import_data(TRANSFORMED, table))
    assert re.search(r'"normali[sz]ations?": "none"', stored_text(outputs))


@pytest.mark.parametrize("name", [name for name in taking("taxonomy") if ".plot_" in name])
def test_a_page_says_that_the_taxonomy_lacks_features(name):
    frame = pd.DataFrame({"Taxon": ["g__Dorea"]}, pd.Index(["another"], name="Feature ID"))
    taxonomy = qiime2.Artifact.import_data("FeatureData[Taxonomy]", frame)
    (page,) = example_call(name).again(taxonomy=taxonomy).values()
    assert "The taxonomy lacks" in payload(page)["index.html"].decode()


@pytest.mark.parametrize(
    "name",
    [name for name in with_arguments("metadata", "reference_class") if name not in PIPELINES],
)
def test_every_action_takes_the_same_reference_class(case):
    """The example's reference is its control, unless the other class is named."""
    call = case.call
    classes = read_labels(call.arguments["metadata"].to_series().dropna())
    order, _ = order_classes(classes)
    usual, other = classes.names[order[-1]], classes.names[order[0]]
    for outputs, expected in (
        (call.outputs, usual),
        (call.again(reference_class=other), other),
    ):
        stored = set(re.findall(r'"reference_class": "([^"]*)"', stored_text(outputs)))
        assert stored == {expected}
