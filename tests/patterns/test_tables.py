import pandas as pd
import pytest
import qiime2
from scipy import sparse

from q2_patterns.study.units import Units, fitting_normalization, units_of
from tests.support import build
from tests.support.examples import example_call


def test_ids_that_are_not_ascii_come_back():
    call = example_call("rulemine.kruskal_wallis")
    table = call.arguments["table"].view(pd.DataFrame).rename(columns={"F01": "β-Alanine"})
    (tests,) = call.again(table=build.table_artifact(table, table.index, table.columns)).values()
    assert "β-Alanine" in tests.view(qiime2.Metadata).ids


@pytest.mark.parametrize(
    ("values", "table_type", "units"),
    [
        ([[3, 0], [40, 60]], "Frequency", Units.COUNTS),
        ([[0.3, 0.7], [0.5, 0.4]], "Frequency", Units.PROPORTIONS),
        ([[30.5, 64.5], [50, 50]], "RelativeFrequency", Units.PERCENTAGES),
        ([[30.5, 6400], [50, 50]], "Frequency", Units.AMOUNTS),
        ([[30, 6400], [50, 50]], "Normalized", Units.AMOUNTS),
        ([[1, 1], [0, 1]], "Frequency", Units.PRESENCE),
        ([[-1, 1], [2, -2]], "Frequency", Units.TRANSFORMED),
        ([[50, 25], [100, 75]], "PercentileNormalized", Units.TRANSFORMED),
    ],
)
def test_units(values, table_type, units):
    assert units_of(sparse.csr_matrix(values), table_type) == units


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
