import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from q2_propembed.algorithms.association_tests import agreement_test, rank_test
from q2_propembed.algorithms.associations import Cohort, count_directions, score_directions
from q2_propembed.algorithms.forest import LEAF, Forest
from q2_propembed.analyses.agreement import Agreement
from q2_propembed.analyses.associations import Associations
from tests.propembed.interpreting import embedding, profile, run
from tests.support import build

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


def test_auroc_weighs_every_subject_the_same():
    rng = np.random.default_rng(0)
    subjects, properties = rng.integers(20, size=90), rng.integers(8, size=(90, 2))
    found = rank_test(Cohort(properties, subjects < 8, subjects), 9, 0).auroc
    weights = 1 / np.bincount(subjects)[subjects]
    expected = [roc_auc_score(subjects < 8, v, sample_weight=weights) for v in properties.T]
    assert found == pytest.approx(expected)


def rejects(cohort, seed=0):
    return rank_test(cohort, 39, seed).p_values.min() <= 0.05


def test_labels_drawn_per_subject_are_rejected_at_the_nominal_rate():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(16), 4)
    properties = rng.normal(size=(16, 6))[subjects] + rng.normal(0, 0.2, (64, 6))
    labels = list(enumerate(rng.permutation(np.arange(16) < 8)[subjects] for _ in range(300)))
    assert 0.02 < np.mean([rejects(Cohort(properties, y, subjects), s) for s, y in labels]) < 0.08
    assert np.mean([rejects(Cohort(properties, y), s) for s, y in labels[:30]]) > 0.5


def test_a_change_within_subjects_is_found():
    subjects, is_case = np.repeat(np.arange(12), 2), np.arange(24) % 2 == 1
    properties = (subjects + 0.5 * is_case)[:, None]
    assert rejects(Cohort(properties, is_case, subjects))
    assert not rejects(Cohort(properties, is_case))


def test_a_property_that_marks_the_study_is_no_finding():
    rng = np.random.default_rng(1)
    studies = np.repeat([0, 1], 100)
    is_case = rng.random(200) < np.where(studies, 0.85, 0.15)
    properties = rng.normal(size=(200, 6)) + np.outer(studies, [4, 0, 0, 0, 0, 0])
    assert rejects(Cohort(properties, is_case))
    assert not rejects(Cohort(properties, is_case, studies=studies))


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
    return rng.poisson(means)


def scored(vectors, counts, labels=("ill", "well"), ids=None, **options):
    classes = build.column(np.resize(labels, len(counts)))
    inputs = {"table": build.table_artifact(counts, ids), "embedding": embedding(vectors)}
    classifier = run("fit_classifier", metadata=classes, model="logistic", **inputs)
    return run("score_associations", classifier=classifier, resamples=3, **options)


@pytest.fixture(scope="module")
def north(vectors):
    return scored(vectors, cohort(0), positive_class="ill")


@pytest.fixture(scope="module")
def south(vectors):
    return scored(vectors, cohort(1), positive_class="well")


def test_planted_directions_are_found(north):
    result = north.view(Associations)
    found = result.properties[result.properties["significant"]]
    assert found["higher_in"].to_dict() == {"property_1": "ill", "property_2": "well"}
    assert (found["stability"] == 1).all()
    assert result.properties["importance"].sum() == pytest.approx(1)
    leaders = result.leaders.query("property == 'property_1' and end == 'high'")
    assert leaders["feature"].max() < "f0010"


def test_order_threads_and_depth_change_nothing(vectors, north):
    counts, ids = cohort(0) * 2 ** (np.arange(80) % 5)[:, None], [f"s{n:04}" for n in range(80)]
    other = scored(vectors, counts[::-1], ids=ids[::-1], positive_class="ill", n_jobs=2)
    pd.testing.assert_frame_equal(north.view(pd.DataFrame), other.view(pd.DataFrame))


def test_thinned_reads_do_not_pass_unnoticed(vectors):
    rng = np.random.default_rng(5)
    counts = rng.poisson(rng.gamma(0.5, 6, (80, N_FEATURES)))
    counts[::2] = rng.binomial(counts[::2], 1 / 3)
    assert scored(vectors, counts).view(Associations).record.depth.confounded


def test_a_heavy_case_weight_flattens_the_scores_of_a_cohort_of_cases():
    rng = np.random.default_rng(6)
    is_case = np.arange(300) >= 30
    data = Cohort(rng.normal(size=(300, 9)) + np.outer(is_case, np.eye(9)[0]), is_case)
    balanced, heavy = (score_directions(data, 4, 0.5, w, 0).scores[0] for w in (None, 20))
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
    found = result.view(Agreement)
    agreed = found.properties[found.properties["significant"]]
    assert agreed["higher_in"].to_dict() == {"property_1": "ill", "property_2": "well"}
    assert agreed["score"].iloc[0] == found.cohort_scores.iloc[0].min()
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
