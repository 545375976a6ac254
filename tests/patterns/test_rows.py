import numpy as np
import pytest
from scipy import sparse

from q2_patterns.data.rows import columns_of_no_sample, features_only

PHYLUM, GENUS, OTHER_GENUS = "d__B|p__F", "d__B|p__F|g__Dorea", "d__B|p__F|g__Blautia"


def features(rows):
    values = sparse.csr_matrix(np.array(list(rows.values()), dtype=float).T)
    return features_only(np.array(list(rows), dtype=object), values)


def kept(rows):
    found = features(rows)
    return dict(zip(found.ids, found.values.toarray().T.tolist(), strict=True))


@pytest.mark.parametrize(
    "name",
    [
        "UNMAPPED",
        "READS_UNMAPPED",
        "UNINTEGRATED|g__Dorea",
        "UNCLASSIFIED",
        "__no_feature",
        "Total",
    ],
)
def test_a_bookkeeping_row_is_left_out_and_recorded(name):
    found = features({"a": [1, 2], name: [4, 6], "b": [3, 4]})
    assert list(found.ids) == ["a", "b"]
    assert [group.ids for group in found.left_out] == [(name,)]


def test_names_that_are_bookkeeping_only_in_one_tool():
    assert list(kept({"label": [0.03], "numOtus": [1], "Otu1": [5]})) == ["Otu1"]
    assert list(kept({"Dorea [ref_mOTU_v2_1]": [5], "-1": [3]})) == ["Dorea [ref_mOTU_v2_1]"]


@pytest.mark.parametrize(
    "rows",
    [
        {"labelled": [1, 2], "-1": [3, 4], "Total": [2, 1], "Unassigned;__": [1, 1]},
        {"d__B": [1, 0], PHYLUM: [2, 3], GENUS: [30, 10], OTHER_GENUS: [5, 40]},
        {"PC 34:1": [9, 9], "PC 34:1|PC 16:0_18:1": [1, 2], "PE 36:2": [1, 1], "FA 18:1": [2, 2]},
        {"Bacteria": [5, 1], "Dorea": [4, 9], "Blautia": [4, 9], "Rothia": [4, 9]},
    ],
)
def test_real_features_stay(rows):
    assert kept(rows) == rows


def test_all_ranks_give_the_finest():
    finest = {GENUS: [33.33, 10], OTHER_GENUS: [66.66, 90]}
    assert kept({"d__B": [100, 100], PHYLUM: [100, 100], **finest}) == finest


def test_reads_that_kraken_leaves_at_a_higher_rank_count_once():
    assert kept({"d__B": [100, 50], PHYLUM: [100, 50], GENUS: [30, 50], OTHER_GENUS: [20, 0]}) == {
        GENUS: [30, 50],
        OTHER_GENUS: [20, 0],
        f"{PHYLUM}|unclassified": [50, 0],
    }


def test_functions_keep_their_species_only_if_these_add_up():
    strata = {"K1|g__Dorea.s__Dorea_sp": [3, 1], "K1|unclassified": [1, 1]}
    assert kept({"K1": [4, 2], **strata}) == strata
    assert kept({"K1": [9, 1.5], **strata}) == {"K1": [9, 1.5]}
    totals = {f"K{number}": [9, 9] for number in range(9)}
    assert kept(totals | strata) == totals


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"d__B": [95], PHYLUM: [100], GENUS: [55], OTHER_GENUS: [52]}, "do not add up"),
        ({"root": [9, 5], "  Bacteria": [9, 5], "    Dorea": [9, 5]}, "Kraken report"),
        ({"UNMAPPED": [1, 2]}, "no features"),
    ],
)
def test_an_unclear_table_is_refused(rows, message):
    with pytest.raises(ValueError, match=message):
        features(rows)


@pytest.mark.parametrize(
    "row",
    [
        "mapped_unclassified", "mapped_filtered", "cannot be assigned to a (non-viral) genus",
        "unclassified (taxid 0)", "Not assigned", "Unassigned_NoFeatures", "Injection order", "TIC",
    ],
)  # fmt: skip
def test_other_programs_bookkeeping_is_set_aside(row):
    ids = np.array(["Unknown 12", "unclassified Bacteroides", row], dtype=object)
    assert list(features_only(ids, sparse.csr_matrix(np.ones((2, 3)))).ids) == list(ids[:2])


@pytest.mark.parametrize(
    ("samples", "others"),
    [
        (["a", "b"], ["row m/z", "row retention time"]),
        (["a", "b"], ["mz", "mzmin", "rt", "npeaks"]),
        (["a", "b"], ["Average Rt(min)", "Fill %", "Calc. MW"]),
        (["a", "b"], ["Start", "End", "Length"]),
        (["a_num", "b_num"], ["taxonomy_id", "a_frac", "b_frac"]),
        (["a"], ["Total"]),
        (["start", "end", "RT", "total"], []),
    ],
)
def test_columns_that_are_no_samples(samples, others):
    found = columns_of_no_sample(
        samples + others, sparse.csr_matrix(np.ones((len(samples + others), 3)))
    )
    assert found.tolist() == [False] * len(samples) + [True] * len(others)
