import io
import itertools
import re
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from q2_patterns.report.network import network_blocks
from q2_patterns.report.network_layout import GAP, spread_layout
from q2_patterns.results.network import Network
from q2_patterns.study import Record
from tests.support.build import AWKWARD_TEXT
from tests.support.pages import download, download_svg, illegible_texts, svg_texts

TAXONOMY = pd.Series({"a": "p__One; g__Alistipes", "b": "p__Two; g__Blautia"})


def network(ids, pairs, weights, **columns):
    nodes = pd.DataFrame({"kind": "up", **columns}, index=pd.Index(ids, name="id"))
    sources, targets = np.array(ids, dtype=object)[np.transpose(pairs)]
    edges = pd.DataFrame({"source": sources, "target": targets, "weight": weights})
    edges["frustrated"] = edges["weight"] < 0
    return Network("Network", nodes, edges, False, Record(), "weight", "kind", None, "")


def chain():
    return network(list("abcd"), [(2, 3), (1, 0), (1, 2)], [0.5, 0.9, -0.7])


def test_users_text_stays_text_in_the_picture_and_its_downloads(show):
    drawn = network(AWKWARD_TEXT, [(i, i + 1) for i in range(9)], np.linspace(0.1, 0.9, 9))
    page = show(*network_blocks(drawn, None))
    assert page.locator("img, b").count() == 0
    assert len(svg_texts(page) & set(AWKWARD_TEXT)) >= 8
    graph = nx.read_graphml(page.folder / "downloads/network.graphml")
    assert list(graph) == AWKWARD_TEXT
    assert graph.edges["0012", "10317.1000"]["weight"] == 0.1
    shown = nx.parse_graphml(download(page, page.get_by_text("GraphML as shown"))[1])
    assert nx.utils.edges_equal(shown.edges, graph.edges)
    whole = (page.folder / "downloads/network-edges.tsv").read_bytes().decode()
    assert download(page, page.get_by_text("TSV as shown"))[1] == whole


def test_downloads_offer_what_is_shown_and_graphml_has_the_lineages(show):
    page = show(*network_blocks(chain(), TAXONOMY))
    assert page.locator("[data-ends] [stroke-dasharray]").count() == 1
    page.locator("input[type=range]").fill("1")
    assert (page.locator("[data-ends]").count(), page.locator(".node").count()) == (2, 3)
    page.locator("select").select_option(label="phylum")
    assert svg_texts(page) >= {"Network", "phylum", "One", "Two", "Alistipes", "Blautia"}

    edges = pd.read_csv(io.StringIO(download(page, page.get_by_text("TSV as shown"))[1]), sep="\t")
    assert edges["weight"].tolist() == [0.9, -0.7]
    shown = nx.parse_graphml(download(page, page.get_by_text("GraphML as shown"))[1])
    whole = nx.read_graphml(page.folder / "downloads/network.graphml")
    assert (list(shown), shown.size(), whole.size()) == (list("abc"), 2, 3)
    for graph in (shown, whole):
        assert (graph.nodes["b"]["phylum"], graph.nodes["b"]["lineage"]) == ("Two", TAXONOMY["b"])
        assert "lineage" not in graph.nodes["c"]


def test_a_found_or_clicked_node_stands_out_with_its_neighbours(show):
    page = show(*network_blocks(chain(), TAXONOMY))

    def clear_nodes():
        titles = page.locator(".node[opacity='1'] > title").all_text_contents()
        return {title.split("\n")[0] for title in titles}

    page.get_by_placeholder("Find a name or id").fill("alist")
    assert clear_nodes() == {"Alistipes", "Blautia"}
    page.get_by_placeholder("Find a name or id").fill("")
    page.locator(".node[data-node='3']").click()
    assert clear_nodes() == {"c", "d"}
    page.get_by_placeholder("Find a name or id").fill("Dorea")
    assert page.get_by_role("status").inner_text() == "No node that is drawn matches"
    assert len(clear_nodes()) == 4


def test_buttons_keys_and_dragging_move_the_picture_and_the_wheel_moves_the_page(show):
    page = show(*(block for _ in range(2) for block in network_blocks(chain(), None)))
    picture = page.locator(".drawing > svg").first

    def places():
        circles = picture.locator(".node circle")
        return np.array(circles.evaluate_all("all => all.map((c) => +c.getAttribute('cx'))"))

    start = places()
    page.get_by_role("button", name="+").first.click()
    assert np.allclose(np.ptp(places()), 1.4 * np.ptp(start))
    picture.press("-")
    picture.press("ArrowLeft")
    assert np.allclose(places(), start + 40)
    picture.hover(position={"x": 5, "y": 5})
    page.mouse.down()
    page.mouse.move(200, 300)
    page.mouse.up()
    assert (places() > start + 100).all()
    page.get_by_text("Reset view").first.click()
    picture.hover()
    page.mouse.wheel(0, 100)
    page.wait_for_function("scrollY > 0")
    assert np.array_equal(places(), start)


