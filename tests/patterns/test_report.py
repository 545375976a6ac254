"""The page's shell: text, terms, tables and downloads."""

import functools
import http.server
import re
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from q2_patterns.report import (
    Answer,
    Details,
    Download,
    Figure,
    Stat,
    Stats,
    Table,
    Text,
    plots,
    text,
)
from q2_patterns.report.run import record_blocks
from q2_patterns.report.scatter import scatter_widget
from q2_patterns.report.terms import TERMS, Glossary
from q2_patterns.study import LeftOut, Record
from q2_patterns.study.sharing import WITHHELD
from tests.support.build import AWKWARD_TEXT
from tests.support.pages import download, svg_texts, write_blocks

AWKWARD = pd.DataFrame(
    {"x": np.arange(10.0), "y": np.arange(10.0) ** 2, "label": AWKWARD_TEXT},
    index=pd.Index(AWKWARD_TEXT, name="id"),
)
ANY = {"*": "Anything."}
LONG = pd.DataFrame(
    {
        "id": [f"{number:04}full" for number in range(1200)],
        "name": [f"row{number}" for number in range(1200)],
        "value": np.arange(1200) - 100,
    }
)


def table_of(data, **options):
    return Table(name="table", title="Table", data=data, meanings=ANY, **options)


def test_users_text_stays_text_everywhere(show):
    bars = plots.ranked_bars(AWKWARD.index, AWKWARD["x"], "x")
    page = show(
        Answer(" ".join(AWKWARD_TEXT)),
        table_of(AWKWARD),
        Figure(name="bars", title="<b>Bars & more", data=AWKWARD, meanings=ANY, plot=bars),
        scatter_widget("scatter", "Scatter", AWKWARD[["x", "y"]], AWKWARD[["label"]]),
    )
    assert page.locator("img, b, h1 i").count() == 0
    assert page.inner_text(".answer") == " ".join(AWKWARD_TEXT)
    assert page.locator("td:first-child").all_inner_texts() == AWKWARD_TEXT
    assert svg_texts(page, 0) >= {*AWKWARD_TEXT, "<b>Bars & more"}
    assert svg_texts(page, 1) >= {f"{label} (1)" for label in AWKWARD_TEXT}

    saved = pd.read_csv(page.folder / "downloads/table.tsv", sep="\t", dtype=str, na_filter=False)
    assert saved["id"].tolist() == ["'=1+1" if name == "=1+1" else name for name in AWKWARD_TEXT]


def test_a_term_is_explained_once_where_a_reader_first_meets_it(show):
    page = show(
        Answer("The held out AUROC is 0.8."),
        Text("Its AUROCs are uplifting for [Prevotella]."),
        Details("More", [Text("The MCC and the AUROC.")]),
        table_of(AWKWARD, caption="MCC of Blautia [3fa2c1d0], at q < 0.05."),
    )
    lines = [line.locator("dfn").all_inner_texts() for line in page.locator(".terms").all()]
    assert lines == [["held-out", "AUROC"], ["MCC"], ["MCC", "code in brackets", "q-value"]]
    assert TERMS["AUROC"] in page.locator("p:text('uplifting') + .terms").inner_text()


def test_every_term_is_found_by_its_name_and_is_in_the_glossary():
    assert all(term in Glossary().new_in(f"See {term}.") for term in TERMS)
    manual = (Path(__file__).resolve().parents[2] / "docs/glossary.md").read_text(encoding="utf-8")
    assert dict(re.findall(r"\| \*\*(.+)\*\* \| (.+) \|", manual)).items() >= TERMS.items()


def test_paging_sorting_and_find_reach_every_row_and_full_ids(show):
    page = show(table_of(LONG, hover={"name": "id"}))

    def expect_first(name):
        page.locator(f"tbody tr:first-child > td:text-is('{name}')").wait_for()

    assert page.locator("tbody tr").count() == 10
    assert "1–10 of 1,200" in page.inner_text(".controls")
    page.get_by_text("Next").evaluate("next => { for (let n = 0; n < 50; n++) next.click(); }")
    expect_first("row500")
    page.reload()
    page.fill("input[type=search]", "1150FULL ")
    expect_first("row1150")
    assert page.locator("tbody tr").count() == 1
    page.fill("input[type=search]", "")
    page.dblclick("th >> text=value")
    expect_first("row1199")
    page.click("th >> text=value")
    expect_first("row0")


def test_print_has_every_row_or_says_how_many_it_lacks(show):
    page = show(table_of(LONG.head(40)), table_of(LONG))
    page.evaluate("""addEventListener("beforeprint", () => {
        window.printed = [...document.querySelectorAll("tbody")].map((body) =>
            [body.rows.length, body.closest("figure").querySelector(".aside").innerText]);
    })""")
    page.pdf(page_ranges="1")
    remark = "500 of 1,200 rows are printed; the TSV holds them all."
    assert page.evaluate("printed") == [[40, ""], [500, remark]]
    assert page.locator("tbody tr").count() == 20


def test_a_table_shows_intervals_and_its_download_holds_numbers(show):
    data = pd.DataFrame({"value": [0.6912, -0.1, np.nan], "lower": [0.531, np.nan, np.nan]})
    data["upper"] = data["lower"] + 0.32
    options = {"formats": {"value": text.score}, "headers": {"value": "AUROC"}}
    page = show(table_of(data, intervals={"value": ("lower", "upper")}, **options))
    cells = page.locator("th, td").all_inner_texts()
    assert cells == ["AUROC", "0.69 (0.53 to 0.85)", "-0.10", "–"]
    pd.testing.assert_frame_equal(pd.read_csv(page.folder / "downloads/table.tsv", sep="\t"), data)


