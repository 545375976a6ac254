import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from q2_patterns.design.significance import benjamini_hochberg, permutation_p
from q2_propembed.algorithms import pathways
from q2_propembed.analyses.pathways import PathwayCorrelations
from tests.propembed import interpreting
from tests.propembed.interpreting import embedding, feature_ids, profile, run
from tests.support import build


def planted(n=120):
    """The first property is higher with pathway 0, and the second lower with pathway 1."""
    rng = np.random.default_rng(0)
    presence = rng.random((n, 14)) < 0.4
    vectors = rng.normal(size=(n, 5))
    vectors[:, :2] += presence[:, :2] * [2, -2]
    return vectors, presence


def correlate(vectors, presence, **options):
    inputs = {"embedding": embedding(vectors), "pathways": profile(presence), "permutations": 499}
    return run("correlate_pathways", **inputs | options).view(PathwayCorrelations)


def test_reference_figures(shared):
    result = run(
        "correlate_pathways",
        embedding=interpreting.stanford_embedding(),
        pathways=interpreting.corpus_file("FeatureData[PathwayProfile]", "pathways.tsv"),
        permutations=999,
    )
    links = result.view(PathwayCorrelations).links
    best = result.view(pd.DataFrame).groupby("property")["p_value"].min()
    assert (links.n_rows, len(links.pairs), links.rank) == (516, 43_000, 261)
    assert links.typical_r == pytest.approx(0.1845, abs=1e-4)
    assert links.null_typical_r.mean() == pytest.approx(0.133, abs=2e-3)
    # These two counts depend on the shuffles drawn.
    assert (best <= 0.05).sum() == pytest.approx(70, abs=3)
    assert (best == 0.001).sum() == pytest.approx(31, abs=5)
    fits = links.properties["r_squared"].quantile([0, 0.5, 1]).tolist()
    assert fits == pytest.approx([0.4209, 0.5882, 0.7251], abs=1e-4)
    assert links.properties["adjusted_r_squared"].median() == pytest.approx(0.1650, abs=1e-4)
    assert links.mantel_r == pytest.approx(0.6304, abs=1e-4)
    assert links.null_mantel_r.mean() == pytest.approx(0.78, abs=0.02)
    assert links.published_mantel_p == 0.001
    assert links.mantel_p > 0.9


def test_planted_pairs_of_both_signs_are_found_and_no_others():
    vectors, presence = planted()
    links = correlate(vectors, presence).links
    found = links.significant.set_index(["property", "pathway"])["r"]
    assert np.sign(found).to_dict() == {("property_1", "M0"): 1, ("property_2", "M1"): -1}
    assert found["property_2", "M1"] == pytest.approx(np.corrcoef(vectors.T, presence.T)[1, 6])
    assert links.properties["pathway"].tolist()[:2] == ["M0", "M1"]
    fit = LinearRegression().fit(presence * 1.0, vectors[:, 2]).score(presence * 1.0, vectors[:, 2])
    assert links.properties.loc["property_3", "r_squared"] == pytest.approx(fit)


def test_shuffled_rows_are_rejected_at_the_nominal_rate():
    rng = np.random.default_rng(1)
    vectors = rng.normal(size=(60, 3)) @ rng.normal(size=(3, 8)) + rng.normal(size=(60, 8))
    presence = vectors @ rng.normal(size=(8, 30)) > 1
    rejected = []
    for seed in range(200):
        matrix = pathways.pathway_matrix(rng.permutation(presence))
        test = pathways.correlate(vectors, matrix, None, 39, seed)
        best = test.p_values.min(axis=1)
        mantel = permutation_p(test.mantel_r, test.null_mantel)
        published = pathways.mantel_as_published(vectors, test.r, 39, seed)
        rejected.append([(best <= 0.05).mean(), mantel <= 0.05, published <= 0.05])
    by_property, mantel, published = np.mean(rejected, axis=0)
    assert 0.03 < by_property < 0.07
    assert 0.015 < mantel < 0.09
    assert published > 0.9


def test_only_properties_that_are_not_settled_get_every_shuffle(monkeypatch):
    vectors, presence = planted()
    arguments = vectors, pathways.pathway_matrix(presence), None, 2999, 0
    early = pathways.correlate(*arguments).p_values
    monkeypatch.setattr(pathways, "SETTLED", np.inf)
    full = pathways.correlate(*arguments).p_values
    assert early[0, 0] == 1 / 3000 and np.array_equal(early[:2], full[:2])
    assert not np.array_equal(early, full) and early == pytest.approx(full, abs=0.04)


