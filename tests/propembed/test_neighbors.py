import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

from q2_propembed.algorithms import neighbors
from q2_propembed.analyses.neighbors import Neighbors
from q2_propembed.reports.neighbors import neighbor_finding
from tests.propembed.interpreting import embedding, feature_ids, run
from tests.support import build


def test_neighbours_are_the_nearest_by_cosine(monkeypatch):
    monkeypatch.setattr(neighbors, "CELLS_PER_TASK", 20_000)
    vectors = np.random.default_rng(0).normal(size=(300, 5))
    distances = cdist(vectors, vectors, "cosine")
    rows, cosines = neighbors.nearest_neighbors(vectors, 7, n_jobs=2)
    assert np.array_equal(rows, distances.argsort()[:, 1:8])
    assert 1 - cosines == pytest.approx(np.sort(distances)[:, 1:8])


def test_pairs_are_those_of_the_full_matrices():
    rng = np.random.default_rng(1)
    vectors, counts = rng.normal(size=(300, 3)), rng.poisson(0.7, (50, 300))
    upper = np.triu_indices(300, 1)
    rho, cosine = spearmanr(counts)[0], 1 - cdist(vectors, vectors, "cosine")
    correlated, synonyms = neighbors.notable_pairs(vectors, sparse.csr_matrix(counts), 20, 0.9, 0.1)
    assert correlated.spearman == pytest.approx(np.sort(rho[upper])[::-1][:20])
    assert rho[correlated.first, correlated.second] == pytest.approx(correlated.spearman)
    unrelated = cosine[upper][np.abs(rho[upper]) <= 0.1]
    assert synonyms.similarity == pytest.approx(np.sort(unrelated)[::-1][:20])
    assert cosine[synonyms.first, synonyms.second] == pytest.approx(synonyms.similarity)


@pytest.fixture(scope="module")
def study():
    """Features 0 and 1 are synonyms; 2 and 3 are as close, and rise and fall together."""
    rng = np.random.default_rng(2)
    vectors = np.eye(12)
    vectors[1], vectors[3] = vectors[0], vectors[2]
    counts = rng.poisson(rng.gamma(1, 20, (400, 12))) + 1
    counts[:, 3] = 2 * counts[:, 2]
    return vectors, counts


def test_synonyms_are_close_but_uncorrelated(study):
    inputs = {"embedding": embedding(study[0]), "table": build.table_artifact(study[1])}
    result = run("find_neighbors", max_correlation=0.2, n_neighbors=50, **inputs)
    found = result.view(Neighbors)
    assert found.synonyms[["feature", "neighbor"]].values.tolist() == [["f0000", "f0001"]]
    assert found.correlated.iloc[0].tolist() == ["f0002", "f0003", 1, pytest.approx(1)]
    assert len(result.view(pd.DataFrame)) == 12 * 11
    assert result.view(qiime2.Metadata).get_column("neighbor").get_value("f0003") == "f0002"


def test_depth_and_order_change_nothing(study):
    vectors, counts = study
    deeper = counts[:, ::-1] * np.arange(1, 401)[:, None]
    tables = build.table_artifact(counts), build.table_artifact(deeper, None, feature_ids(12)[::-1])
    one, other = (run("find_neighbors", embedding=embedding(vectors), table=t) for t in tables)
    pd.testing.assert_frame_equal(one.view(Neighbors).correlated, other.view(Neighbors).correlated)


def test_unusable_inputs_name_the_cause(study):
    inputs = {"embedding": embedding(study[0]), "table": build.table_artifact(study[1][:5])}
    with pytest.raises(ValueError, match="Set `min_prevalence` to 5 or less"):
        run("find_neighbors", **inputs)
    found = run("find_neighbors", embedding=inputs["embedding"])
    with pytest.raises(ValueError, match="'Blautia', which is neither a feature id"):
        run("plot_neighbors", neighbors=found, features=["Blautia"])


def test_the_answer_is_of_the_feature_that_was_looked_up():
    found = run("find_neighbors", embedding=embedding([[1, 0], [1, 0.01], [0, 1], [0.3, 1]]))
    answer = neighbor_finding(found.view(Neighbors), None, ["f0002"]).answer
    assert "like that of f0002 is f0003 (cosine similarity 0.96" in answer
