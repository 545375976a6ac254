import pandas as pd
import pytest

from q2_patterns.data.lineage import plain_genera
from q2_patterns.data.taxonomy import (
    feature_names,
    named_ranks,
    rank_table,
    taxon_members,
)

HASH = "0032e55ec5ca8f9574419564be366d85"
GUT = "Bacteria;Firmicutes;Clostridia;Clostridiales;Lachnospiraceae"
SILVA = "d__Bacteria; p__Firmicutes; f__Lachnospiraceae"
PR2 = "Eukaryota;TSAR;Alveolata;Dinoflagellata;Dinophyceae"
NAMES = {
    # Greengenes, and QIIME's collapsed tables.
    "k__Bacteria; p__Firmicutes; c__; f__Lachnospiraceae; g__": "unclassified Lachnospiraceae",
    "k__Bacteria;p__Firmicutes;Other;Other": "unclassified Firmicutes",
    "k__Bacteria;p__Firmicutes;__;__": "unclassified Firmicutes",
    "k__Bacteria;p__Firmicutes": "Firmicutes (phylum)",
    "Unassigned;__;__": "Unassigned",
    "k__Bacteria; g__Blautia; s__obeum": "Blautia obeum",
    "k__Bacteria; g__[Prevotella]": "[Prevotella]",
    "k__Bacteria.p__Firmicutes.g__Blautia": "Blautia",
    # GTDB and Greengenes2.
    "d__Bacteria; g__Blautia_A_141781; s__Blautia_A_141781 wexlerae": "Blautia_A_141781 wexlerae",
    "d__Bacteria;f__UBA1381;g__UBA1381;s__UBA1381 sp002305045": "UBA1381 sp002305045",
    # SILVA.
    "D_0__Bacteria;D_5__Blautia;D_6__uncultured bacterium": "Blautia",
    "D_0__Eukaryota;D_1__SAR;D_2__Alveolata;D_3__Ciliophora;D_4__": "unclassified Ciliophora",
    f"{SILVA}; g__Blautia; s__Homo_sapiens": "Blautia",
    f"{SILVA}; g__Blautia; s__human_gut": "Blautia",
    f"{SILVA}; g__Blautia; s__Blautia_sp.": "Blautia",
    f"{SILVA}; g__uncultured; s__Homo_sapiens": "unclassified Lachnospiraceae",
    f"{SILVA}; g__Lachnospiraceae": "unclassified Lachnospiraceae",
    f"{SILVA}; g__Escherichia-Shigella; s__Escherichia_coli": "Escherichia coli",
    # DADA2 in R, mothur, RDP and SINTAX.
    f"{GUT};NA;NA": "unclassified Lachnospiraceae",
    f"{GUT};Blautia;obeum/wexlerae": "Blautia obeum/wexlerae",
    f"{GUT};Lachnospiraceae NK4A136 group": "Lachnospiraceae NK4A136 group",
    f"{GUT};Lachnospiraceae_ge;": "unclassified Lachnospiraceae",
    'Bacteria(100);"Firmicutes"(99);Firmicutes_unclassified(99);': "unclassified Firmicutes",
    f"Root;{GUT};unclassified_Lachnospiraceae": "unclassified Lachnospiraceae",
    "Bacteria;Actinobacteria;Actinobacteria;Actinobacteridae;Actinomycetales;Micrococcineae;"
    "Micrococcaceae;Rothia": "Rothia",
    "d:Bacteria(1.00),p:Firmicutes(0.98),g:Blautia(0.91)": "Blautia",
    # NCBI.
    "cellular organisms;Bacteria;Terrabacteria group;Bacillota;Clostridia;Eubacteriales;"
    "Lachnospiraceae;Blautia;Blautia obeum": "Blautia obeum",
    f"{GUT};Mediterraneibacter;[Ruminococcus] torques": "[Ruminococcus] torques",
    "Eukaryota;Metazoa;Chordata;Mammalia;Primates;Hominidae;Homininae;Homo": "Homo",
    # UNITE and PR2.
    "k__Fungi;g__Fusarium;s__Fusarium_sp;sh__SH0943211.09FU": "Fusarium",
    "k__Fungi;g__Fusarium;s__Fusarium_solani;sh__SH0943211.09FU": "Fusarium solani",
    "k__Fungi;p__Fungi_phy_Incertae_sedis": "unclassified Fungi",
    f"{PR2};Gonyaulacales;Goniodomataceae;Alexandrium;Alexandrium_minutum": "Alexandrium minutum",
    f"{PR2};Dinophyceae_X;Dinophyceae_XX;Dinophyceae_XXX_sp.": "unclassified Dinophyceae",
    # MetaPhlAn and HUMAnN.
    "k__Bacteria|g__Blautia|s__Ruminococcus_torques": "Ruminococcus torques",
    "k__Bacteria|g__Blautia|s__Blautia_obeum|t__SGB4811": "Blautia obeum SGB4811",
    "k__Bacteria|g__GGB9758|s__GGB9758_SGB15368|t__SGB15368": "GGB9758 SGB15368",
    "k__Bacteria|g__Alistipes|s__Alistipes_unclassified": "Alistipes",
    "s__Alistipes_unclassified": "unclassified Alistipes",
    "K00001|g__Blautia.s__Blautia_obeum": "K00001 (Blautia obeum)",
    HASH: "0032e55e",
}
NO_LINEAGES = [
    "Citrate cycle (TCA cycle)",
    "0012",
    "Cer 18:1;O2/16:0",
    "PC 34:1|PC 16:0_18:1",
    "Leucine;Isoleucine",
    "Metabolism;Carbohydrate metabolism",
    "Escherichia coli [ref_mOTU_v3_00095]",
]