def test_auto_stops_when_many_pass_and_goes_on_for_a_lone_property():
    vectors, presence = planted()
    links = correlate(vectors, presence, permutations="auto").links
    assert links.significant["pathway"].sort_values().tolist() == ["M0", "M1"]
    # Two of five pass, so the cut-off is 0.02, which 50 of 2,500 shuffles would reach.
    assert links.pairs["p_value"].min() == 1 / 2501
    lone = np.c_[vectors[:, :1], np.random.default_rng(1).normal(size=(120, 99))]
    assert correlate(lone, presence, permutations="auto").links.pairs["p_value"].min() == 1 / 10_001


def test_features_of_one_genome_do_not_fake_a_link():
    rng = np.random.default_rng(2)
    genomes = np.repeat(np.arange(30), 8)
    vectors = rng.normal(size=(30, 6))[genomes] + rng.normal(0, 0.2, (240, 6))
    presence = (rng.random((30, 25)) < 0.5)[genomes]
    unchecked = correlate(vectors, presence, check_profiles=False)
    assert unchecked.links.properties["n_pathways"].min() > 0
    assert "only 30 distinct pathway profiles" in unchecked.record.cautions[0]
    assert correlate(vectors, presence).links.significant.empty
    grouped = correlate(vectors, presence, genomes=build.column(genomes, feature_ids(240))).links
    assert grouped.n_rows == 30
    assert grouped.significant.empty


def test_a_dozen_genomes_do_not_fake_a_link_but_three_pathways_keep_a_real_one():
    rng = np.random.default_rng(2)
    genomes = np.repeat(np.arange(12), 20)
    vectors = rng.normal(size=(12, 6))[genomes] + rng.normal(0, 0.2, (240, 6))
    assert correlate(vectors, (rng.random((12, 25)) < 0.5)[genomes]).links.significant.empty
    vectors, presence = planted()
    links = correlate(vectors, presence[:, :3]).links
    assert set(links.significant["pathway"]) == {"M0", "M1"}


def test_strata_remove_what_the_groups_explain():
    vectors, presence = planted()
    strata = build.column(np.where(presence[:, 0], "one", "other"), feature_ids(len(vectors)))
    assert correlate(vectors, presence, strata=strata).links.significant["pathway"].tolist() == [
        "M1"
    ]


def test_a_pathway_of_one_feature_ties_with_its_shuffles():
    vectors = np.random.default_rng(3).normal(size=(10, 20))
    test = pathways.correlate(vectors, pathways.pathway_matrix(np.eye(10)), None, 50, 0)
    assert (test.p_values == 1).all()


def test_adjustment_of_each_best_pair_is_benjamini_hochberg():
    p_values = np.array([[0.001, 0.02], [0.01, 0.5], [0.9, 0.3], [1, 1]])
    q_values = pathways.adjust_over_properties(p_values)
    assert q_values.min(axis=1) == pytest.approx(benjamini_hochberg(p_values.min(axis=1)))
    # Two of four properties are picked, so 0.02 passes at a level of 0.02 x 4 / 2.
    assert q_values[0, 1] == pytest.approx(0.04)


def test_order_threads_and_depth_change_nothing():
    vectors, presence = planted()
    counts = np.random.default_rng(5).poisson(2, (30, len(vectors)))
    plain = correlate(vectors, presence, table=build.table_artifact(counts))
    ids, names = feature_ids(len(vectors))[::-1], [f"M{n}" for n in range(14)][::-1]
    other = correlate(
        vectors,
        presence,
        embedding=embedding(vectors[::-1], ids),
        pathways=profile(presence[::-1, ::-1], ids, names),
        table=build.table_artifact(counts[:, ::-1] * np.arange(1, 31)[:, None], None, ids),
        n_jobs=2,
    )
    pd.testing.assert_frame_equal(plain.links.pairs, other.links.pairs, check_exact=True)
    pd.testing.assert_frame_equal(plain.pca_links.pairs, other.pca_links.pairs)
    assert len(plain.pca_links.properties) == 5


def test_what_is_left_out_is_recorded():
    vectors, presence = planted()
    presence[:, 5] = True
    record = correlate(vectors, presence[:-2], permutations=19).record
    assert [group.ids for group in record.left_out] == [("f0118", "f0119"), ("M5",)]
    assert "Raise `permutations`" in record.cautions[-1]


def test_unusable_inputs_name_the_cause():
    vectors, presence = planted(10)
    with pytest.raises(ValueError, match="shares 0 features with the pathways.*'f0000'.*'a'"):
        correlate(vectors, presence, pathways=profile(presence, list("abcdefghij")))
    with pytest.raises(ValueError, match="they differ in 0 pathways"):
        correlate(vectors, presence | True)
    with pytest.raises(ValueError, match="a value for none of the features"):
        correlate(vectors, presence, genomes=build.column(["a", "b"]))
