import re
import zipfile

import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy import sparse
from sklearn.metrics import roc_auc_score

from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes
from q2_patterns.models.forest import LEAF, Forest
from q2_patterns.study import Record
from q2_propembed.algorithms.association_tests import agreement_test, rank_test
from q2_propembed.algorithms.associations import count_directions, score_directions
from q2_propembed.analyses.agreement import CohortAgreement
from q2_propembed.analyses.associations import (
    AssociationScores,
    EmbeddedSamples,
    PropertyScoreSettings,
    cohort_associations,
    default_scores,
    stored_associations,
)
from q2_propembed.analyses.embedding import Embedding
from tests.propembed.interpreting import embedding, profile, run
from tests.support import build
from tests.support.stored import FOLDER

N_FEATURES = 40
CASE, CONTROL, TIE = [0.2, 0.8], [0.9, 0.1], [0.5, 0.5]


def forest_of(tree):
    """A tree is a leaf's shares, or (property, low branch, high branch)."""
    nodes = []

    def add(node):
        place = len(nodes)
        nodes.append((LEAF, LEAF, LEAF, node))
        if isinstance(node, tuple):
            nodes[place] = (node[0], add(node[1]), add(node[2]), TIE)
        return place

    add(tree)
    feature, left, right, shares = map(np.array, zip(*nodes, strict=True))
    return Forest(np.array([0]), feature, 0.0 * feature, left, right, shares, np.zeros(3))


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        ((0, (1, CONTROL, CASE), (2, CASE, CONTROL)), [0, 2, -2]),
        ((0, CONTROL, (2, CASE, CASE)), [2, 0, 0]),
        ((0, (1, CONTROL, CASE), CONTROL), [-1, 2, 0]),
        ((1, CASE, CONTROL), [0, -2, 0]),
        ((1, CONTROL, TIE), [0, 2, 0]),
        ((1, CASE, CASE), [0, 0, 0]),
        (CASE, [0, 0, 0]),
    ],
)
def test_the_papers_count(tree, expected):
    assert count_directions(forest_of(tree)).tolist() == expected


def design(is_case, subjects=None, **others):
    return Design.of(Classes(("well", "ill"), is_case.astype(np.int64)), subjects, **others)


def test_auroc_is_of_the_subjects_mean_ranks():
    rng = np.random.default_rng(0)
    subjects, properties = np.arange(80) % 20, rng.integers(8, size=(80, 2)).astype(float)
    found = rank_test(properties, design(subjects < 8, subjects), 9, 0).auroc
    means = pd.DataFrame(properties).rank().groupby(subjects).mean()
    assert found == pytest.approx([roc_auc_score(means.index < 8, means[v]) for v in means])


def rejects(properties, design, seed=0):
    return rank_test(properties, design, 39, seed).p_values.min() <= 0.05


def test_labels_drawn_per_subject_are_rejected_at_the_nominal_rate():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(16), 4)
    values = rng.normal(size=(16, 6))[subjects] + rng.normal(0, 0.2, (64, 6))
    labels = list(enumerate(rng.permutation(np.arange(16) < 8)[subjects] for _ in range(300)))
    assert 0.02 < np.mean([rejects(values, design(y, subjects), s) for s, y in labels]) < 0.08
    assert np.mean([rejects(values, design(y), s) for s, y in labels[:30]]) > 0.5


def test_a_change_within_subjects_is_found():
    subjects, is_case = np.repeat(np.arange(12), 2), np.arange(24) % 2 == 1
    properties = (subjects + 0.5 * is_case)[:, None]
    assert rejects(properties, design(is_case, subjects))
    assert not rejects(properties, design(is_case))


def test_a_property_that_marks_the_study_or_follows_age_is_no_finding():
    rng = np.random.default_rng(1)
    studies = np.repeat([0, 1], 100)
    is_case = rng.random(200) < np.where(studies, 0.85, 0.15)
    properties = rng.normal(size=(200, 6)) + np.outer(studies, [4, 0, 0, 0, 0, 0])
    assert rejects(properties, design(is_case))
    assert not rejects(properties, design(is_case, studies=studies))
    assert not rejects(properties, design(is_case, numbers=[studies + rng.random(200)]))


