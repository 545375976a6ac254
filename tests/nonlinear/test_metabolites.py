import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import qiime2
from qiime2.plugin import ValidationError

from benchmarks.results.networks import random_genera_with_a_pathway
from q2_nonlinear.actions.enrichment import enrich_pathways
from q2_nonlinear.actions.metabolites import link_metabolites
from q2_nonlinear.actions.network_pages import plot_network
from q2_nonlinear.analyses.enrichment import Enrichment
from q2_nonlinear.analyses.metabolites import Multilayer
from q2_nonlinear.artifacts import metabolite_files as files
from q2_nonlinear.examples import networks as network_examples
from q2_patterns.plugin import examples
from tests.support import build
from tests.support.networks import made_network, network_artifact, run

PUBLISHED = """\
Online-only Table 5. NJC19

Species\tSmall-molecule metabolite or macromolecule\tMetabolic activity\tRef. #
Alpha una\tL-Lactate ([S]-Lactate, Lactate)\tConsumption (import), Production (export)\t1, 2(G)
\tStarch\tMacromolecule degradation\t3
Alpha duo\tL-Lactate ([S]-Lactate, Lactate)\tProduction (export)\t4
Alpha duo\tUrea\tConsumption (import) (-)\t5
Alpha duo\tH2\tConsumption (import), Production (export) (-)\t5
Candidatus Beta una\t1,2-propanediol\tProduction (export)\t6
human colonocyte\tButyrate\tConsumption (import)\t7
"""
ALPHA = "k__Bacteria; p__P; c__C; o__Order; f__F; g__Alpha"


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "file.txt").write_text(text, encoding=encoding)
        return tmp_path / "file.txt"

    return save


@pytest.fixture
def interactions(saved):
    artifact = qiime2.Artifact.import_data("MicrobeMetaboliteInteractions", str(saved(PUBLISHED)))
    return artifact.view(pd.DataFrame)


@pytest.fixture(scope="module")
def real(shared):
    paths = {
        "MicrobeMetaboliteInteractions": "njc19/interactions.tsv",
        "MetabolitePathwaySets": "pathways-wikipathways/pathways.gmt",
        "MetabolitePathwayEdges": "pathways-wikipathways/edges.tsv",
    }
    return [qiime2.Artifact.import_data(kind, str(shared.DATA / p)) for kind, p in paths.items()]


def test_negative_records_and_hosts_never_become_edges(interactions):
    network = link_metabolites(made_network({ALPHA: 0.9, "human": 0.8}), interactions)
    links = network.edges.set_index("target")[["activity", "weight", "consumption", "production"]]
    assert links.T.to_dict("list") == {
        "L-Lactate": ["consumption, production", 1.0, 1, 2],
        "Starch": ["degradation", 0.5, 0, 0],
    }
    assert network.repertoires["metabolite"].tolist() == ["L-Lactate", "Starch", "1,2-propanediol"]
    assert network.record.cautions == ()


def test_taxa_match_by_genus_from_a_taxonomy_or_their_ids(interactions):
    lineages = {
        "asv1": ALPHA + "; s__una",
        "asv2": ALPHA + "; s__una",
        "Starch": "d__Bacteria; g__Candidatus_Beta",
        "bracketed": ALPHA.replace("Alpha", "[Alpha]"),
        "order": "k__Bacteria; p__P; c__C; o__Order; f__; g__",
    }
    own = ["alpha", "Alpha_duo", "k__Bacteria|s__Alpha_duo", "Gamma"]
    edges = [("asv1", "asv2", 0.7), ("asv1", "order", 0.7)]
    network = made_network(dict.fromkeys([*lineages, *own], 0.9), edges)
    linked = link_metabolites(network, interactions, pd.Series(lineages))
    assert linked.unmatched["reason"].to_dict() == {
        "Gamma": "its genus is not in the interaction table",
        "bracketed": "its genus is not in the interaction table",
        "order": "it has no named genus",
    }
    assert set(linked.graph()["asv1"]) == {"asv2", "L-Lactate", "Starch (metabolite)"}
    assert linked.nodes["suffix"]["asv2"] == " [asv2]"
    alike = pd.Series({"asv1": ALPHA, "asv2": ALPHA + "; s__"})
    nodes = link_metabolites(made_network({"asv1": 0.9, "asv2": 0.8}), interactions, alike).nodes
    assert list(nodes["suffix"][alike.index]) == [" [asv1]", " [asv2]"]
    pooled = link_metabolites(network, interactions, pd.Series(lineages), match_higher_ranks=True)
    assert set(pooled.graph()["order"]) == {"asv1", "L-Lactate", "Starch (metabolite)"}
    with pytest.raises(ValueError, match="Give a `taxonomy`.*'asv1'.*'Alpha', 'Beta'"):
        link_metabolites(made_network({"asv1": 0.9}), interactions)


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8-sig"), (";", "utf-16")])
def test_a_spreadsheets_copy_reads_the_same(saved, interactions, separator, encoding):
    rows = pd.DataFrame([line.split("\t") for line in PUBLISHED.splitlines()])
    rows.iloc[2] = rows.iloc[2].str.upper()
    rows.iloc[5, :2] = "Alpha\xa0duo", "l-lactate"
    text = rows.to_csv(sep=separator, index=False, header=False, lineterminator="\r\n")
    pd.testing.assert_frame_equal(files.read_interactions(saved(text, encoding)), interactions)