def test_taxa_of_a_two_layer_network_are_pies(show):
    layers = {"layer": [1, 2, 2, 2], "group": ["", "sugars", "sugars", "acids"]}
    page = show(
        *network_blocks(network(list("tabc"), [(0, 1), (0, 2), (0, 3)], 1.0, **layers), None)
    )
    slices = page.locator(".node path title").all_text_contents()
    assert slices == ["t\nacids: 1 of 3", "t\nsugars: 2 of 3"]


def test_a_huge_network_draws_its_strongest_edges_and_says_so(show):
    pairs = np.transpose(np.triu_indices(450, 1))[:100_000]
    huge = network([f"n{node}" for node in range(450)], pairs, 1 / (1 + pairs.sum(axis=1)))
    page = show(*network_blocks(huge, None))
    assert "strongest 2,000 of 100,000 edges" in page.inner_text("main")
    assert page.locator("[data-ends]").count() == 2000
    assert len(pd.read_csv(page.folder / "downloads/network-edges.tsv", sep="\t")) == 100_000


def test_the_layout_is_stable_and_keeps_nodes_apart():
    drawn = network(list("abcdefg"), [(0, 1), (1, 2), (2, 0), (2, 3), (4, 5)], 1.0)
    places = spread_layout(drawn.nodes.index, drawn.edges)
    assert np.array_equal(places, spread_layout(drawn.nodes.index, drawn.edges.iloc[::-1]))
    assert len(np.unique(places.round(1), axis=0)) == 7


def test_nodes_of_a_dense_core_do_not_cover_one_another():
    pairs = [*itertools.combinations(range(15), 2), *zip(range(14, 59), range(15, 60), strict=True)]
    places = spread_layout(pd.RangeIndex(60), pd.DataFrame(pairs, columns=["source", "target"]))
    assert pdist(places).min() > 0.9 * GAP


def test_graphml_has_the_booleans_of_xml_and_leaves_text_alone():
    written = network(
        ["a", "b"], [(0, 1)], [0.5], note=["True", "False"], hub=[True, False]
    ).graphml()
    assert (written.count(">true<"), written.count(">false<")) == (1, 2)
    graph = nx.parse_graphml(written)
    assert graph.nodes["a"] == {"kind": "up", "note": "True", "hub": True}
    assert graph.edges["a", "b"]["frustrated"] is False


def test_a_genus_is_found_without_its_family_and_its_links_are_saved_alone(show):
    genera = {"a": "Veillonella", "b": "Blautia", "c": "Dorea", "d": "Dialister"}
    families = {"a": "Veillonellaceae", "b": "Lachno", "c": "Other", "d": "Veillonellaceae"}
    taxonomy = pd.Series({key: f"f__{families[key]}; g__{genera[key]}" for key in genera})
    page = show(*network_blocks(chain(), taxonomy))
    search, place = page.get_by_placeholder("Find a name or id"), page.locator("[data-node='0'] *")
    before = place.first.get_attribute("cx"), place.first.get_attribute("cy")
    page.locator("select").select_option(label="family")
    for typed, count in (("Veillonellaceae", 2), ("dorea, blautia", 2), ("Veillonella", 1)):
        search.fill(typed)
        assert page.get_by_role("status").inner_text().startswith(f"{count} found")
    assert (place.first.get_attribute("cx"), place.first.get_attribute("cy")) != before
    assert "Other" not in page.locator(".legend").text_content()
    assert "Blautia (0.9)" in page.inner_text(".picked")

    edges = pd.read_csv(io.StringIO(download(page, page.get_by_text("TSV as shown"))[1]), sep="\t")
    assert edges[["source", "target"]].to_numpy().tolist() == [["b", "a"]]
    page.get_by_label("Only their links").check()
    assert (page.locator("[data-ends]").count(), page.locator(".node").count()) == (1, 2)


def test_no_name_covers_a_node_or_another_name(show):
    pairs = [*itertools.combinations(range(15), 2), *zip(range(14, 59), range(15, 60), strict=True)]
    page = show(*network_blocks(network([f"Long genus {n}" for n in range(60)], pairs, 1.0), None))
    corners = "all => all.map(e => e.getBBox()).map(b => [b.x, b.y, b.x + b.width, b.y + b.height])"
    names = np.array(page.locator(".names rect").evaluate_all(corners))
    boxes = np.r_[names, page.locator(".node circle").evaluate_all(corners)]
    ends = np.minimum(names[:, None, 2:], boxes[:, 2:])
    overlaps = (ends - np.maximum(names[:, None, :2], boxes[:, :2]) > 0.01).all(axis=2)
    assert len(names) >= 20
    assert overlaps.sum(axis=1).tolist() == [1] * len(names)


