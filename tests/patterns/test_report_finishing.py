"""Finishing a figure on the page: classes, titles, rows and width, and the files that result."""

import io
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.ndimage import uniform_filter

from q2_patterns.report import Figure, Row, Table, plots
from q2_patterns.report.colors import REFERENCE, study_colors
from q2_patterns.report.network import network_blocks
from q2_patterns.report.scatter import scatter_widget
from q2_patterns.results.network import Network
from q2_patterns.study import Record
from tests.support import pages

RECORD = Record(column="ill", class_sizes={"yes": 3, "no": 3}, reference_class="no")
SAMPLES = pd.DataFrame(
    {
        "ill": ["yes", "no"] * 3,
        "smokes": ["yes"] * 2 + ["no"] * 4,
        "percent": [0, 0.02, 1.5, 30, 4, 0.3],
        "x": np.arange(6.0),
    },
    index=pd.Index([*"uvwxyz"], name="id"),
)
COUNTS = pd.DataFrame([[5, 1], [2, 9]], index=["no", "yes"], columns=["no", "yes"])
TAXA = ["Blautia", "Dorea", "=Alistipes", "Veillonella"]


def figure(plot, title="A title"):
    return Figure(name="figure", title=title, plot=plot, data=SAMPLES, meanings={"*": "Anything."})


def forest():
    sizes = np.array([2.0, 1.0, -1.0, -1.5])
    plot = plots.ranked_points(
        TAXA,
        sizes,
        "log2 change, yes against no",
        groups=["yes", "yes", "no", "no"],
        lower=sizes - 0.5,
        upper=sizes + 0.25,
        legend="higher in",
    )
    return plots.with_line(plot, "x", 0, "no difference")


def boxes():
    return plots.boxes(
        SAMPLES["percent"], SAMPLES["ill"], "% of the sample", hover=SAMPLES.index, abundances=True
    )


def network():
    nodes = pd.DataFrame({"higher_in": ["yes", "no", "neither"]}, pd.Index([*"abc"], name="id"))
    edges = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "weight": [0.9, 0.5]})
    drawn = Network("Network", nodes, edges, False, RECORD, "r", "higher_in", None, "")
    return network_blocks(drawn, None, colors=plots.class_colors(RECORD.class_sizes))[0]


def every_kind():
    color = plots.class_colors(RECORD.class_sizes)["yes"]
    bar = {"type": "bar", "name": "yes", "x": ["yes"], "y": [0.5], "marker": {"color": color}}
    return [
        figure(forest()),
        figure(plots.Plot([bar, *boxes().traces], boxes().layout)),
        figure(plots.cross_table(COUNTS, "true class", "predicted class")),
        scatter_widget("map", "Map", SAMPLES[["x", "percent"]], SAMPLES[["ill", "smokes"]]),
        network(),
    ]


def pixels(png):
    """Rows x columns x red, green and blue."""
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), dtype=int)


def rendered(svg):
    done = subprocess.run(["rsvg-convert"], input=svg.encode(), capture_output=True, check=True)
    assert done.stderr == b""
    return pixels(done.stdout)


def drawn_tsv(page, number=0):
    text = pages.download(page, page.locator("figure").nth(number).locator("button.tsv"))[1]
    return pd.read_csv(io.StringIO(text), sep="\t")


def test_a_class_keeps_its_colour_and_the_reference_is_quiet():
    record = Record(class_sizes={"week 10": 9, "week 2": 5, "week 0": 7}, reference_class="week 2")
    expected = {"week 0": plots.VERMILION, "week 2": REFERENCE, "week 10": plots.BLUE}
    assert list(study_colors(record).items()) == list(expected.items())
    assert study_colors(replace(record, class_sizes=dict.fromkeys(expected, 1))) == expected
    assert REFERENCE not in study_colors(replace(record, reference_class=None)).values()