def test_a_viewed_table_imports_with_its_negative_records(interactions):
    again = qiime2.Artifact.import_data("MicrobeMetaboliteInteractions", interactions)
    pd.testing.assert_frame_equal(again.view(pd.DataFrame), interactions)


HEADER = "organism\tmetabolite\tactivity\n"


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (files.read_interactions, "a\tb\tc\n", "No line is a header.*'organism' or 'species'"),
        (files.read_interactions, HEADER + "A b\tH2\tuptake\n", "Line 2: the activity is 'uptake'"),
        (files.read_interactions, HEADER + "A b\t\tproduction\n", "Line 2: a record needs"),
        (files.read_interactions, HEADER + "A b\tH2\tproduction (-)\n", "no record of something"),
        (files.read_interactions, HEADER, "no record of something"),
        (files.read_interactions, "species\t" + HEADER, "Line 1: two columns"),
        (files.read_pathway_edges, "pathway,metabolite_a,metabolite_b\nP,1,2-x,y\n", "Line 2.*4 c"),
        (
            files.read_pathway_edges,
            "pathway\tmetabolite a\tmetabolite b\nP\tx\n",
            "Line 2: an edge",
        ),
        (files.read_pathway_sets, "P\tt\tx\nP\tt\ty\n", "Line 2.*'P' is already on line 1"),
        (files.read_pathway_sets, "P\tt\tx\nQ y z\n", "Line 2: a pathway needs"),
        (files.read_pathway_sets, "P t x y\n", "no pathway.*tabs"),
    ],
)
def test_a_broken_file_gets_its_line_and_cause(saved, read, text, message):
    with pytest.raises(ValidationError, match=message):
        read(saved(text))


@pytest.mark.parametrize("name", ["ppi", "h-pylori"])
def test_gives_the_reference_layers_and_enrichment(shared, real, name):
    expected = json.loads((shared.REFERENCE / "nonlinear/multilayer.json").read_text())[name]
    taxa = network_artifact(dict.fromkeys(expected["taxa"], 0.9))
    artifact = run("link_metabolites", network=taxa, interactions=real[0])
    network = artifact.view(Multilayer)
    assert set(network.unmatched.index) == set(expected["unmatched"])
    assert network.edges["source"].value_counts().to_dict() == expected["metabolites_per_genus"]
    assert len(network.metabolites) == expected["metabolites"]
    triples = np.count_nonzero(network.edges[list(files.ACTIVITIES)])
    assert triples == expected["genus_metabolite_activity_triples"]
    assert "marks no record as negative" in network.record.cautions[0]

    for universe, options in [("library", {"universe": "library"}), ("interactions", {})]:
        enrichment = run("enrich_pathways", network=artifact, pathways=real[1], **options)
        result, tests = enrichment.view(Enrichment), enrichment.view(pd.DataFrame)
        assert result.query_size == expected["metabolites_in_pathways"]
        assert expected[universe] == {
            "universe": result.universe_size,
            "tested": len(tests),
            "significant": (tests["q_value"] < 0.05).sum(),
        }
        best = shared.reference("nonlinear/enrichment.tsv")
        best = best[(best["network"] == name) & (best["background"] == universe)]
        found = tests.set_index("pathway").loc[best["pathway"]]
        np.testing.assert_array_equal(found[["size", "hits"]], best[["size", "hits"]])
        np.testing.assert_allclose(found[["p_value", "q_value"]], best[["p", "q"]], rtol=1e-6)


