import pandas as pd
import pytest

from q2_patterns.study.taxonomy import feature_names, rank_table

HASH = "0032e55ec5ca8f9574419564be366d85"


@pytest.mark.parametrize(
    ("feature", "name"),
    [
        (
            "k__Bacteria; p__Firmicutes; c__; o__; f__Lachnospiraceae; g__",
            "Lachnospiraceae (family)",
        ),
        ("k__Bacteria;p__Firmicutes;Other;Other", "Firmicutes (phylum)"),
        ("d__Bacteria; g__Blautia; s__obeum", "Blautia obeum"),
        ("k__Bacteria|g__Blautia|s__Blautia_obeum", "Blautia obeum"),
        ("D_0__Bacteria;D_5__Blautia;D_6__uncultured bacterium", "Blautia"),
        ("Bacteria;Firmicutes;Clostridia", "Clostridia (class)"),
        ("k__Bacteria; g__[Prevotella]", "[Prevotella]"),
        ("Citrate cycle (TCA cycle)", "Citrate cycle (TCA cycle)"),
        (HASH, "0032e55e"),
        ("0012", "0012"),
    ],
)
def test_names(feature, name):
    assert feature_names([feature], None).tolist() == [name]


def test_features_of_one_taxon_stay_distinct_and_keep_their_name_alone():
    taxonomy = pd.Series({HASH: "g__Blautia", "b": "g__Blautia", "c": "g__Dorea"})
    names = feature_names([HASH, "b", "c", "unlisted"], taxonomy)
    assert names.tolist() == ["Blautia [0032e55e]", "Blautia [b]", "Dorea", "unlisted"]
    assert feature_names(["b"], taxonomy)["b"] == names["b"]


def test_long_ids_that_start_alike_stay_distinct():
    ids = [
        "ACGT" * 30 + "A",
        "ACGT" * 30 + "C",
        "x" * 80 + "1",
        "x" * 80 + "2",
        HASH,
        HASH[:-1] + "0",
    ]
    assert feature_names(ids, None).is_unique


def test_ranks_that_name_nothing_are_left_out():
    table = rank_table(["a", "b"], pd.Series({"a": "k__B; p__F; c__; g__G"}))
    assert table.fillna("").to_dict("list") == {"phylum": ["F", ""], "genus": ["G", ""]}
