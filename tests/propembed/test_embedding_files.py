"""Importing published embeddings."""

import gzip

import numpy as np
import pandas as pd
import pytest
import qiime2
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from qiime2.plugin import ValidationError

from q2_propembed.analyses.embedding import Embedding
from q2_propembed.artifacts.embedding_files import read_embedding, read_vectors
from tests.support.build import AWKWARD_TEXT
from tests.support.embeddings import STANFORD, stanford_embedding

TYPE = "FeatureData[PropertyEmbedding]"
VECTORS = [[0.5, -1.25, 3], [2, 0.001, -4.5]]
DNA = ["ACGT" * 10, "TTGA" * 10]


def imported(path, view="PropertyEmbeddingTextFormat"):
    return qiime2.Artifact.import_data(TYPE, str(path), view).view(Embedding)


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "vectors.txt").write_bytes(text.encode(encoding))
    return read_embedding(tmp_path / "vectors.txt")


@pytest.mark.parametrize(
    ("text", "first_name"),
    [
        ("012 0.5 -1.25 3\nb 2 1e-3 -4.5\n<unk> 0 0 1\n", "property_1"),
        ("2 3\n012 0.5 -1.25 3 \nb 2 .001 -4.5 \n", "property_1"),
        ('"p1" "p2" "p3"\n"012" 0.5 -1.25 3\n"b" 2 0.001 -4.5\n', "p1"),
        ("id\tV1\tV2\tV3\r\n012\t0.5\t-1.25\t3\r\n<unk>\t0\t0\t0\r\nb\t2\t0.001\t-4.5\r\n", "V1"),
        ('"","PC1","PC2","PC3"\n"b",2,0.001,-4.5\n"012",0.5,-1.25,3\n', "PC1"),
        (",0,1,2\n012,0.5,-1.25,3\nb,2,0.001,-4.5\n", "property_1"),
        ("Feature ID,1,2,3\n012,0.5,-1.25,3\nb,2,0.001,-4.5\n", "property_1"),
        ("id,x,y,z\n012,0.5,-1.25,3\nb,2,0.001,-4.5\nTotal,2.5,-1.249,-1.5\n", "x"),
        ("Our vectors;;;\n;;;\nID;x;y;z\n012;0,5;-1,25;3\n\nb;2;0,001;-4,5\n", "x"),
    ],
)
def test_every_layout_reads_the_same(tmp_path, text, first_name):
    embedding = read(tmp_path, text)
    assert list(embedding.feature_ids) == ["012", "b"]
    assert embedding.vectors.tolist() == VECTORS
    assert embedding.properties[0] == first_name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1.5 2 3\nb 1 2\nc 1 2 3\n", "Line 2: 'b' has 2 values"),
        ("a 1.5 2\nb 1 2 3\nc 1 2 3\n", "Line 1: 'a' has 2 values"),
        ("a 1 5\nb 1 2 3\nc 1 2 3\n", "Line 1: 'a' has 2 values"),
        ("a 1 NA 3\nb 1 2 3\n", "Line 1: column 3 has 'NA'"),
        ("a 1 2 4\nb inf 2 3\n", "Line 2: column 2 has 'inf'"),
        ("a 1 2 4\na 4 5 6\n", "repeats 1 feature id.*: 'a'"),
        ("9 3\na 1 2 4\nb 4 5 6\n", "announces 9 vectors"),
        ("0.5 1.5 2.5\n0.25 5 6\n", "no feature ids"),
        ("id,x,note\na,0.5,checked\nb,2,new\n", "Line 3: column 3 has the text 'new'"),
        ('"","id","x"\n"1","a",0.5\n"2","b",2\n', "Line 3: column 2 has the text 'b'"),
        ("only words here\n", "No line holds"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(ValidationError, match=message):
        read(tmp_path, text)


@given(
    vectors=arrays(float, (4, 3), elements=st.floats(-1e6, 1e6)),
    separator=st.sampled_from(" \t,;"),
    header=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_pandas_writes_reads_back(tmp_path, vectors, separator, header, encoding):
    frame = pd.DataFrame(vectors, index=["0012", "10.10", "NA", "x"], columns=list("abc"))
    embedding = read(tmp_path, frame.to_csv(sep=separator, header=header), encoding)
    assert list(embedding.feature_ids) == list(frame.index)
    assert (embedding.vectors == vectors).all()


def test_ids_that_are_sequences_supply_the_vocabulary(tmp_path):
    embedding = read(tmp_path, f"{DNA[0].lower()} 1 3\n{DNA[1]} 3 4\n<unk> 0 0\n")
    assert dict(zip(embedding.sequences, embedding.vectors[:, 0], strict=True)) == {
        DNA[0]: 1,
        DNA[1]: 3,
    }


def test_a_folder_joins_vectors_to_sequences_by_id_and_drops_the_unknown_word(tmp_path):
    (tmp_path / "embed_.07_2dim.txt").write_text("embed1 1 3\nembed2 3 4\nembed3 5 6\n")
    fasta = f">embed2 note\n{DNA[1][:9]}\n{DNA[1][9:]}\n>embed1\n{DNA[0]}\n>embed3\n<unk>\n"
    (tmp_path / "seqs_.07_embed.fasta").write_text(fasta)
    embedding = imported(tmp_path, "PropertyEmbeddingWithSequencesDirFmt")
    assert list(embedding.feature_ids) == ["embed1", "embed2"]
    assert list(embedding.sequences) == DNA

    (tmp_path / "seqs_.07_embed.fasta").write_text(f">embed1\n{DNA[0]}\n")
    with pytest.raises(ValidationError, match="lack 2 features.*'embed2', 'embed3'"):
        imported(tmp_path, "PropertyEmbeddingWithSequencesDirFmt")


def test_stanfords_output_imports(shared, tmp_path):
    (tmp_path / "vectors.txt").write_bytes(gzip.decompress(STANFORD.read_bytes()))
    embedding = imported(tmp_path / "vectors.txt")
    assert embedding.vectors.shape == (2260, 100)
    pd.testing.assert_frame_equal(embedding.frame, stanford_embedding().frame)


def test_a_data_frame_keeps_awkward_ids_and_refuses_gaps():
    frame = pd.DataFrame(np.arange(20.0).reshape(10, 2), index=AWKWARD_TEXT, columns=["a", "b"])
    back = qiime2.Artifact.import_data(TYPE, frame).view(pd.DataFrame)
    assert back.to_dict() == frame.to_dict()
    with pytest.raises(ValueError, match="missing or infinite values for 1 feature.*: '0012'"):
        qiime2.Artifact.import_data(TYPE, frame.replace(0.0, np.nan))


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("separator", "\t,; ")
def test_an_id_may_hold_a_quoted_separator(tmp_path, separator, place):
    ids = ["b", "c"]
    ids.insert(place, f"a{separator}z")
    vectors = pd.DataFrame([[0.5, 1.5], [2.5, 3.5], [4.5, 5.5]], index=ids)
    vectors.to_csv(tmp_path / "vectors", sep=separator, header=False)
    assert read_vectors(tmp_path / "vectors").index.tolist() == ids


def test_a_first_id_that_the_separator_splits_is_not_taken_for_a_title(tmp_path):
    (tmp_path / "vectors").write_text("Escherichia coli 0.5 1.5\nb 2.5 3.5\nc 4.5 5.5\n")
    with pytest.raises(ValidationError, match="Line 1: 'Escherichia' has 3 values"):
        read_vectors(tmp_path / "vectors")
