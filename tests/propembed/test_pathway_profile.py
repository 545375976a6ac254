import gzip

import numpy as np
import pandas as pd
import pytest
import qiime2
from hypothesis import given, settings
from hypothesis import strategies as st
from qiime2.plugin import ValidationError

from tests.propembed.interpreting import profile
from tests.support.build import AWKWARD_TEXT

TYPE = "FeatureData[PathwayProfile]"
CLEAN = "feature-id\t00010\tPWY-1\n0012\t1\t0\nb\t0\t1\nc\t1\t1\n"
EXPECTED = {"00010": {"0012": 1, "b": 0, "c": 1}, "PWY-1": {"0012": 0, "b": 1, "c": 1}}


def imported(tmp_path, content, name="pathways.txt"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return qiime2.Artifact.import_data(TYPE, str(path))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\t", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "My pathways\n\n" + CLEAN.replace("\t", ",") + ",,\n",
        "# Constructed from biom file\n" + CLEAN.replace("feature-id", "#OTU ID"),
        CLEAN.replace("PWY-1\n", "PWY-1\n#q2:types\tnumeric\tnumeric\n"),
        '"00010" "PWY-1"\n"0012" TRUE FALSE\n"b" FALSE TRUE\n"c" TRUE TRUE\n',
        ",PWY-1,00010\nc,2.5,1\nb,1,0\n0012,0,3\n",
        "id\t00010\tMetadata.NSTI\tPWY-1\n0012\t1\t0.2\t0\nb\t0\t0\t1\nc\t1\t1\t1\n",
        "taxon\t00010\tPWY-1\n0012\t1\t0\nb\t0\t1\nc\t1\t1\n",
    ],
)
def test_files_as_users_save_them_read_alike(tmp_path, content):
    assert imported(tmp_path, content).view(pd.DataFrame).to_dict() == EXPECTED


def test_an_id_that_starts_like_a_comment_is_kept(tmp_path):
    found = imported(tmp_path, "id,M1\n# checked,twice\n#1,TRUE\nb,FALSE\n").view(pd.DataFrame)
    assert found["M1"].to_dict() == {"#1": 1, "b": 0}


def test_picrust2_table_is_stored_as_plain_presence(tmp_path):
    text = (
        "sequence\tEC:1.1.1.1\tEC:2.7.1.2\tmetadata_NSTI\tclosest_reference_genome\n"
        "a\t3\t0\t0.02\tGB_GCA_1\nb\t0\t0.4\t0.3\tGB_GCA_2\n"
    )
    artifact = imported(tmp_path, gzip.compress(text.encode()), "EC_predicted.tsv.gz")
    artifact.export_data(tmp_path / "out")
    stored = (tmp_path / "out/pathways.tsv").read_text()
    assert stored == "id\tEC:1.1.1.1\tEC:2.7.1.2\na\t1\t0\nb\t0\t1\n"
    assert artifact.view(qiime2.Metadata).get_column("EC:2.7.1.2").get_value("b") == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "d\t1\n", "Line 5: 1 value for 2 columns"),
        (CLEAN + "d\tyes\t1\n", "Line 5: column 2 has 'yes'"),
        (CLEAN + "d\t1\t-1\n", "Line 5: column 3 has a negative count"),
        (CLEAN + "b\t1\t1\n", "1 feature id repeated.*: 'b'"),
        (CLEAN + "Total\t2\t2\n", "holds totals, and is no feature id: 'Total'"),
        ("M1\tid\n1\ta\n0\tb\n", "column 2 has 'a'.*its id and its counts"),
        ("ASV1\t1\t0\nASV2\t0\t1\n", "Line 1: no header"),
        (CLEAN.replace("00010", "PWY-1"), "1 pathway repeated"),
        ("a\t1\t0\nb\t0\t1\n", "Line 1: no header"),
        ("id\tM1\n", "no features"),
        ("a\nb\n", "No row has more than one column"),
    ],
)
def test_broken_files_name_the_cause(tmp_path, content, message):
    with pytest.raises(ValidationError, match=message):
        imported(tmp_path, content)


@pytest.mark.parametrize("bad", [np.nan, -1, "x"])
def test_frames_must_hold_counts(bad):
    with pytest.raises(ValueError, match="they are not: 'M2'"):
        qiime2.Artifact.import_data(TYPE, pd.DataFrame({"M1": [1, 0], "M2": [1, bad]}, ["a", "b"]))


names = st.lists(
    st.sampled_from([*AWKWARD_TEXT, "#1", "a,b", "a b", "1", "x;y"]), min_size=1, unique=True
)


@settings(max_examples=12)
@given(names, names, st.integers(0, 99))
def test_names_survive_storage(ids, pathways, seed):
    presence = np.random.default_rng(seed).integers(2, size=(len(ids), len(pathways)))
    stored = profile(presence, ids, pathways).view(pd.DataFrame)
    assert np.array_equal(stored.loc[ids, pathways], presence)