def test_an_ordination_without_an_outcome_colours_a_column_as_its_study_does(show):
    state = SAMPLES["ill"].map({"yes": "UC", "no": "healthy"}).mask(SAMPLES["x"] == 0, "CD")
    page = show(scatter_widget("map", "Map", SAMPLES[["x", "percent"]], state.to_frame()))
    traces = page.evaluate("document.querySelector('.drawing').data")
    drawn = {trace["name"]: trace["marker"]["color"] for trace in traces if "name" in trace}
    expected = {"healthy (3)": REFERENCE, "CD (1)": plots.VERMILION, "UC (2)": plots.BLUE}
    assert list(drawn.items()) == list(expected.items())


def test_classes_are_renamed_reordered_and_recoloured_once_for_the_page(show):
    page, label = show(*every_kind(), record=RECORD), "<b>Crohn's & co"
    assert "rgb(95, 99, 104)" in pages.download_svg(page, 1)
    page.locator("button.edit").first.click()
    page.get_by_label("Label of yes").fill(label)
    page.get_by_label("Label of no").fill("Healthy")
    page.get_by_label("Colour of yes").fill("#112233")
    page.get_by_title("Move yes up").click()

    texts = [pages.svg_texts(page, number) for number in range(5)]
    for number, suffix in enumerate(["", "", "", " (3)", ""]):
        assert texts[number] >= {label + suffix, "Healthy" + suffix}
        assert not texts[number] & {"yes", "no"}
    assert texts[0] >= {f"log2 change, {label} against Healthy", "no difference"}
    for number in (0, 1, 3, 4):
        svg = pages.download_svg(page, number)
        assert "#112233" in svg or "rgb(17, 34, 51)" in svg
        assert svg.index("Crohn") < svg.index("Healthy")
    cells = drawn_tsv(page, 2)
    counts = cells.set_index(["true class", "predicted class"])["written"]
    assert (counts[label, label], counts[label, "Healthy"], counts["Healthy", label]) == (9, 2, 1)
    layout = page.evaluate("document.querySelectorAll('.drawing')[2].layout")
    assert [layout[axis]["ticktext"][1] for axis in ("xaxis", "yaxis")] == ["Healthy"] * 2

    # Another column's "yes" is not the class.
    page.locator("figure").nth(3).locator("select").first.select_option(label="smokes")
    assert pages.svg_texts(page, 3) >= {"yes (2)", "no (4)"}
    assert page.locator("main b").count() == 0


def test_tables_give_the_classes_in_the_order_of_the_figures(show):
    rows = pd.DataFrame({"site": [*"aabb"], "class": ["yes", "no"] * 2, "n": [1, 2, 3, 4]})
    rows = rows.assign(**{"mean:yes": 10, "mean:no": 20})
    table = Table(name="t", title="T", data=rows, meanings={"*": "Anything."})
    table = replace(table, class_rows=["site", "class"], class_columns=["mean:"])
    page = show(figure(boxes()), table, record=RECORD)

    def lines():
        return [line.split() for line in page.locator("tr").all_inner_texts()]

    assert page.locator(".xtick > text").all_text_contents() == ["no", "yes"]
    assert lines()[0][3:] == ["mean:no", "mean:yes"]
    assert lines()[1:3] == [["a", "no", "2", "20", "10"], ["a", "yes", "1", "20", "10"]]
    assert [line[2] for line in lines()[3:]] == ["4", "3"]
    page.locator("button.edit").click()
    page.get_by_title("Move yes up").click()
    assert lines() == [list(rows), *rows.astype(str).to_numpy().tolist()]


