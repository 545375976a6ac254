import itertools
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from q2_patterns.report import Answer, Figure, Section, Table, plots, write_page
from q2_patterns.report.network import network_blocks
from q2_patterns.report.network_layout import GAP, spread_layout
from q2_patterns.report.scatter import scatter_widget
from q2_patterns.results.network import Network
from q2_patterns.study import Record
from tests.support.build import AWKWARD_TEXT
from tests.support.pages import download_svg

AWKWARD = pd.DataFrame(
    {"x": np.arange(10.0), "y": np.arange(10.0) ** 2, "label": AWKWARD_TEXT},
    index=pd.Index(AWKWARD_TEXT, name="id"),
)
ANY = {"*": "Anything."}


@pytest.fixture
def show(tmp_path, open_page):
    def show_(*blocks):
        write_page(str(tmp_path), "<i>Title", [Section("Answer", blocks)])
        return open_page(tmp_path)

    return show_


def svg_texts(page, figure):
    drawing = ElementTree.fromstring(download_svg(page, figure))
    return {"".join(text.itertext()) for text in drawing.iterfind(".//{*}text")}


def network(ids, pairs, weights, **columns):
    nodes = pd.DataFrame({"kind": "up", **columns}, index=pd.Index(ids, name="id"))
    sources, targets = np.array(ids, dtype=object)[np.transpose(pairs)]
    edges = pd.DataFrame({"source": sources, "target": targets, "weight": weights})
    edges["frustrated"] = edges["weight"] < 0
    return Network("Network", nodes, edges, False, Record(), "weight", "kind", None, "")


def test_users_text_stays_text_everywhere(show):
    chain = network(AWKWARD_TEXT, [(i, i + 1) for i in range(9)], np.linspace(0.1, 0.9, 9))
    bars = plots.ranked_bars(AWKWARD.index, AWKWARD["x"], "x")
    page = show(
        Answer(" ".join(AWKWARD_TEXT)),
        Table(name="table", title="Table", data=AWKWARD, meanings=ANY),
        Figure(name="bars", title="Bars", data=AWKWARD, meanings=ANY, plot=bars),
        scatter_widget("scatter", "Scatter", AWKWARD[["x", "y"]], AWKWARD[["label"]]),
        *network_blocks(chain, None),
    )
    assert page.locator("img, b, h1 i").count() == 0
    assert page.inner_text(".answer") == " ".join(AWKWARD_TEXT)
    assert page.locator("table").first.locator("td:first-child").all_inner_texts() == AWKWARD_TEXT
    assert svg_texts(page, 0) >= set(AWKWARD_TEXT)
    assert svg_texts(page, 1) >= {f"{label} (1)" for label in AWKWARD_TEXT}
    assert len(svg_texts(page, 2) & set(AWKWARD_TEXT)) >= 8

    saved = pd.read_csv(page.folder / "downloads/table.tsv", sep="\t", dtype=str, na_filter=False)
    assert saved["id"].tolist() == ["'=1+1" if text == "=1+1" else text for text in AWKWARD_TEXT]
    graph = nx.read_graphml(page.folder / "downloads/network.graphml")
    assert list(graph) == AWKWARD_TEXT
    assert graph.edges["0012", "10317.1000"]["weight"] == 0.1


def test_a_long_table_is_paged_sorted_searched_and_whole_in_its_download(show):
    data = pd.DataFrame({"id": [f"row{n}" for n in range(700)], "value": np.arange(700) % 123})
    page = show(Table(name="long", title="Long", data=data, meanings=ANY))
    first_cell = page.locator("td").first
    assert page.locator("tbody tr").count() == 15
    assert "500 of 700 rows shown" in page.inner_text("main")
    page.click("text=Next")
    assert first_cell.inner_text() == "row15"
    page.dblclick("th >> text=value")
    assert first_cell.inner_text() == "row122"
    page.fill("input[type=search]", "row499")
    assert page.locator("tbody tr").count() == 1
    assert len(pd.read_csv(page.folder / "downloads/long.tsv", sep="\t")) == 700


def test_scatter_controls(show):
    colorings = pd.DataFrame({"group": list("aabb") + [None] * 6, "age": AWKWARD["x"]})
    tree = np.array([[0, 1], [1, 2]])
    page = show(
        scatter_widget("two", "Two", AWKWARD[["x", "y"]], colorings, tree=tree),
        scatter_widget("one", "One axis", AWKWARD[["x"]], colorings),
    )

    def traces():
        return page.evaluate("document.querySelector('.drawing').data.map((trace) => trace.mode)")

    assert svg_texts(page, 0) >= {"a (2)", "b (2)", "no value (6)"}
    assert traces().count("lines") == 5  # The tree, and two densities for each group.
    page.get_by_label("Spanning tree").uncheck()
    page.locator("select").first.select_option(label="age")
    assert traces() == ["markers"]
    assert "age" in svg_texts(page, 0)


def test_network_controls(show):
    taxonomy = pd.Series({"a": "p__One; g__A", "b": "p__Two; g__B"})
    drawn = network(list("abcd"), [(0, 1), (1, 2), (2, 3)], [0.9, -0.7, 0.5])
    page = show(*network_blocks(drawn, taxonomy))
    assert page.locator("[data-ends] [stroke-dasharray]").count() == 1
    page.locator("input[type=range]").fill("2")
    assert (page.locator("[data-ends]").count(), page.locator(".node").count()) == (1, 2)
    page.locator("select").select_option(label="phylum")
    assert svg_texts(page, 0) >= {"One", "Two", "A", "B"}

    def place():
        return float(page.locator(".node circle").first.get_attribute("cx"))

    start = place()
    page.locator(".drawing > svg").hover(position={"x": 5, "y": 5})
    page.mouse.down()
    page.mouse.move(200, 300)
    page.mouse.up()
    panned = place()
    page.locator(".drawing > svg").dblclick(position={"x": 5, "y": 5})
    assert start < panned < place()
    page.click("text=Reset view")
    assert place() == start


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