def test_random_genera_rarely_have_a_pathway_unless_the_universe_is_the_papers(shared):
    rates = random_genera_with_a_pathway(n_genera=12, trials=100)
    assert rates["interactions"] <= 0.15
    assert rates["library"] >= 0.9
    assert rates["interactions, against random genera"] <= 0.1


def test_variants_of_a_genus_match_loosely_and_are_listed(interactions, open_page, tmp_path):
    genera = ["Alpha", "Alpha_H", "Alpha_A_563205", "Alpha 9", "Gamma-Beta", "Alphabeta", "[Alpha]"]
    lineages = pd.Series({genus: f"d__Bacteria; f__F; g__{genus}" for genus in genera})
    linked = link_metabolites(made_network(dict.fromkeys(genera, 0.9)), interactions, lineages)
    loose = dict.fromkeys(genera[1:4], "Alpha") | {"Gamma-Beta": "Beta"}
    assert linked.loosely_matched["genus"].to_dict() == loose
    assert set(linked.unmatched.index) == {"Alphabeta", "[Alpha]"}
    plot_network(str(tmp_path), linked)
    assert "4 matched loosely" in open_page(tmp_path).inner_text(".stats")


def test_a_pathway_that_every_genus_uses_is_no_surprise():
    interactions = network_examples.simulated_interactions()
    acids = pd.DataFrame({"metabolite": network_examples.FATTY_ACIDS})
    everywhere = interactions.drop(columns="metabolite").merge(acids, how="cross")
    tests, summaries = [], []
    for table in (interactions, pd.concat([interactions, everywhere])):
        network = run(
            "link_metabolites",
            network=network_artifact(FERMENTERS, tested=examples.FEATURE_IDS),
            **simulated(table),
        )
        result = enrich_pathways(network.view(Multilayer), network_examples.simulated_pathways())
        tests.append(result.pathways.loc["P1"])
        summaries.append(result.summary)
    assert tests[0]["q_value"] == tests[1]["q_value"] < 0.001
    assert [test["random_genera_p"] for test in tests] == [1 / 1001, 1]
    assert summaries[0].startswith("1 of 2 pathways is more enriched than in random sets of 4")
    assert summaries[1].startswith("None of 2 pathways is clearly more enriched")
    assert set(result.nodes["pathway"]) == {""}


def test_random_genera_come_from_the_study():
    network = network_artifact(FERMENTERS, tested=["F01"])
    linked = run("link_metabolites", network=network, **simulated()).view(Multilayer)
    tests = enrich_pathways(linked, network_examples.simulated_pathways()).pathways
    assert tests["random_genera_p"]["P1"] == pytest.approx(1 / 5, abs=0.04)


def simulated(interactions=None):
    interactions = (
        network_examples.simulated_interactions() if interactions is None else interactions
    )
    return {
        "interactions": qiime2.Artifact.import_data("MicrobeMetaboliteInteractions", interactions),
        "taxonomy": qiime2.Artifact.import_data(
            "FeatureData[Taxonomy]", examples.simulated_taxonomy()
        ),
    }


FERMENTERS = dict.fromkeys(["F05", "F06", "F07", "F08"], -0.9)


def test_the_page_lists_what_each_taxon_makes_or_consumes_and_cites_its_sources(open_page):
    table = network_examples.simulated_interactions()
    table.loc[len(table)] = ["Genus6 gamma", "Acetate", "consumption"]
    network = network_artifact(FERMENTERS, tested=examples.FEATURE_IDS)
    linked = run("link_metabolites", network=network, **simulated(table))
    pathways = network_examples.simulated_pathways()
    pathways = pathways.assign(pathway="W" + pathways["pathway"])
    pathways = qiime2.Artifact.import_data("MetabolitePathwaySets", pathways)
    enrichment = run("enrich_pathways", network=linked, pathways=pathways)
    page = open_page(run("plot_network", network=enrichment))

    links = pd.read_csv(page.folder / "downloads/links.tsv", sep="\t")
    acetate = links[links["metabolite"] == "Acetate"].set_index("taxon")["activity"]
    assert acetate.to_dict() == {"F05": "production", "F06": "consumption"}
    text = page.inner_text("main")
    assert "NJC19 (Lim et al. 2020)" in text and "WikiPathways (Agrawal et al. 2024)" in text