@pytest.mark.parametrize(
    ("feature", "name"), [*NAMES.items(), *zip(NO_LINEAGES, NO_LINEAGES, strict=True)]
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


@pytest.mark.parametrize(
    "feature", [feature for feature in NAMES if "Blautia obeum" in NAMES[feature]][:-1]
)
def test_the_genus_is_found_at_any_depth(feature):
    assert named_ranks(feature)["genus"] == "Blautia"


def test_a_lineage_that_stops_above_the_others_is_not_the_whole_taxon():
    taxonomy = pd.Series({"a": "k__Bacteria; p__Firmicutes", "b": "k__Bacteria; g__Dorea"})
    assert feature_names(["a"], taxonomy)["a"] == "unclassified Firmicutes"


def test_taxon_sums_keep_their_names():
    taxonomy = pd.Series({"a": f"{SILVA}; g__Dorea", "b": f"{SILVA}; g__uncultured"})
    taxa, members = taxon_members(["a", "b", "c"], taxonomy)
    sums = dict(zip(feature_names(taxa, taxonomy), [1, 10, 100] @ members, strict=True))
    assert sums == {"Dorea (genus)": 1, "Firmicutes (phylum)": 11, "Lachnospiraceae (family)": 11}
    assert taxon_members(["a"], None)[1].shape == (1, 0)


@pytest.mark.parametrize(
    ("variant", "genera"),
    [
        ("Bacteroides_H", ("Bacteroides",)),
        ("Neisseria_563205", ("Neisseria",)),
        ("Blautia_A_141781", ("Blautia",)),
        ("Prevotella 9", ("Prevotella",)),
        ("Clostridium_sensu_stricto_1", ("Clostridium",)),
        ("Escherichia-Shigella", ("Escherichia", "Shigella")),
        ("Candidatus_Arthromitus", ("Arthromitus",)),
        ("[Prevotella]", ("[Prevotella]",)),
        ("CAG-83", ("CAG-83",)),
    ],
)
def test_variants_of_a_genus(variant, genera):
    assert plain_genera(variant) == genera