def test_a_taxons_links_show_its_own_activities(show):
    layers = {"layer": [1, 1, 2, 2], "group": ["", "", "both", "made only"]}
    drawn = network(list("tuab"), [(0, 2), (0, 3), (1, 2)], 1.0, **layers)
    drawn.edges["activity"] = ["used", "made", "made"]
    drawn.nodes["class"] = ["Bacilli", "Clostridia", "", ""]  # A rank, and no class of compounds.
    page = show(*network_blocks(drawn, None))
    slices = page.locator(".node path title").all_text_contents()
    assert slices == ["t\nmade: 1 of 2", "t\nused: 1 of 2", "u\nmade: 1 of 1"]
    strokes = [page.get_attribute(f"[data-ends='0 {end}'] line", "stroke") for end in (2, 3)]
    assert strokes[0] != strokes[1]

    drawn.nodes["pathway"] = drawn.nodes["group"] = ["", "", "glycolysis", "glycolysis"]
    page = show(*network_blocks(drawn, None))
    assert page.locator(".node path title").first.text_content() == "t\nglycolysis: 2 of 2"
    lines = [page.locator(f"[data-ends='0 {end}'] line") for end in (2, 3)]
    assert len({line.get_attribute("stroke-dasharray") for line in lines}) == 2


def test_an_edge_with_an_activity_keeps_the_colour_of_its_sign(show):
    drawn = network(list("abcd"), [(0, 1), (1, 2), (2, 3)], [0.9, -0.8, 0.7])
    edges = drawn.edges.assign(frustrated=False, activity=["production", "production", ""])
    page = show(*network_blocks(replace(drawn, edges=edges, color_by=None), None))
    known, negative, plain = (page.locator(f"[data-ends='{k} {k + 1}'] line") for k in range(3))
    assert known.get_attribute("stroke") == plain.get_attribute("stroke")
    assert known.get_attribute("stroke") != negative.get_attribute("stroke")
    assert known.get_attribute("stroke-dasharray") and not plain.get_attribute("stroke-dasharray")
    assert svg_texts(page) >= {"production", "positive correlation", "negative correlation"}


def test_long_names_keep_their_ends_even_at_the_rim(show):
    names = [f"Staphylococcus epidermidis of the forearm [{k}]: high" for k in range(2)]
    page = show(*network_blocks(network(names, [(0, 1)], [0.5]), None))
    written = sorted(page.locator(".names text").all_text_contents())
    assert [name[-9:] for name in written] == ["[0]: high", "[1]: high"]


def test_the_hubs_and_the_largest_node_of_a_dense_core_are_named(show):
    rng = np.random.default_rng(0)
    pairs = [
        (one, other)
        for one, other in itertools.combinations(range(120), 2)
        if rng.random() < (0.9 if one < 5 else 0.1)
    ]
    dense = network([f"Genus {n}" for n in range(120)], pairs, 1.0, size=np.arange(120.0))
    page = show(*network_blocks(replace(dense, size_by="size"), None))
    assert svg_texts(page) >= {f"Genus {n}" for n in [*range(5), *range(115, 120)]}


def test_a_crowded_ring_draws_what_prints_legibly_and_says_so(show):
    """Metabolite k is linked to every fourth of the first 1 + k // 8 taxa."""
    taxa = [f"unclassified Lachnospiraceae [{number:08d}]" for number in range(40)]
    metabolites = [f"N-acetylneuraminic acid {number}" for number in range(200)]
    pairs = [(taxon, 40 + k) for k in range(200) for taxon in range(1 + k // 8) if taxon % 4 == 0]
    columns = {
        "layer": [1] * 40 + [2] * 200,
        "group": "",
        "loading": [*range(40, 0, -1), *[0] * 200],
    }
    ring = network(taxa + metabolites, [*pairs, (39, 40)], 1.0, **columns)
    page = show(*network_blocks(replace(ring, size_by="loading"), None))

    def drawn():
        return set(page.locator(".node").evaluate_all("all => all.map(n => +n.dataset.node)"))

    page.locator("button.edit").click()
    for width in ("two columns", "one column"):
        page.locator(".editor select").select_option(label=width)
        svg = download_svg(page)
        assert float(re.search(r"at (\S+) points", page.inner_text(".editor"))[1]) >= 5
        assert illegible_texts(page, svg) == []
        assert drawn() >= {0, 239} and not drawn() & {39, 40}
        n_drawn = sum(node >= 40 for node in drawn())
        legend = " ".join(page.locator(".legend text").all_text_contents())
        assert f"of 40 taxa by loading, and the top {n_drawn} of 200 metabolites" in legend
    assert "of 200" in page.locator("[data-node='0'] path title").text_content()
    assert len(nx.read_graphml(page.folder / "downloads/network.graphml")) == 240

    page.get_by_placeholder("Find a name or id").fill("00000039")
    assert drawn() >= {39, 40}
    page.get_by_label("Every node").check()
    assert len(drawn()) == 240


def test_a_ring_keeps_its_weak_links_however_many_strong_edges_join_its_taxa():
    pairs = [*itertools.combinations(range(70), 2), (0, 70)]
    layers = {"layer": [1] * 70 + [2], "group": ""}
    weights = [0.9] * (len(pairs) - 1) + [0.1]
    widget = network_blocks(network([*map(str, range(71))], pairs, weights, **layers), None)[0]
    assert widget.content["weights"].value_counts().to_dict() == {0.9: 2000, 0.1: 1}
    assert "only the strongest 2,000" in widget.caption
