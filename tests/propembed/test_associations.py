import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from q2_propembed.algorithms.associations import (
    Cohort,
    agreement,
    count_directions,
    score_directions,
)
from q2_propembed.algorithms.shallow_forest import grow_tree
from q2_propembed.artifacts.associations import Agreement, Associations
from tests.propembed.interpreting import embedding, profile, run
from tests.support import build

N_FEATURES = 40


@pytest.mark.parametrize(
    ("splits", "labels", "expected"),
    [
        # Both children split and decide: higher values of 1 lead to a case, and of 2 to a control.
        ([0, 1, 2], [1, 1, 1, -1, 1, 1, -1], [0, 2, -2]),
        # The low child is a leaf of controls; the high child's leaves are both cases.
        ([0, -1, 2], [1, -1, 1, 1, 1, 1, 1], [2, 0, 0]),
        ([1, -1, -1], [1, 1, -1, 1, 1, 1, 1], [0, -2, 0]),  # A single split.
        ([1, -1, -1], [1, 1, 1, 1, 1, 1, 1], [0, 0, 0]),  # Cases on both sides.
        ([-1, -1, -1], [1, 1, 1, 1, 1, 1, 1], [0, 0, 0]),  # No split.
    ],
)
def test_the_papers_count(splits, labels, expected):
    assert count_directions(np.array([splits]), np.array([labels]), 3).tolist() == expected


@pytest.mark.parametrize("seed", range(10))
def test_trees_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    samples = rng.normal(size=(200, 6)).round(1)
    is_case = (samples[:, 0] + rng.normal(0, 2, 200) > 0).astype(np.int8)
    weights = rng.poisson(1, 200) * rng.uniform(0.5, 2, 200)
    values = np.ascontiguousarray(samples.T)
    splits, labels, gains = np.zeros(3, np.int64), np.zeros(7, np.int64), np.zeros(3)
    candidates = np.tile(np.arange(6), (3, 1))
    grow_tree(values, values.argsort(), 200, is_case, weights, candidates, splits, labels, gains)

    model = DecisionTreeClassifier(max_depth=2, random_state=0).fit(samples, is_case, weights)
    tree, nodes = model.tree_, [0]
    for place in range(3):
        nodes += [tree.children_left[nodes[place]], tree.children_right[nodes[place]]]
    assert splits.tolist() == tree.feature[nodes[:3]].clip(-1).tolist()
    grown = np.array(nodes) >= 0
    assert np.array_equal(labels[grown], (2 * tree.value[nodes, 0].argmax(axis=1) - 1)[grown])
    importance = np.bincount(splits.clip(0), gains, 6) / gains.sum()
    assert importance == pytest.approx(model.feature_importances_)


def p_values(cohort, seed):
    return score_directions(cohort, 2, 0.8, None, 19, seed).p_values


def test_labels_drawn_per_subject_are_rejected_at_the_nominal_rate():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(16), 4)
    properties = rng.normal(size=(16, 6))[subjects] + rng.normal(0, 0.2, (64, 6))
    labels = [rng.permutation(np.arange(16) < 8)[subjects] for _ in range(80)]
    honest = [p_values(Cohort(properties, y, subjects), s).min() for s, y in enumerate(labels)]
    naive = [p_values(Cohort(properties, y), s).min() for s, y in enumerate(labels[:20])]
    assert np.mean(np.array(honest) <= 0.05) <= 0.1
    assert 0.35 < np.mean(honest) < 0.7
    assert np.mean(np.array(naive) <= 0.05) > 0.25


def test_a_property_that_marks_the_study_is_no_finding():
    rng = np.random.default_rng(1)
    studies = np.repeat([0, 1], 100)
    is_case = rng.random(200) < np.where(studies, 0.85, 0.15)
    properties = rng.normal(size=(200, 6)) + np.outer(studies, [4, 0, 0, 0, 0, 0])
    assert p_values(Cohort(properties, is_case), 0)[0] == 0.05
    assert p_values(Cohort(properties, is_case, studies=studies), 0)[0] > 0.05


def test_a_cohort_with_a_signal_does_not_carry_one_without():
    rng = np.random.default_rng(2)
    rejected = []
    for _ in range(400):
        scores, nulls = rng.normal(0, 5, (2, 20)), rng.normal(0, 5, (2, 39, 20))
        scores[0, :10] = 60
        rejected.append(agreement(scores, nulls)[1].min() <= 0.05)
    assert np.mean(rejected) < 0.07


@pytest.fixture(scope="module")
def vectors():
    """Features 0 to 9 are high in the first property, and low in the second."""
    values = np.random.default_rng(3).normal(0, 0.3, (N_FEATURES, 9))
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
    classifier = run("fit_classifier", metadata=classes, **inputs)
    return run("score_associations", classifier=classifier, permutations=39, resamples=8, **options)


@pytest.fixture(scope="module")
def north(vectors):
    return scored(vectors, cohort(0), positive_class="ill")


@pytest.fixture(scope="module")
def south(vectors):
    return scored(vectors, cohort(1), positive_class="well")


def test_planted_directions_are_found(north):
    result = north.view(Associations)
    found = result.properties[result.properties["p_value"] <= 0.05]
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
    balanced, heavy = (score_directions(data, 8, 0.5, w, 1, 0).scores[0] for w in (None, 20))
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
    agreed = found.properties[found.properties["agrees"]]
    assert agreed["higher_in"].to_dict() == {"property_1": "ill", "property_2": "well"}
    assert agreed["score"].iloc[0] == found.cohort_scores.iloc[0].min()
    tied = found.pathways[["pathway", "tied_to", "n_properties", "n_opposed"]]
    assert tied.values.tolist() == [["M0", "ill", 2, 0], ["M1", "well", 2, 0]]


def test_what_cannot_be_combined_is_refused(vectors, north, south):
    for associations, options, message in (
        ([north], {}, "at least two cohorts"),
        ([north, south, north], {}, "80 samples in common"),
        ([north, south], {"names": ["one"]}, "a different name for each of the 2 cohorts"),
        ([north, scored(vectors + 1e-6, cohort(1))], {}, "different embeddings"),
        ([north, scored(vectors, cohort(1), ("CD", "HC"))], {}, "cannot be matched"),
    ):
        with pytest.raises(ValueError, match=message):
            run("combine_associations", associations=associations, **options)