def test_titles_are_edited_or_dropped_and_rows_are_chosen(show):
    page = show(figure(plots.with_rows_drawn(forest(), [1, 1, 1, 0])), record=RECORD)
    assert pages.svg_texts(page) & {"A title", *TAXA} == {"A title", *TAXA[:3]}
    page.locator("button.edit").click()
    page.get_by_label("Title", exact=True).fill("")
    page.get_by_label("X axis").fill("<i>fold")
    page.get_by_label("Draw Dorea").uncheck()
    page.get_by_label("Draw Veillonella").check()
    page.get_by_label("Label of Blautia").fill("B. wexlerae")
    page.get_by_label("Write the values").check()
    texts = pages.svg_texts(page)
    assert texts >= {"<i>fold", "Veillonella", "−1.50 (−2.00 to −1.25)"}
    assert not texts & {"A title", "Dorea"}

    table = drawn_tsv(page)
    assert list(table) == ["higher in", "row", "<i>fold", "lower", "upper"]
    assert table.fillna("").to_numpy().tolist() == [
        ["yes", "B. wexlerae", 2, 1.5, 2.25],
        ["no", "'=Alistipes", -1, -1.5, -0.75],
        ["no", "Veillonella", -1.5, -2, -1.25],
        ["line: no difference", "", 0, "", ""],
    ]
    page.keyboard.press("Escape")
    assert page.locator(".editor").is_hidden()
    page.locator(".legendtoggle").first.click()
    page.wait_for_function("document.querySelector('.drawing').data[0].visible === 'legendonly'")
    assert drawn_tsv(page)["row"].dropna().tolist() == ["B. wexlerae"]


def test_edits_outlast_a_reload_in_their_own_report_until_they_are_undone(show, tmp_path):
    page = show(figure(forest()), record=RECORD)
    untouched = pages.svg_texts(page)
    page.locator("button.edit").click()
    page.get_by_label("Label of yes").fill("Crohn's")
    page.get_by_label("Title", exact=True).fill("Mine")
    page.get_by_label("Draw Dorea").uncheck()
    page.locator(".editor select").select_option(label="one column")

    def after_writing(plot):
        pages.write_blocks(tmp_path, figure(plot), record=RECORD)
        page.reload()
        pages.wait_until_drawn(page)
        return pages.svg_texts(page) & {"Mine", "Crohn's", "Dorea", "yes"}

    assert after_writing(plots.with_layout(forest(), height=300)) == {"Dorea", "yes"}
    assert after_writing(forest()) == {"Mine", "Crohn's"}
    assert ElementTree.fromstring(pages.download_svg(page)).get("width") == "89mm"
    page.locator("button.edit").click()
    with page.expect_navigation():
        page.get_by_text("Undo all edits").click()
    pages.wait_until_drawn(page)
    assert pages.svg_texts(page) == untouched


def test_a_browser_that_refuses_storage_still_edits(show):
    page = show(figure(forest()), record=RECORD)
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('Refused'); }; }")
    page.locator("button.edit").click()
    page.get_by_label("Title", exact=True).fill("Mine")
    assert "Mine" in pages.svg_texts(page)


def test_bars_that_stand_at_the_classes_follow_them_whatever_their_colours(show):
    bars = [{"type": "bar", "name": name, "x": ["no", "yes"], "y": [1, 2]} for name in TAXA[:2]]
    stacked = plots.Plot(bars, {"xaxis": plots.axis("ill", type="category"), "barmode": "stack"})
    page = show(figure(stacked, "The share of yes at each total (← no, yes →)"), record=RECORD)
    page.locator("button.edit").click()
    page.get_by_label("Label of yes").fill("CD")
    page.get_by_title("Move yes up").click()
    assert "The share of CD at each total (← no, CD →)" in pages.svg_texts(page)
    left, right = (page.locator("g.xtick", has_text=name).bounding_box() for name in ("CD", "no"))
    assert left["x"] < right["x"]
    for title in ("To tell {} from no", "AUPR for {} on subjects", "(points to {})"):
        assert page.evaluate("withClassLabels", title.format("yes")) == title.format("CD")