def test_groups_shares_edges_and_classes():
    network = run(
        "link_metabolites",
        network=network_artifact(FERMENTERS, tested=examples.FEATURE_IDS),
        **simulated(),
    )
    network = network.view(Multilayer)
    pathways = network_examples.simulated_pathways()
    pathways["metabolite"] = pathways["metabolite"].str.upper()
    pairs = [("P1", "Butyrate", "acetate"), ("P1", "Acetate", "X"), ("P2", "Sugar 5", "Sugar 6")]
    pairs = pd.DataFrame(pairs, columns=["pathway", "metabolite_a", "metabolite_b"])
    classes = build.column(["acid", "sugar"], ["acetate", "Sugar 5"])
    result = enrich_pathways(network, pathways, pairs, classes)
    assert result.pathways["p_value"]["P1"] == pytest.approx(27405 / 254186856)
    assert result.nodes["group"][["Acetate", "Sugar 5"]].tolist() == ["1. Fermentation", ""]
    added = result.edges[result.edges["kind"] == "metabolite-metabolite"]
    assert added[["source", "target"]].values.tolist() == [["Acetate", "Butyrate"]]
    shares = result.shares[result.shares["taxon"] == "F05"].set_index("group")["share"]
    assert shares.to_dict() == {"1. Fermentation": 2 / 3, "acid": 1 / 3, "sugar": 1 / 3}

    groups = enrich_pathways(network, pathways, shown_pathways=["P2"]).nodes["group"]
    assert groups[["Sugar 5", "Acetate"]].tolist() == [
        "1. Sugar uptake",
        "other significant pathways",
    ]
    by_class = enrich_pathways(network, pathways[pathways["pathway"] == "P2"], None, classes)
    assert by_class.nodes["group"]["Acetate"] == "acid"
    for options, message in [
        ({"pathways": pathways.assign(metabolite="C00031")}, "No metabolite of `pathways`"),
        ({"shown_pathways": ["P9"]}, "names 'P9'"),
        ({"metabolite_edges": pairs.assign(pathway="Q")}, "must use the same ids"),
    ]:
        with pytest.raises(ValueError, match=message):
            enrich_pathways(network, **{"pathways": pathways} | options)


def test_awkward_names_stay_text(open_page):
    names = dict(zip(network_examples.FATTY_ACIDS, build.AWKWARD_TEXT[3:], strict=False))
    pathways = network_examples.simulated_pathways().replace(
        names | {"P1": "0012", "Fermentation": build.AWKWARD_TEXT[6]}
    )
    inputs = simulated(network_examples.simulated_interactions().replace(names))
    enrichment = run(
        "enrich_pathways",
        network=run(
            "link_metabolites",
            network=network_artifact(FERMENTERS, tested=examples.FEATURE_IDS),
            **inputs,
        ),
        pathways=qiime2.Artifact.import_data("MetabolitePathwaySets", pathways),
    )
    assert set(names.values()) < set(enrichment.view(nx.Graph))
    assert enrichment.view(pd.DataFrame)["pathway"][0] == "0012"
    page = open_page(run("plot_network", network=enrichment))
    assert build.AWKWARD_TEXT[6] in page.inner_text(".answer")


def test_an_empty_network_passes_through_every_action_and_page(open_page):
    table = build.table_artifact(examples.simulated_table())
    group = examples.simulated_metadata().get_column("group")
    empty, full = (run("pc_corr", table=table, metadata=group, cutoff=c) for c in (1.0, 0.5))
    assert len(run("unite_networks", networks=[empty, full]).view(pd.DataFrame)) > 0
    union = run("unite_networks", networks=[empty, empty])
    conserved = run("conserve_networks", networks=[union, full], permutations=9)
    linked = run("link_metabolites", network=conserved, **simulated())
    pathways = network_examples.simulated_pathways()
    pairs = pd.DataFrame({"pathway": ["P1"], "metabolite_a": "Acetate", "metabolite_b": "Formate"})
    enrichment = run(
        "enrich_pathways",
        network=linked,
        pathways=qiime2.Artifact.import_data("MetabolitePathwaySets", pathways),
        metabolite_edges=qiime2.Artifact.import_data("MetabolitePathwayEdges", pairs),
        metabolite_classes=build.column(["acid"], ["Acetate"]),
    )
    for network in (empty, union, conserved, linked, enrichment):
        network.validate("max")
        assert len(network.view(nx.Graph)) == 0
        assert "is empty" in open_page(run("plot_network", network=network)).inner_text(".answer")
