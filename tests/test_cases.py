"""The ordinary inputs of ../shared/cases, each with the right result that its README gives."""

import biom
import pandas as pd
import pytest
import qiime2
from qiime2.plugin import ValidationError

from q2_patterns.data.taxonomy import feature_names
from tests.support import build
from tests.support.build import open_study
from tests.support.compare import payload
from tests.support.data import SHARED
from tests.support.examples import ACTIONS

CASES = SHARED / "cases"
EMBEDDING = ("FeatureData[PropertyEmbedding]", "PropertyEmbeddingTextFormat")
PROFILE = ("FeatureData[PathwayProfile]", None)

pytestmark = pytest.mark.usefixtures("shared")


def frame(path):
    return pd.read_csv(CASES / path, sep="\t", index_col=0)


def imported(name, semantic_type, view=None):
    path = str(CASES / "imports" / name)
    return qiime2.Artifact.import_data(semantic_type, path, view).view(pd.DataFrame)


def table(path):
    values = frame(path).T
    return build.table_artifact(values, values.index, values.columns.map(str))


def metadata(path):
    return qiime2.Metadata.load(str(CASES / path))


def groups(case):
    return metadata(f"{case}/metadata.tsv").get_column("group")


def run(action, *inputs, **parameters):
    return ACTIONS[action](*inputs, **parameters)[0]


def association_rules(path, **parameters):
    return run("rulemine.association_rules", table(path), **parameters).view(pd.DataFrame)


def test_all_ranks_give_the_result_of_the_species():
    case = "metaphlan-all-ranks"
    whole, species = (
        payload(run("rulemine.ripper", table(f"{case}/{name}.tsv"), groups(case)))["rules.txt"]
        for name in ("table", "table_species")
    )
    assert whole == species
    assert (
        association_rules(f"{case}/table.tsv").shape
        == association_rules(f"{case}/table_species.tsv").shape
    )


def test_unmapped_reads_make_no_gene_differ():
    tests = run(
        "rulemine.kruskal_wallis", table("humann-unmapped/table.tsv"), groups("humann-unmapped")
    )
    q_values = tests.view(pd.DataFrame)["q_value"]
    assert (len(q_values), (q_values <= 0.05).sum()) == (20, 0)


def test_percentages_that_sum_to_less_show_no_depth():
    case = "percent-under-100"
    study = open_study(table(f"{case}/table.tsv").view(biom.Table), groups(case), depth="match")
    assert not study.record.depth.varies
    assert study.depths is None


def test_text_among_numbers_is_blank():
    found, expected = (
        association_rules(
            "text-in-numbers/table.tsv", variables=metadata(f"text-in-numbers/{name}.tsv")
        )
        for name in ("variables", "variables_blank")
    )
    assert not found.empty
    pd.testing.assert_frame_equal(found, expected)


def test_tied_levels_give_rules():
    for other in (
        {"variables": metadata("tied-levels/variables.tsv")},
        {"other_table": table("tied-levels/table_foods.tsv")},
    ):
        assert len(association_rules("tied-levels/table.tsv", between_blocks=True, **other)) == 4


def test_copies_stay_in_one_fold():
    case = "duplicate-samples"
    outputs = ACTIONS["propembed.classify_samples"](table(f"{case}/table.tsv"), groups(case))
    scores = outputs.scores.view(pd.DataFrame)
    assert scores.query("metric == 'auroc'")["value"].max() < 0.7


def test_a_model_is_not_scored_on_renamed_copies_of_its_samples():
    values, labels = frame("duplicate-samples/table.tsv").T, groups("duplicate-samples")
    first, second = (values[values.index.str.startswith(study)] for study in "AB")
    first, second = (build.table_artifact(v, v.index, v.columns) for v in (first, second))
    classifier = run("propembed.fit_classifier", first, labels)
    with pytest.raises(ValueError, match="fitted on"):
        run("propembed.evaluate_classifier", second, classifier, labels)


@pytest.mark.parametrize(
    ("fit", "predict"),
    [("rulemine.ripper", "rulemine.predict"), ("propembed.fit_classifier", "propembed.predict")],
)
def test_serial_ids_of_another_run_are_refused(fit, predict):
    case = "renumbered-asvs"
    model = run(fit, table(f"{case}/table.tsv"), groups(case))
    assert len(run(predict, table(f"{case}/table.tsv"), model).view(pd.Series)) == 60
    with pytest.raises(ValueError, match="same_feature_ids"):
        run(predict, table(f"{case}/table_run2.tsv"), model)
    calls = run(predict, table(f"{case}/table_run2_same_ids.tsv"), model, same_feature_ids=True)
    truth = frame(f"{case}/metadata_run2.tsv")["group"]
    assert (calls.view(pd.Series) == truth).mean() >= 0.9


def test_networks_of_two_runs_with_serial_ids_are_not_compared():
    case = "renumbered-asvs"
    networks = [
        run(
            "nonlinear.pc_corr",
            table(f"{case}/table{suffix}.tsv"),
            metadata(f"{case}/metadata{suffix}.tsv").get_column("group"),
        )
        for suffix in ("", "_run2")
    ]
    with pytest.raises(ValueError, match="same_feature_ids"):
        run("nonlinear.conserve_networks", networks)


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
    found = imported(name, *kind)
    assert (list(found.index), list(found.columns)) == (ids.split(), columns.split())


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