def test_a_cohort_with_a_signal_does_not_carry_one_without():
    rng = np.random.default_rng(2)
    rejected = []
    for _ in range(400):
        scores, nulls = rng.normal(0, 5, (2, 20)), rng.normal(0, 5, (2, 39, 20))
        scores[0, :10] = 60
        rejected.append(agreement_test(scores, nulls)[0].min() <= 0.05)
    assert 0.02 < np.mean(rejected) < 0.08


@pytest.fixture(scope="module")
def vectors():
    """Features 0 to 9 are high in the first property, and low in the second."""
    values = np.random.default_rng(3).normal(0, 0.3, (N_FEATURES, 9))
    # The other features all lose share in cases, which would move any property they sum to.
    values[10:] -= values[10:].mean(axis=0)
    values[:10] = 0
    values[:10, :2] = [1, -1] + np.random.default_rng(4).normal(0, 0.1, (10, 2))
    return values


def cohort(seed, n=80):
    """Every other sample has more of the features 0 to 9."""
    rng = np.random.default_rng(seed)
    means = rng.gamma(1, 20, (n, N_FEATURES))
    means[::2, :10] *= 3
    return rng.multinomial(2000, means / means.sum(axis=1, keepdims=True))


def fitted(vectors, counts, labels=("ill", "well"), ids=None, **options):
    inputs = {"table": build.table_artifact(counts, ids), "embedding": embedding(vectors)}
    classes = build.column(np.resize(labels, len(counts)))
    return run("fit_classifier", metadata=classes, model="logistic", **inputs, **options)


def scored(vectors, counts, labels=("ill", "well"), ids=None, **options):
    return run("score_associations", classifier=fitted(vectors, counts, labels, ids), **options)


@pytest.fixture(scope="module")
def classifier(vectors):
    return fitted(vectors, cohort(0))


def scored_table(classifier, counts, labels=("ill", "well"), **options):
    classes = build.column(np.resize(labels, len(counts)))
    inputs = {"table": build.table_artifact(counts), "metadata": classes}
    return run("score_associations", classifier=classifier, **inputs, **options)


@pytest.fixture(scope="module")
def north(classifier):
    return scored_table(classifier, cohort(0), positive_class="ill")


@pytest.fixture(scope="module")
def south(classifier):
    return scored_table(classifier, cohort(1), positive_class="well")


def test_planted_directions_are_found(north):
    result = north.view(AssociationScores)
    found = result.properties[result.properties["significant"]]
    assert found["higher_in"].to_dict() == {"property_1": "ill", "property_2": "well"}
    assert (found["stability"] > 0.9).all()
    assert result.properties["importance"].sum() == pytest.approx(1)
    leaders = result.leaders.query("property == 'property_1' and end == 'high'")
    assert leaders["feature"].max() < "f0010"


def test_order_threads_and_depth_change_nothing(vectors, classifier):
    counts, ids = cohort(0) * 2 ** (np.arange(80) % 5)[:, None], [f"s{n:04}" for n in range(80)]
    other = scored(vectors, counts[::-1], ids=ids[::-1], positive_class="ill", n_jobs=2)
    plain = run("score_associations", classifier=classifier, positive_class="ill")
    pd.testing.assert_frame_equal(plain.view(pd.DataFrame), other.view(pd.DataFrame))


def test_the_features_behind_a_property_are_named_with_their_own_direction(north):
    drivers = north.view(AssociationScores).drivers.set_index("property")
    for name in ("property_1", "property_2"):
        assert drivers.loc[name, "feature"].head(4).max() < "f0010"
        assert set(drivers.loc[name, "higher_in"].head(4)) == {"ill"}


def test_a_feature_that_only_follows_a_confounder_is_not_named(classifier):
    counts, rng = cohort(0), np.random.default_rng(0)
    is_north = rng.random(80) < np.resize([0.8, 0.2], 80)
    counts[:, 20] = is_north * rng.integers(10, 300, 80)
    site = qiime2.Metadata(build.column(np.where(is_north, "n", "s"), name="site").to_dataframe())
    for confounders, is_named in ((None, True), (site, False)):
        scores = scored_table(classifier, counts, confounders=confounders, resamples=2)
        assert ("f0020" in set(scores.view(AssociationScores).drivers["feature"])) == is_named


