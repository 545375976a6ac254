"""Matching features, and `embed`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import qiime2
import skbio
from scipy.spatial.distance import pdist

from q2_propembed.analyses.embedding import Vocabulary, imported_embedding
from q2_propembed.analyses.matching import MatchedStudy, Matches
from tests.propembed.interpreting import profile
from tests.support import build
from tests.support.build import open_study
from tests.support.embeddings import (
    embedding_artifact,
    random_dna,
    sequences_artifact,
    simulated_counts,
    stanford_embedding,
)

GENE, OTHER = random_dna(2, 200)


def embed(counts, feature_ids, embedding, **options):
    table = build.table_artifact(counts, feature_ids=feature_ids)
    properties, matches = build.actions("propembed")["embed"](table, embedding, **options)
    return properties, matches.view(Matches)


def mutated(sequence, *places):
    bases = list(sequence)
    for place in places:
        bases[place] = "A" if bases[place] != "A" else "C"
    return "".join(bases)


def shares(query, known, identity):
    study = open_study(build.table([[1]], feature_ids=[query]), training=False)
    vocabulary = Vocabulary(np.arange(len(known)), np.array(known, dtype=object))
    matched = MatchedStudy.start(study, None, identity).against(vocabulary, 1)
    return matched.shares.toarray()[0].tolist()


def test_the_papers_projection_by_id():
    embedding = embedding_artifact([[1, 0], [0, 1], [1, 1]], "abc")
    properties, _ = embed([[10, 1, 0]], "cba", embedding, normalization="asinh")
    np.testing.assert_allclose(properties.view(pd.DataFrame), [[2.998223, 3.879597]], atol=1e-6)
    assert properties.view(qiime2.Metadata).ids == ("s0000",)


@pytest.mark.parametrize(
    ("query", "identity", "expected"),
    [
        pytest.param(GENE[1:91], 1, [0.5, 0.5, 0], id="shorter and later, ties shared"),
        pytest.param(GENE, 0.97, [1, 0, 0], id="longer, best hit only"),
        pytest.param(str(skbio.DNA(GENE).reverse_complement()), 1, [1, 0, 0], id="reverse strand"),
        pytest.param(mutated(GENE[:100], 50), 0.99, [0.5, 0.5, 0], id="99 of 100 reach 0.99"),
        pytest.param(mutated(GENE[:90], 50), 0.99, [0, 0, 0], id="89 of 90 do not"),
        pytest.param(mutated(GENE[:100], 99), 1, [0, 0, 0], id="a mismatch at the end counts"),
        pytest.param(GENE[:40] + GENE[41:100], 0.99, [0.5, 0.5, 0], id="a gap is a column"),
        pytest.param("N" * 150, 0.97, [0, 0, 0], id="a run of Ns"),
        pytest.param(GENE[:40] + "N" * 110, 0.97, [0, 0, 0], id="mostly Ns"),
        pytest.param(GENE[:50] + "NN" + GENE[52:150], 1, [1, 0, 0], id="two Ns are no mismatch"),
        pytest.param(GENE[70:170], 1, [1, 0, 0], id="80% overlap"),
        pytest.param(GENE[71:171], 1, [0, 0, 0], id="79% overlap"),
    ],
)
def test_matching_by_sequence(query, identity, expected):
    assert shares(query, [GENE[:150], mutated(GENE[:150], 120), OTHER], identity) == expected


def test_a_known_sequence_with_a_run_of_ns_draws_no_matches():
    assert shares(GENE[:100], [GENE[:30] + "N" * 120, mutated(GENE, 50)], 0.99) == [0, 1]


def test_a_full_temporary_folder_is_named(monkeypatch):
    write = Path.write_text
    monkeypatch.setattr(Path, "write_text", lambda _, text: write(Path("/dev/full"), text))
    with pytest.raises(OSError, match="temporary folder.*No space left.*TMPDIR"):
        shares(GENE[:90], [GENE], 0.99)


def test_all_of_many_ties_are_found():
    known = [mutated(GENE, 100 + place) for place in range(100)]
    assert shares(mutated(GENE[:100], 3), known, 0.99) == [0.01] * 100


def test_sequences_outrank_ids_and_features_are_transformed_before_they_are_added():
    embedding = embedding_artifact([[1], [100]], [GENE, OTHER])
    sequences = sequences_artifact({OTHER: GENE[:90], "ASV2": GENE[5:99]})
    properties, matches = embed(
        [[3, 4]], [OTHER, "ASV2"], embedding, sequences=sequences, normalization="asinh"
    )
    assert properties.view(pd.DataFrame).iloc[0, 0] == pytest.approx(np.arcsinh([3, 4]).sum())
    assert list(matches.features["first_match"]) == [GENE, GENE]


@pytest.mark.parametrize(
    ("dataset", "identity"),
    [("ibd-halfvarson", 97), ("ibd-vazquez", 100), ("gut-ibs-pozuelo", 99), ("ibd-gevers", 100)],
)
def test_real_cohorts_match_at_least_as_in_the_reference(shared, dataset, identity):
    reference = shared.reference("propembed/matching.tsv", index_col=[0, 2]).loc[dataset, identity]
    study = open_study(shared.table(dataset))
    matched = MatchedStudy.start(study, shared.sequences(dataset), identity / 100)
    matches = matched.against(stanford_embedding().vocabulary, 1).matches()
    assert matches.matched_features >= reference["matched"]
    assert (matches.features["matches"] > 1).sum() >= reference["tied"]
    assert matches.median_reads >= reference["median_read_fraction"] - 5e-5
    assert not any("Poor match" in caution for caution in matches.record.cautions)


def test_a_poor_match_is_a_warning_and_a_caution():
    with pytest.warns(UserWarning, match="Poor match: known features hold 25%"):
        _, matches = embed([[1, 3], [2, 6]], "az", embedding_artifact([[1]], "a"))
    assert matches.samples.to_numpy().tolist() == [[0.25, 0.5], [0.25, 0.5]]
    assert "'s0000', 's0001'" in matches.record.cautions[0]


def test_one_poorly_matched_sample_among_good_ones_is_named():
    with pytest.warns(UserWarning, match=r"Most samples match well.*1 sample \('s0002'\)"):
        embed([[9, 1], [9, 0], [1, 9]], "az", embedding_artifact([[1]], "a"))


def test_serial_ids_stop_unless_the_user_vouches_for_them():
    embedding = imported_embedding(pd.DataFrame([[1.0]], index=["ASV1"]), {"ASV1": GENE})
    artifact = qiime2.Artifact.import_data("FeatureData[PropertyEmbedding]", embedding)
    with pytest.raises(ValueError, match="only number the features.*give `sequences`"):
        embed([[1]], ["ASV1"], artifact)
    for proof in ({"same_feature_ids": True}, {"sequences": sequences_artifact({"ASV1": GENE})}):
        assert embed([[1]], ["ASV1"], artifact, **proof)[1].matched_features == 1


@pytest.mark.parametrize("action", ["embed", "find_neighbors", "correlate_pathways", "interpret"])
def test_a_trained_embedding_knows_its_own_run_from_another(action):
    ids, actions = [f"ASV{n}" for n in range(1, 31)], build.actions("propembed")
    own, other = (
        build.table_artifact(simulated_counts(np.zeros(40), seed=seed), feature_ids=ids)
        for seed in (0, 1)
    )
    inputs = {"embedding": actions["train_embedding"](own, dimensions=3)[0]}
    if action == "correlate_pathways":
        inputs |= {"pathways": profile(np.eye(30, 4), ids), "permutations": 9}
    actions[action](table=own, **inputs)
    with pytest.raises(ValueError, match="only number the features.*--p-same-feature-ids"):
        actions[action](table=other, **inputs)


def test_a_sample_without_a_match_stops_or_is_left_out():
    arguments = [[9, 1, 0], [0, 0, 5]], "ayz", embedding_artifact([[1]], "a")
    with pytest.raises(ValueError, match="1 sample with no reads in matched features.* 's0001'"):
        embed(*arguments)
    properties, matches = embed(*arguments, missing_samples="ignore")
    assert list(properties.view(pd.DataFrame).index) == ["s0000"]
    assert matches.record.left_out[0].ids == ("s0001",)


@pytest.mark.parametrize(
    ("ids", "known", "sequences", "message"),
    [
        (["x"], ["a"], None, "has a known id. Its ids are 'x'; the known ones are 'a'"),
        (["x"], [GENE], None, "Give `sequences`"),
        ([OTHER], [GENE], None, "is 0.99 identical to a known one"),
        (["x"], [GENE], {"y": GENE}, "sequences lack 1 feature.*: 'x'"),
    ],
)
def test_no_match_is_an_error(ids, known, sequences, message):
    sequences = sequences and sequences_artifact(sequences)
    with pytest.raises(ValueError, match=message):
        embed([[1]], ids, embedding_artifact([[1]], known), sequences=sequences)


def test_a_missing_vsearch_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(RuntimeError, match="needs the program vsearch"):
        shares(GENE[:90], [GENE], 0.99)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_distances_between_many_samples_are_scipys(metric):
    counts = np.random.default_rng(0).integers(1, 99, (600, 3))
    embedding = embedding_artifact(np.eye(3), "abc")
    properties, _ = embed(counts, "abc", embedding, normalization="none")
    (matrix,) = build.actions("propembed")["property_distances"](properties, metric=metric)
    points, matrix = properties.view(pd.DataFrame), matrix.view(skbio.DistanceMatrix)
    expected = pdist(points.loc[list(matrix.ids)], metric)
    np.testing.assert_allclose(matrix.condensed_form(), expected, atol=1e-12)


def test_distances_between_properties():
    embedding = embedding_artifact(np.eye(2), "ab")
    properties, _ = embed([[3, 0], [0, 4], [6, 0]], "ab", embedding, normalization="none")
    distances = build.actions("propembed")["property_distances"]
    for metric, expected in (("cosine", [1, 0, 1]), ("euclidean", [5, 3, 52**0.5])):
        matrix = distances(properties, metric=metric)[0].view(skbio.DistanceMatrix)
        np.testing.assert_allclose(matrix.condensed_form(), expected, atol=1e-12)