# As in QIIME 2 View, only the worker knows the page's addresses: the server has no "/_/".
WORKER = """onactivate = (event) => event.waitUntil(clients.claim());
onfetch = (event) => event.respondWith(fetch(event.request.url.replace("/_/", "/report/")));"""
VIEWER = """<iframe id="frame" width="1200" height="800"></iframe><script>
navigator.serviceWorker.oncontrollerchange = () => { frame.src = "_/index.html"; };
navigator.serviceWorker.register("worker.js");
</script>"""


@pytest.fixture
def viewer(tab, tmp_path):
    """A tab that shows `tmp_path / "report"` in an iframe, behind a service worker."""
    (tmp_path / "worker.js").write_text(WORKER)
    (tmp_path / "index.html").write_text(VIEWER)
    (tmp_path / "report").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        page = tab.context.browser.new_page(base_url=f"http://127.0.0.1:{server.server_port}")
        yield page
        page.close()
        server.shutdown()


def test_downloads_work_from_disk_and_behind_a_service_worker(viewer, open_page, tmp_path):
    bars = plots.ranked_bars(AWKWARD.index, AWKWARD["x"], "x")
    folder = write_blocks(
        tmp_path / "report",
        Figure(name="bars", title="Bars", data=AWKWARD, meanings=ANY, plot=bars),
        Download("network.graphml", "GraphML", "<graphml>β</graphml>"),
        table_of(LONG),
    )
    viewer.goto("/")
    on_disk = open_page(folder)
    for page, report in ((on_disk, on_disk), (viewer, viewer.frame_locator("iframe"))):
        report.locator("[data-state=drawn]").wait_for()
        report.get_by_text("Columns").first.click()
        for label, name in (("full table", "bars.tsv"), ("GraphML", "network.graphml")):
            saved = download(page, report.get_by_text(label, exact=True).first)
            page.keyboard.press("Escape")
            assert saved == (name, (folder / "downloads" / name).read_bytes().decode())
        assert download(page, report.locator("button.svg"))[0] == "bars.svg"
        report.get_by_placeholder("Find").fill("row1150")
        report.get_by_text("1150full").wait_for()


def test_backticks_show_as_code_and_what_they_hold_stays_text(show):
    page = show(Text("Give `subjects`, or `x <b>y`; it`s one` tick."))
    assert page.locator("code").all_inner_texts() == ["subjects", "x <b>y"]
    assert page.inner_text("section p") == "Give subjects, or x <b>y; it`s one` tick."


def test_the_columns_panel_closes_on_escape_and_on_a_click_elsewhere(show):
    page = show(table_of(AWKWARD))
    panel = page.locator(".meanings dl")
    for leave in (lambda: page.keyboard.press("Escape"), page.locator("h1").click):
        page.click(".meanings summary")
        panel.click()
        assert panel.is_visible()
        leave()
        assert panel.is_hidden()


def test_find_reaches_the_lineage_and_ids_can_be_shown_without_hovering(show):
    taxonomy = pd.Series({"0700full": "p__Bacteroidetes; g__Alistipes"})
    page = show(table_of(LONG, hover={"name": "id"}), taxonomy=taxonomy)
    page.fill("input[type=search]", "bacteroidetes")
    page.get_by_text("1–1 of 1", exact=True).wait_for()
    assert page.locator("td").all_inner_texts() == ["row700", "600"]
    page.get_by_label("Show id and lineage").check()
    assert page.locator("td small").all_inner_texts() == ["0700full", taxonomy.iloc[0]]
    saved = pd.read_csv(page.folder / "downloads/table.tsv", sep="\t")
    assert saved["lineage"].dropna().tolist() == taxonomy.tolist()


def test_the_box_that_shows_ids_says_so_whatever_their_columns_are_called(show):
    pairs = pd.DataFrame({"name": ["A"], "feature": ["a"], "other": ["B"], "neighbor": ["b"]})
    page = show(table_of(pairs, hover={"name": "feature", "other": "neighbor"}))
    page.get_by_label("Show id", exact=True).check()
    assert page.locator("td small").all_inner_texts() == ["a", "b"]


def test_what_was_left_out_is_counted_and_named_briefly_unless_it_is_withheld():
    lineage = "k__Bacteria;p__Firmicutes;c__Clostridia;o__Clostridiales;f__Lachnospiraceae;g__Dorea"
    rare = LeftOut(noun="feature", reason="too rare", ids=(lineage,))
    shallow = LeftOut(noun="sample", reason="too shallow", ids=("s1", "s2"))
    of_model = Record(left_out=(rare, replace(shallow, ids=(WITHHELD,) * 2)))
    facts, download = record_blocks(of_model)
    assert list(facts.facts.values()) == ["1: 'Dorea'", "2"]
    assert download.content["id"].tolist() == [lineage]
    facts, _ = record_blocks(of_model, Record(left_out=(rare, shallow)))
    assert list(facts.facts.values()) == ["1: 'Dorea'", "2: 's1', 's2'"]


def test_no_line_ends_inside_a_p_value(show):
    page = show(*(Text(f"{'i' * length} (p < 0.001).") for length in range(270, 380, 2)))
    lines = page.locator("p span").evaluate_all("all => all.map(s => s.getClientRects().length)")
    assert lines == [1] * 55


def test_a_p_value_in_a_tile_is_set_like_the_text_around_it(show):
    page = show(Stats([Stat("Taxa", "7", "at q ≤ 0.05; each once")]))
    style = "e => ['margin', 'color', 'fontSize'].map(name => getComputedStyle(e)[name])"
    assert page.locator("small span").inner_text() == "q ≤ 0.05"
    assert page.locator("small span").evaluate(style) == page.locator("small").evaluate(style)
