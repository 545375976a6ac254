import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy import sparse

from tests.support import build
from tests.support.build import open_samples, open_study

COUNTS = np.array([[1, 0, 5, 0], [2, 0, 1, 3], [0, 0, 4, 4], [7, 0, 1, 1]])
IDS = ["d", "b", "a", "c"]


def table(values=COUNTS, ids=IDS):
    return build.table(values, ids, ["z", "zero", "y", "x"])


def groups(values=("p", "q", "p", "q"), ids=IDS):
    return build.column(values, ids)


def test_joins_by_id_and_sorts_both_axes():
    study = open_study(table(), groups(["q", "p", "p", "q", "r"], ["c", "a", "d", "b", "extra"]))
    assert list(study.sample_ids) == ["a", "b", "c", "d"]
    assert list(study.feature_ids) == ["x", "y", "z"]
    assert list(study.classes.values) == ["p", "q", "q", "p"]
    assert sparse.issparse(study.counts)
    assert study.counts.toarray().tolist() == [[4, 4, 0], [3, 1, 2], [1, 1, 7], [0, 5, 1]]
    assert study.record.class_sizes == {"p": 2, "q": 2}
    assert [group.ids for group in study.record.left_out] == [("zero",)]


def test_tells_features_that_are_zero_from_those_that_are_not_listed():
    study = open_study(table())
    assert study.lacking(["zero", "x", "new"]) == ["new"]
    assert study.counts_of(["z", "new", "x"]).toarray()[1].tolist() == [2, 0, 3]


def test_many_missing_samples_give_a_count_five_ids_and_the_fix():
    ids = [f"s{number:02}" for number in range(20)]
    with pytest.raises(ValueError, match="16 samples not found in the metadata") as error:
        open_samples(ids, groups(ids=ids[:4]), missing_samples="error")
    assert "'s08' and 11 more" in str(error.value)
    assert "--p-missing-samples ignore" in str(error.value)


def test_an_action_without_missing_samples_does_not_advise_it():
    with pytest.raises(ValueError, match="filter-samples") as error:
        open_study(table(np.vstack([COUNTS, [0, 0, 0, 0]]), [*IDS, "blank"]))
    assert "'blank'" in str(error.value)
    assert "missing" not in str(error.value)


def test_ignore_records_each_reason():
    values = np.vstack([COUNTS, [0, 0, 0, 0], [1, 0, 1, 1], [1, 9, 1, 1]])
    column = groups(["p", "q", "p", "q", "p", None], [*IDS, "empty", "blank"])
    study = open_study(
        table(values, [*IDS, "empty", "blank", "unknown"]), column, missing_samples="ignore"
    )
    assert {group.reason: group.ids for group in study.record.left_out} == {
        "not found in the metadata": ("unknown",),
        "with a blank 'group'": ("blank",),
        "with no reads": ("empty",),
        "zero throughout the table": ("zero",),
    }


def test_no_overlap_is_an_error_that_shows_both_sides():
    with pytest.raises(ValueError, match=r"'a', 'b'.*'id-d', 'id-b'"):
        open_study(table(), groups(ids=[f"id-{name}" for name in IDS]), missing_samples="ignore")


def test_whole_numbers_serve_as_classes_and_other_numbers_name_the_fix():
    assert open_study(table(), groups([1, 2, 1, 2])).classes.names == ("1", "2")
    for numbers in ([10317.1, 2, 10317.1, 2], [2.0**60, 2, 2.0**60, 2]):
        with pytest.raises(ValueError, match="#q2:types"):
            open_study(table(), groups(), groups(numbers))


def test_labels_and_ids_stay_as_typed():
    ids = build.AWKWARD_TEXT[:4]
    study = open_study(table(ids=ids), groups(["01", "NA", "01", "NA"], ids))
    assert list(study.sample_ids) == sorted(ids)
    assert study.classes.names == ("01", "NA")


@pytest.mark.parametrize(
    ("labels", "caution"),
    [(["unknown", "a"] * 2, "placeholder"), ([0, 1, 99, 99], "'99'")],
)
def test_suspect_labels_are_pointed_out(labels, caution):
    (message,) = open_study(table(), groups(labels), smallest_class=1).record.cautions
    assert caution in message


@pytest.mark.parametrize(
    ("labels", "message"), [("pppp", "At least two classes"), ("pppq", "only 1 sample: 'q'")]
)
def test_too_few_classes_or_members(labels, message):
    with pytest.raises(ValueError, match=message):
        open_study(table(), groups(labels))


@pytest.mark.parametrize(("value", "kind"), [(np.nan, "NaN"), (np.inf, "NaN"), (-1, "negative")])
def test_bad_values_name_their_sample(value, kind):
    values = COUNTS.astype(float)
    values[1, 2] = value
    with pytest.raises(ValueError, match=f"1 {kind}.*'b'"):
        open_study(table(values))


def test_negative_values_pass_where_no_abundance_is_assumed():
    assert open_study(table(-COUNTS), normalization="none").counts.min() == -7


def test_a_constant_table_can_be_scored_but_not_learned_from():
    constant = table(np.ones((4, 4)))
    assert open_study(constant, training=False).counts.shape == (4, 4)
    with pytest.raises(ValueError, match="No feature varies"):
        open_study(constant)


def test_other_table_and_variables_follow_the_samples():
    other = build.table([[30], [10], [20]], ["c", "a", "b"], ["mineral"])
    frame = pd.DataFrame({"age": [3, 2, 1, 4]}, index=pd.Index(list("cbad"), name="id"))
    study = open_study(
        table(), other_table=other, variables=qiime2.Metadata(frame), missing_samples="ignore"
    )
    assert list(study.sample_ids) == ["a", "b", "c"]
    assert study.other.counts.toarray().ravel().tolist() == [10, 20, 30]
    assert study.variables["age"].tolist() == [1, 2, 3]


def test_thinning_one_class_is_noticed():
    rng = np.random.default_rng(0)
    counts, labels = rng.poisson(rng.uniform(20, 60, (40, 1)), (40, 10)), list("ab" * 20)
    assert not open_study(build.table(counts), build.column(labels)).record.depth.confounded
    counts[::2] = rng.binomial(counts[::2], 1 / 3)
    depth = open_study(build.table(counts), build.column(labels)).record.depth
    assert depth.confounded and depth.auroc > 0.9 and depth.p_value == 0.001


@pytest.mark.parametrize("totals", [[100] * 4, [1, 0.9, 0.99, 0.8]])
def test_proportions_give_their_depths_back_unless_rounded(totals):
    proportions = COUNTS / COUNTS.sum(axis=1, keepdims=True) * np.c_[totals]
    assert open_study(table(proportions), groups()).record.depth.medians == {"p": 4, "q": 7.5}
    depth = open_study(table(proportions.round(5)), groups()).record.depth
    assert not depth.medians and not depth.confounded