def test_long_names_are_all_legible_in_one_column(show):
    sites = ["Antecubital_fossa", "Anterior_nares", "Retroauricular_crease"]
    taxa = [f"unclassified Comamonadaceae [0123456{number}]" for number in range(12)]
    sizes = np.linspace(-1, 1, 12)
    points = plots.ranked_points(
        taxa, sizes, "log2 ratio", groups=sites * 4, lower=sizes - 1, upper=sizes + 1, legend="in"
    )
    page = show(
        figure(plots.with_line(points, "x", 0, "no difference")),
        figure(plots.cross_table(pd.DataFrame(1, sites, sites), "true", "predicted")),
        figure(plots.boxes(sizes, sites * 4, "size")),
        figure(plots.heatmap(pd.DataFrame(0.5, taxa[:3], taxa), "r")),
    )
    for number, names in enumerate([[*taxa, *sites], sites * 2, sites, taxa + taxa[:3]]):
        page.locator("button.edit").nth(number).click()
        page.get_by_label("Millimetres").fill("85")
        page.keyboard.press("Enter")
        if number == 0:
            page.get_by_label("Write the values").check()
        svg = pages.download_svg(page, number)
        assert pages.illegible_texts(page, svg) == []
        # A name that is broken into lines loses the space at the break.
        written = "".join(ElementTree.fromstring(svg).itertext()).replace(" ", "")
        assert all(written.count(name.replace(" ", "")) == names.count(name) for name in names)
        data = page.locator(".drawing").nth(number).locator(".nsewdrag").bounding_box()
        assert data["width"] > 100 and data["height"] > 40

    page.get_by_title("Draw none of the columns").click()
    page.get_by_label(f"Draw {taxa[5]}").check()
    assert set(drawn_tsv(page, 3)["column"]) == {taxa[5]}


def test_a_table_of_intervals_fits_half_the_page(show):
    ends = {f"{name}{end}": [0.25] for name in "abcd" for end in ("", "_lower", "_upper")}
    table = Table(
        name="scores",
        title="Scores",
        data=pd.DataFrame({"class": ["Retroauricular_crease"], **ends}),
        formats=dict.fromkeys("abcd", "{:.2f}".format),
        intervals={name: (f"{name}_lower", f"{name}_upper") for name in "abcd"},
        meanings={"*": "Anything."},
    )
    page = show(Row([table, table]))
    assert page.locator("td").nth(1).inner_text() == "0.25 (0.25 to 0.25)"
    assert page.locator(".table").first.evaluate("(box) => box.scrollWidth <= box.clientWidth")


def test_texts_that_touch_or_are_cut_are_noticed(show):
    places = {"clear": (5, 20), "one": (5, 50), "other": (15, 52), "cut off": (90, 80)}
    texts = "".join(f'<text x="{x}" y="{y}">{text}</text>' for text, (x, y) in places.items())
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">{texts}</svg>'
    assert pages.illegible_texts(show(figure(forest())), svg) == ["one", "other", "cut off"]


def test_a_tsv_is_in_the_units_of_its_axes(show):
    shares = plots.with_layout(
        plots.ranked_bars(TAXA[:2], [0.25, 0.125], "prevalence"), xaxis={"tickformat": ".0%"}
    )
    page = show(figure(boxes()), figure(shares), record=RECORD)
    drawn = drawn_tsv(page).set_index("label").loc[SAMPLES.index]
    assert drawn["series"].tolist() == SAMPLES["ill"].tolist()
    assert drawn["% of the sample"].tolist() == pytest.approx(SAMPLES["percent"], rel=1e-5, abs=0)
    assert drawn_tsv(page, 1).to_dict("list") == {"row": TAXA[:2], "prevalence (%)": [25, 12.5]}


