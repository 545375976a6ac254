import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy import sparse

from q2_patterns.data.kinds import ValueKind, fitting_normalization, read_kind
from tests.support import build
from tests.support.build import open_samples, open_study
from tests.support.examples import example_call


def test_ids_that_are_not_ascii_come_back():
    call = example_call("rulemine.kruskal_wallis")
    table = call.arguments["table"].view(pd.DataFrame).rename(columns={"F01": "β-Alanine"})
    (tests,) = call.again(table=build.table_artifact(table, table.index, table.columns)).values()
    assert "β-Alanine" in tests.view(qiime2.Metadata).ids


@pytest.mark.parametrize(
    ("values", "table_type", "kind"),
    [
        ([[3, 0], [40, 60]], "Frequency", ValueKind.COUNTS),
        ([[0.3, 0.7], [0.5, 0.4]], "Frequency", ValueKind.PROPORTIONS),
        ([[30.5, 64.5], [50, 50]], "RelativeFrequency", ValueKind.PERCENTAGES),
        ([[30.5, 6400], [50, 50]], "Frequency", ValueKind.AMOUNTS),
        ([[30, 6400], [50, 50]], "Normalized", ValueKind.AMOUNTS),
        ([[1, 1], [0, 1]], "Frequency", ValueKind.PRESENCE),
        ([[-1, 1], [2, -2]], "Frequency", ValueKind.TRANSFORMED),
        ([[50, 25], [100, 75]], "PercentileNormalized", ValueKind.TRANSFORMED),
    ],
)
def test_kinds_of_value(values, table_type, kind):
    assert read_kind(sparse.csr_matrix(values), table_type, "auto")[1] == kind


@pytest.mark.parametrize(
    ("asked", "smallest", "table_type", "used"),
    [
        ("log-relative", 0, "Composition", "log-relative"),
        ("log-relative", 0, "Normalized", "log"),
        ("log-relative", -1, "Normalized", "none"),
        ("relative", 0, "PresenceAbsence", "none"),
        ("relative", -1, "Unconstrained", "none"),
        ("zscore", -1, "Unconstrained", "zscore"),
    ],
)
def test_the_normalisation_fits_the_type(asked, smallest, table_type, used):
    assert fitting_normalization(asked, sparse.csr_matrix([[smallest, 1]]), table_type) == used


def typed(values, table_type):
    table = build.table(values)
    table.type = table_type
    return table


def test_a_pseudocount_is_taken_off():
    counts = np.array([[0, 5, 2], [3, 0, 0]])
    study = open_study(typed(counts + 1, "Composition"))
    assert (study.counts.toarray() == counts).all()
    assert study.record.decisions[0].reading == "a pseudocount of 1 was taken off"


@pytest.mark.parametrize("table_type", ["PresenceAbsence", "PercentileNormalized"])
def test_richness_is_not_taken_for_depth(table_type):
    values = np.arange(40) < np.r_[5:15, 25:35][:, None]
    groups = build.column(["poor"] * 10 + ["rich"] * 10)
    study = open_study(typed(values, table_type), groups, normalization="none", depth="match")
    assert not study.record.depth.varies


def test_a_method_that_needs_abundances_refuses_percentiles():
    with pytest.raises(ValueError, match=r"PercentileNormalized.* needs abundances"):
        open_study(typed([[50, 25], [100, 75]], "PercentileNormalized"))


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ({"feature_ids": ["a\tb", "c"]}, "1 feature id with a tab"),
        ({"sample_ids": ["a", "b\n"]}, "1 sample id with a tab or a line break"),
        ({"sample_ids": ["ACGT" * 20, "TTGA" * 20]}, "feature-table transpose"),
        ({"sample_ids": ["numOtus", "Otu001"]}, "feature-table transpose"),
    ],
)
def test_ids_that_cannot_be_right(ids, message):
    with pytest.raises(ValueError, match=message):
        open_study(build.table([[1, 2], [3, 1]], **ids))


def test_nan_is_no_parameter():
    with pytest.raises(ValueError, match="`sigma` must be a number"):
        example_call("rulemine.kpca").again(sigma=float("nan"))


def test_placeholders_leave_confounders_and_variables_as_numbers():
    ids = pd.Index([f"s{row:04}" for row in range(12)], name="id")
    ages = qiime2.Metadata(pd.DataFrame({"age": ["not provided", "NA", *"1234567895"]}, ids))
    samples = open_samples(ids, confounders=ages, variables=ages, missing_samples="ignore")
    assert samples.confounders["age"].sum() == samples.variables["age"].sum() == 50
    assert samples.record.left_out[0].ids == ("s0000", "s0001")
