"""Co-occurrence, the solver, and `train-embedding`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from scipy import sparse

from q2_propembed.algorithms.cooccurrence import cooccurrence
from q2_propembed.algorithms.glove import GloveFit, fit_glove
from q2_propembed.algorithms.vocabulary import in_sentence_order, prevalent_features
from q2_propembed.analyses.embedding import Embedding
from tests.support import build
from tests.support.build import open_study
from tests.support.embeddings import corpus_cooccurrence, glove_loss, stanford_embedding


def train(table, **options):
    (embedding,) = build.actions("propembed")["train_embedding"](table, **options)
    return embedding.view(Embedding)


def two_guilds(n_samples=200, n_features=300):
    """Even features favour even samples. More features than one block of rows holds."""
    rng = np.random.default_rng(0)
    at_home = np.add.outer(np.arange(n_samples), np.arange(n_features)) % 2 == 0
    return (rng.random(at_home.shape) < np.where(at_home, 0.6, 0.1)) * rng.integers(
        1, 99, at_home.shape
    )


def test_cooccurrence_of_two_samples():
    counts = sparse.csr_matrix([[5, 1, 9], [2, 0, 1]])
    assert cooccurrence(counts, "count").tolist() == [[0, 1, 2], [1, 0, 1], [2, 1, 0]]
    assert cooccurrence(counts, "harmonic").tolist() == [[0, 1, 1.5], [1, 0, 1], [1.5, 1, 0]]


@given(arrays(bool, (6, 9)))
def test_harmonic_cooccurrence_follows_its_definition(present):
    expected = np.zeros((9, 9))
    for sample in present:
        for p, i in enumerate(np.flatnonzero(sample)):
            for q, j in enumerate(np.flatnonzero(sample)):
                expected[i, j] += 1 / abs(p - q) if p != q else 0
    found = cooccurrence(sparse.csr_matrix(present), "harmonic")
    np.testing.assert_allclose(found, expected, rtol=1e-6)


@pytest.fixture(scope="module")
def corpus(shared):
    return open_study(shared.table("gut-asv-corpus"))


@pytest.mark.parametrize(
    ("weighting", "total", "largest", "cell", "stanfords_loss"),
    [
        ("count", 302_412_944, 7661, 7547, 0.003819),
        ("harmonic", 14_528_366.293, 6608, 813.132418, 0.001006),
    ],
)
def test_corpus_has_the_exact_cooccurrence_and_a_loss_below_stanfords(
    corpus, weighting, total, largest, cell, stanfords_loss
):
    matrix = corpus_cooccurrence(corpus, weighting)
    ids = corpus.feature_ids[
        in_sentence_order(corpus.counts, prevalent_features(corpus.counts, 10, 9999))
    ]
    one, other = (
        next(i for i, f in enumerate(ids) if f.startswith(s)) for s in ("eea6b86c", "04195686")
    )
    assert matrix.shape == (2260, 2260) and np.count_nonzero(matrix) == 3_857_336
    assert matrix.sum(dtype=float) == pytest.approx(total, rel=1e-9)
    assert matrix.max() == largest and matrix[one, other] == np.float32(cell)

    fit = fit_glove(matrix.copy(), 100)
    loss, vectors = glove_loss(matrix, fit.words, fit.contexts), fit.vectors()
    assert fit.converged and loss <= stanfords_loss
    assert fit.losses[-1] == pytest.approx(loss, rel=1e-3)
    assert vectors.shape == (2260, 100) and vectors.std(axis=0).min() > 0.01
    if weighting == "harmonic":
        theirs = stanford_embedding().frame.loc[ids].to_numpy()
        assert np.corrcoef(centered_cosines(vectors), centered_cosines(theirs))[0, 1] > 0.9


def centered_cosines(vectors):
    vectors = vectors - vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]


def test_sides_that_point_opposite_ways_leave_no_empty_property():
    words = np.array([[2.0, 0, 9], [0, 1, 9], [0, 0, 9]])
    vectors = GloveFit(words, words * [1, -1, 1], (), True).vectors()
    np.testing.assert_allclose(vectors, [[4, 0], [0, 2], [0, 0]], atol=1e-12)


def test_first_property_separates_two_guilds_and_the_loss_only_falls():
    embedding = train(build.table_artifact(two_guilds()), dimensions=5, weighting="count")
    side = np.sign(embedding.vectors[:, 0])
    assert set(side[::2]) == {side[0]} and set(side[1::2]) == {-side[0]}
    assert (np.diff(embedding.losses) <= 0).all() and embedding.record.cautions == ()


def test_order_and_threads_change_nothing():
    counts = two_guilds()
    table = build.table(counts)
    shuffled = table.sort_order(table.ids()[::-1]).sort_order(
        table.ids("observation")[::-1], axis="observation"
    )
    first = train(build.table_artifact(table), dimensions=5)
    second = train(build.table_artifact(shuffled), dimensions=5, n_jobs=2)
    assert first.fingerprint == second.fingerprint
    other_seed = train(build.table_artifact(table), dimensions=5, random_state=1)
    assert other_seed.fingerprint != first.fingerprint


def test_rounding_error_of_another_library_leaves_no_trace_in_the_vectors():
    matrix = cooccurrence(sparse.csr_matrix(two_guilds(60, 130)), "harmonic").astype(float)
    nudged = matrix * (1 + np.random.default_rng(0).normal(0, 1e-15, matrix.shape))
    assert not np.array_equal(matrix, nudged)
    np.testing.assert_array_equal(
        fit_glove(matrix, 100).vectors(), fit_glove(nudged, 100).vectors()
    )


def test_rare_features_are_recorded_and_a_loner_gets_finite_properties():
    counts = np.zeros((72, 22))
    counts[:60, :20] = two_guilds(60, 20) + np.eye(60, 20)
    counts[60:, 20] = counts[:3, 21] = 4
    with pytest.warns(UserWarning, match="support only"):
        embedding = train(build.table_artifact(counts), max_sweeps=2, tolerance=0.0)
    assert [group.ids for group in embedding.record.left_out] == [("f0021",)]
    assert np.abs(embedding.frame.loc["f0020"]).max() < 1e-3
    assert "max_sweeps" in embedding.record.cautions[0]


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        (np.arange(1, 41).reshape(5, 8), "0 features in at least 10 of its 5 samples"),
        (np.tile(np.eye(6), (10, 1)), "none co-occur"),
    ],
)
def test_a_table_that_cannot_teach_anything_is_refused(counts, message):
    with pytest.raises(ValueError, match=message):
        train(build.table_artifact(counts))


def test_a_vocabulary_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr("q2_patterns.runtime.memory.available_memory", lambda: 1e5)
    with pytest.raises(MemoryError, match="300 features.*`max_features`"):
        train(build.table_artifact(two_guilds()))