def test_the_training_table_gives_the_classifiers_own_scores(classifier):
    kept = run("score_associations", classifier=classifier).view(AssociationScores)
    again = scored_table(classifier, cohort(0)).view(AssociationScores)
    pd.testing.assert_frame_equal(kept.properties, again.properties)
    assert list(kept.sample_digests) == list(again.sample_digests)
    with pytest.raises(ValueError, match="only those at the default settings.*`table`"):
        run("score_associations", classifier=classifier, resamples=4)
    with pytest.raises(ValueError, match="Give both `table` and `metadata`, or neither"):
        run("score_associations", classifier=classifier, subjects=build.column(np.arange(80)))


def test_a_classifier_of_the_first_release_is_scored_at_any_settings_without_its_table(tmp_path):
    with zipfile.ZipFile(FOLDER / "PropertyClassifierDirFmt-1.zip") as archive:
        archive.extractall(tmp_path)
    old = qiime2.Artifact.import_data("PropertyClassifier", tmp_path)
    found = run("score_associations", classifier=old, resamples=4).view(pd.DataFrame)
    assert found.loc[0, ["higher_in", "significant"]].tolist() == ["case", True]


def test_stored_scores_hold_nothing_by_sample_or_shuffle_but_serve_like_shuffles(vectors):
    known = embedding(vectors).view(Embedding)
    abundances, study = sparse.csr_matrix(np.arcsinh(cohort(0))), design(np.arange(80) % 2 == 0)
    kept = default_scores(abundances, study, known, "ill")
    arrays = [v.shape for v in vars(kept["ill"]).values() if isinstance(v, np.ndarray)]
    assert arrays == [(9, 9), (1000,)]
    rest = Record(), np.array([])
    stored = stored_associations(kept, known, "well", *rest)
    fresh = cohort_associations(
        EmbeddedSamples.of(abundances, study, known), known, "well", PropertyScoreSettings(), *rest
    )
    for column in ("auroc", "higher_in", "significant"):
        pd.testing.assert_series_equal(stored.properties[column], fresh.properties[column])
    assert np.corrcoef(stored.properties["score"], fresh.properties["score"])[0, 1] > 0.99
    tails = [np.quantile(abs(found.null_z).max(axis=1), 0.95) for found in (stored, fresh)]
    assert tails[0] == pytest.approx(tails[1], abs=0.2)


def test_thinned_reads_are_no_finding(classifier, vectors):
    rng, found = np.random.default_rng(5), 0
    for _ in range(100):
        counts = rng.poisson(rng.gamma(0.5, 12, (80, N_FEATURES)))
        counts[::2] = rng.binomial(counts[::2], 0.1)
        study = build.open_study(build.table(counts), build.column(["a", "b"] * 40), depth="match")
        properties = study.normalized("asinh-relative") @ vectors
        found += rank_test(properties, study.design, 199, 0).p_values.min() <= 0.05
    # At a true rate of 5%, more would come once in 700 runs.
    assert found <= 12
    kept, matched = (
        scored_table(classifier, counts, depth=depth, resamples=2).view(AssociationScores)
        for depth in ("keep", "match")
    )
    assert kept.record.depth.confounded and not matched.record.depth.confounded
    assert kept.properties["p_value"].min() < 0.01 < matched.properties["p_value"].min()


def test_only_a_sample_that_came_without_known_reads_is_unusable(classifier):
    counts = np.c_[cohort(0), np.full(80, 500)]
    counts[::2] = np.random.default_rng(0).poisson(100 * counts[::2])
    counts[0, :N_FEATURES] = np.eye(N_FEATURES)[0]
    scores = scored_table(classifier, counts, resamples=2).view(AssociationScores)
    assert scores.record.n_samples == 80 and scores.record.depth.kept < 0.1
    counts[2, :N_FEATURES] = 0
    scores = scored_table(classifier, counts, resamples=2, missing_samples="ignore")
    assert scores.view(AssociationScores).record.left_out[0].ids == ("s0002",)


