"""The ordinary inputs of ../shared/cases, each with the right result that its README gives."""

import pandas as pd
import pytest
import qiime2
from qiime2.plugin import ValidationError

from q2_patterns.study.taxonomy import feature_names
from tests.support.data import SHARED

CASES = SHARED / "cases"
EMBEDDING = ("FeatureData[PropertyEmbedding]", "PropertyEmbeddingTextFormat")
PROFILE = ("FeatureData[PathwayProfile]", None)

pytestmark = pytest.mark.usefixtures("shared")


def frame(path):
    return pd.read_csv(CASES / path, sep="\t", index_col=0)


def imported(name, semantic_type, view=None):
    path = str(CASES / "imports" / name)
    return qiime2.Artifact.import_data(semantic_type, path, view).view(pd.DataFrame)


def names(case):
    taxonomy = frame(f"{case}/taxonomy.tsv")["Taxon"]
    return feature_names(taxonomy.index, taxonomy).str.replace(r" \[ASV\d+\]", "", regex=True)


def test_silvas_hosts_are_no_species():
    assert names("silva-species")[:6].tolist() == [
        "Bacteroides",
        "Akkermansia",
        "Escherichia-Shigella",
        "Blautia",
        "Faecalibacterium",
        "Chloroplast",
    ]


def test_incertae_sedis_gives_the_deepest_real_rank():
    taxa = ["Ruminococcaceae", "Clostridia UCG-014", "Pleosporales", "Fungi"]
    assert names("incertae-sedis")[:4].tolist() == [f"unclassified {taxon}" for taxon in taxa]


def test_lipids_keep_their_names():
    lipids = frame("lipid-names/table.tsv").index
    assert feature_names(lipids, None).tolist() == lipids.tolist()


def test_a_column_of_negatives_is_heeded():
    records = imported("int-negcol.tsv", "MicrobeMetaboliteInteractions")
    assert records.set_index("metabolite")["negative"].to_dict() == {
        "Acetate": False,
        "Butyrate": True,
    }


@pytest.mark.parametrize(
    ("name", "sizes"), [("gmt-quote.gmt", [2, 2, 2, 2]), ("gmt-listcell.tsv", [3, 2])]
)
def test_every_pathway_has_its_metabolites(name, sizes):
    assert imported(name, "MetabolitePathwaySets").groupby("pathway").size().tolist() == sizes


@pytest.mark.parametrize(
    ("name", "kind", "ids", "columns"),
    [
        ("embed-numhdr.tsv", EMBEDDING, "seq0 seq1 seq2 seq3", "property_1 property_2 property_3"),
        ("embed-q2meta.tsv", EMBEDDING, "seq0 seq1 seq2 seq3", "p1 p2 p3"),
        ("profile-kegg-num.tsv", PROFILE, "asv1 asv2", "00010 00020"),
    ],
)
def test_headers_are_found(name, kind, ids, columns):
    table = imported(name, *kind)
    assert (list(table.index), list(table.columns)) == (ids.split(), columns.split())


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("embed-pandas-index-otu.csv", EMBEDDING, "only numbers the rows"),
        ("profile-pandas-index.csv", PROFILE, "only numbers the rows"),
        ("embed-lfs-pointer.txt", EMBEDDING, "git lfs pull"),
    ],
)
def test_misleading_files_are_refused(name, kind, message):
    with pytest.raises(ValidationError, match=message):
        imported(name, *kind)