def test_a_column_wide_figure_is_89_mm_with_type_of_7_points(show):
    page = show(figure(forest()), network(), record=RECORD)
    for number in range(2):
        page.locator("button.edit").nth(number).click()
        page.locator(".editor select").select_option(label="one column")
        svg = ElementTree.fromstring(pages.download_svg(page, number))
        points_per_pixel = 89 / 25.4 * 72 / float(svg.get("viewBox").split()[2])
        assert (svg.get("width"), 12 * points_per_pixel) == ("89mm", pytest.approx(7, abs=0.02))
        assert "prints at 7.0 points" in page.locator(".editor").nth(number).inner_text()


def test_saved_figures_are_vectors_that_look_the_same_outside_a_browser(show, rsvg_convert):
    scores = pd.DataFrame([[0.5, -1, np.nan], [2, 0, 1]], index=TAXA[:2], columns=[*"pqr"])
    page = show(*every_kind(), figure(plots.heatmap(scores, "z", diverging=True)), record=RECORD)
    for number in range(6):
        svg = pages.download_svg(page, number)
        assert "<image" not in svg
        outside = rendered(svg)
        inside = pixels(page.locator(".drawing").nth(number).screenshot())
        # Under the title, and within the border. Blurring forgives the edges of letters.
        height, width = min(len(inside), len(outside)) - 4, outside.shape[1] - 4
        parts = (picture[-height:-2, 4:width].astype(float) for picture in (inside, outside))
        difference = uniform_filter(np.subtract(*parts), (12, 12, 1))
        assert np.abs(difference).max() < 60, number


def cloud(names, size=300):
    points = pd.DataFrame(np.random.default_rng(0).normal(size=(size, 3)), columns=[*"xyz"])
    points.index = points.index.map("s{}".format)
    columns = pd.DataFrame({"ill": np.resize(names, size), "age": range(size)}, points.index)
    return points, columns


def test_the_reference_is_drawn_first_unless_the_classes_are_numbered(show):
    record = Record(class_sizes={"UC": 2, "control": 2, "CD": 2}, reference_class="control")
    page = show(figure(plots.boxes(np.arange(6), [*record.class_sizes] * 2, "size")), record=record)
    assert page.locator(".xtick > text").all_text_contents() == ["control", "CD", "UC"]


def test_no_class_of_an_ordination_is_drawn_over_the_others(show):
    page = show(scatter_widget("map", "Map", *cloud(["yes", "no"])), record=RECORD)
    colors = page.locator(".scatterlayer .point").evaluate_all("all => all.map(p => p.style.fill)")
    assert len(colors) == 300
    assert pd.Series(colors[-50:]).value_counts().tolist() == [25, 25]


def test_an_ordination_in_one_column_keeps_its_width_and_its_menus_are_whole(show):
    points, columns = cloud(["Antecubital_fossa", "Anterior_nares", "Retroauricular_crease"])
    points = points.add_prefix("Kernel principal component ")
    page = show(scatter_widget("map", "Map", points, columns, ellipses=True))
    assert page.locator("select").nth(4).bounding_box()["width"] > 160
    page.locator("button.edit").click()
    page.locator(".editor select").select_option(label="one column")
    assert pages.illegible_texts(page, pages.download_svg(page)) == []
    whole, data = (page.locator(part).first.bounding_box() for part in (".drawing", ".nsewdrag"))
    assert data["width"] > 0.7 * whole["width"] and data["height"] > 200


def test_an_ordinations_tsv_holds_the_axes_and_the_groups_that_are_drawn(show):
    points, columns = cloud(["yes", "no"], 10)
    page = show(scatter_widget("map", "Map", points, columns), record=RECORD)
    page.locator("select").nth(5).select_option(label="z")
    page.locator(".legendtoggle").first.click()
    page.wait_for_function("document.querySelectorAll('.scatterlayer .point').length === 5")
    drawn = drawn_tsv(page).set_index("id")
    assert list(drawn) == ["x", "z", "ill"] and set(drawn["ill"]) == {"yes"}
    assert drawn["z"].to_dict() == pytest.approx(points["z"][::2].to_dict(), rel=1e-4)
