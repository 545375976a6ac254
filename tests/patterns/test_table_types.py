"""A method learns its table's type from the artifact, wherever the framework keeps its files."""

from pathlib import Path

import pytest
import qiime2
from q2_types.feature_table import BIOMV210Format

from q2_patterns.plugin.tables import read_table
from tests.support import build
from tests.support.examples import example_call


@pytest.mark.parametrize(
    "kind", ["Frequency", "RelativeFrequency", "Composition", "PresenceAbsence"]
)
def test_the_type_is_read_without_the_files_beside_the_data(kind):
    artifact = qiime2.Artifact.import_data(f"FeatureTable[{kind}]", build.table([[1, 0], [1, 1]]))
    (Path(str(artifact.view(BIOMV210Format))).parents[1] / "metadata.yaml").unlink()
    table = read_table(artifact)
    assert table.type == kind
    assert table.matrix_data.toarray().tolist() == [[1, 1], [0, 1]]


def test_the_type_reaches_the_method():
    call = example_call("propembed.train_embedding")
    file = call.arguments["table"].view(BIOMV210Format)
    table = qiime2.Artifact.import_data("FeatureTable[PercentileNormalized]", str(file))
    with pytest.raises(ValueError, match=r"is a FeatureTable\[PercentileNormalized\]"):
        call.again(table=table)