def test_a_site_is_no_finding_and_the_page_gives_the_result_without_it(classifier, open_page):
    labels = np.where(np.arange(80) < 16, ["well", "ill"] * 40, ["ill", "well"] * 40)
    site = build.column(["north", "south"] * 40, name="site").to_dataframe()
    scores = scored_table(classifier, cohort(0), labels, confounders=qiime2.Metadata(site))
    assert not scores.view(pd.DataFrame)["significant"].any()
    words = open_page(run("plot_associations", associations=scores)).inner_text("body")
    assert (
        "No single property can be shown to differ between well and ill, allowing for site" in words
    )
    assert re.search("0 properties with the confounders allowed for, and [1-9] without", words)


def test_three_cages_a_side_cannot_tell(classifier, tmp_path):
    scores = scored_table(classifier, cohort(0), subjects=build.column(np.arange(80) % 6))
    assert scores.view(pd.DataFrame)["p_value"].min() >= 0.1
    run("plot_associations", associations=scores).export_data(tmp_path)
    assert "This design cannot tell" in (tmp_path / "index.html").read_text()


def test_a_heavy_case_weight_flattens_the_scores_of_a_cohort_of_cases():
    rng = np.random.default_rng(6)
    is_case = np.arange(300) >= 30
    data = rng.normal(size=(300, 9)) + np.outer(is_case, np.eye(9)[0]), design(is_case)
    balanced, heavy = (score_directions(*data, 4, 0.5, w, 0).scores[0] for w in (None, 20))
    assert balanced > heavy > 0


def test_several_classes_need_a_positive_one(vectors):
    with pytest.raises(ValueError, match="Set `positive_class` to one of 'a', 'b', 'c'"):
        scored(vectors, cohort(0), ("a", "b", "a", "c"))
    result = scored(vectors, cohort(0), ("a", "b", "a", "c"), positive_class="a")
    assert result.view(pd.DataFrame)["higher_in"].tolist()[:2] == ["a", "not a"]


def test_cohorts_agree_whichever_class_each_calls_positive(vectors, north, south):
    presence = np.random.default_rng(7).random((N_FEATURES, 12)) < 0.5
    presence[:, 0], presence[:, 1] = np.arange(N_FEATURES) < 10, np.arange(N_FEATURES) >= 10
    inputs = {"embedding": embedding(vectors), "pathways": profile(presence), "permutations": 499}
    correlations = run("correlate_pathways", **inputs)
    result = run("combine_associations", associations=[north, south], correlations=correlations)
    found = result.view(CohortAgreement)
    agreed = found.properties[found.properties["significant"]]
    assert agreed["higher_in"].to_dict() == {"property_1": "ill", "property_2": "well"}
    assert agreed["score"].iloc[0] == found.cohort_scores.iloc[0].min()
    assert set(found.drivers.query("property == 'property_1'")["higher_in"].head(3)) == {"ill"}
    tied = found.pathways[["pathway", "tied_to", "n_properties", "n_opposed"]]
    assert tied.values.tolist() == [["M0", "ill", 2, 0], ["M1", "well", 2, 0]]


def test_a_side_goes_by_every_cohorts_name_for_it(vectors, north):
    colitis = scored(vectors, cohort(1), ("UC", "well"), positive_class="well")
    found = run("combine_associations", associations=[north, colitis]).view(pd.DataFrame)
    assert found["higher_in"].tolist()[:2] == ["ill or UC", "well"]
    between = scored(vectors, cohort(2), ("ill", "UC"))
    with pytest.raises(ValueError, match="put 'UC' on both sides"):
        run("combine_associations", associations=[north, colitis, between])


def test_what_cannot_be_combined_is_refused(vectors, north, south):
    for associations, options, message in (
        ([north], {}, "at least two cohorts"),
        ([north, south, north], {}, "80 samples in common"),
        ([north, south], {"names": ["one"]}, "a different name for each of 2 cohorts"),
        ([north, scored(vectors + 1e-6, cohort(1))], {}, "different embeddings"),
        ([north, scored(vectors, cohort(1), ("CD", "HC"))], {}, "cannot be matched"),
    ):
        with pytest.raises(ValueError, match=message):
            run("combine_associations", associations=associations, **options)
