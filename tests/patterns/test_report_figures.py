import numpy as np
import pandas as pd
import pytest

from q2_patterns.report import Card, Figure, plots
from q2_patterns.report.scatter import scatter_widget
from tests.support.pages import svg_texts

POINTS = pd.DataFrame(
    np.random.default_rng(0).multivariate_normal([1, 2], [[2, 1], [1, 1]], 12), columns=["x", "y"]
)
METADATA = pd.DataFrame(
    {
        "group": [*"aaaaaabbbb", None, None],
        "subject": [*"ppp", *"qqq", *"rrr", *"sss"],
        "day": [3, 1, 2] * 4,
        "site": [*"uv"] * 6,
    }
)


def traces(page, name):
    every = page.evaluate("document.querySelector('.drawing').data")
    return [trace for trace in every if name in (trace.get("name"), trace["mode"])]


def test_every_curve_and_every_class_has_a_colour_of_its_own():
    names = [f"model {number}" for number in range(100)]
    data = pd.DataFrame({"model": names, "x": 0, "y": 0})
    lines = [trace["line"] for trace in plots.curves(data, "x", "y", "x", "y", by="model").traces]
    assert len({line["color"] for line in lines}) == 100
    assert lines[8]["dash"] != lines[0]["dash"]
    assert len(set(plots.class_colors(names).values())) == 100


@pytest.mark.parametrize("values", [[0.1, 0.5, 9], [-1, 0.001, 5], [0, 0]])
def test_abundances_within_two_decades_or_below_zero_keep_a_plain_axis(values):
    drawn, axis = plots.abundance_axis(values, "share")
    assert (drawn.tolist(), axis) == (values, plots.axis("share"))


def test_beside_zeros_one_decade_gets_a_log_axis_with_ticks_enough_for_a_scale():
    _, axis = plots.abundance_axis([0, 0.12, 5], "share")
    assert (axis["type"], axis["ticktext"]) == ("log", ["0", "0.3", "1", "3"])


def test_a_saved_figure_has_its_title_its_legends_title_and_a_log_axis_with_zero(show):
    data = pd.DataFrame({"share": [0, 0.0002, 0.01, 0.3], "higher_in": [*"aabb"]})
    boxes = plots.boxes(data["share"], data["higher_in"], "share", abundances=True)
    bars = plots.ranked_bars([*"wxyz"], data["share"], "share", groups=data["higher_in"])
    shared = {"data": data, "meanings": {"*": "Anything."}}
    page = show(
        Card("Blautia", [Figure(name="boxes", title="By class", plot=boxes, **shared)]),
        Figure(name="bars", title="Bars", plot=bars, **shared),
    )
    assert svg_texts(page, 0) >= {"Blautia: By class", "share (log scale)", "0", "0.001", "0.1"}
    assert -np.inf < boxes.traces[0]["y"][0] < boxes.traces[0]["y"][1] == np.log10(0.0002)
    assert svg_texts(page, 1) & {"<i>Title", "Bars", "higher in"} == {"Bars", "higher in"}


def test_points_are_coloured_and_shaped_by_any_column(show):
    page = show(
        scatter_widget("two", "Two", POINTS, METADATA, tree=np.array([[0, 1], [1, 2]])),
        scatter_widget("one", "One axis", POINTS[["x"]], METADATA),
    )
    assert svg_texts(page) >= {"Two", "group", "a (6)", "b (4)", "no value (2)"}
    assert len(traces(page, "lines")) == 5  # The tree, and two densities for each group.
    page.get_by_label("Spanning tree").uncheck()
    page.get_by_label("Colour").first.select_option(label="day")
    page.get_by_label("Shape").first.select_option(label="site")
    assert traces(page, "lines") == []
    marker = traces(page, "markers")[0]["marker"]
    assert marker["color"] == METADATA["day"].tolist()
    assert marker["symbol"] == ["circle", "triangle-up"] * 6
    in_legend = [trace["marker"]["symbol"] for trace in traces(page, "markers")[-2:]]
    assert in_legend == ["circle-open", "triangle-up-open"]
    assert svg_texts(page) >= {"day", "site", "u (6)", "v (6)"}


def test_an_ellipse_holds_95_percent_of_the_groups_normal_cloud(show):
    page = show(scatter_widget("two", "Two", POINTS, METADATA, ellipses=True))
    first, _ = traces(page, "ellipse")
    offsets = np.c_[first["x"], first["y"]] - POINTS[:6].mean().to_numpy()
    distances = (offsets @ np.linalg.inv(POINTS[:6].cov()) * offsets).sum(axis=1)
    assert distances == pytest.approx(5.9915, abs=1e-3)  # Of chi-square with 2 degrees of freedom.


def test_lines_join_a_subjects_samples_in_order_or_else_to_their_centre(show):
    page = show(scatter_widget("two", "Two", POINTS, METADATA, join_by="subject", order_by="day"))
    x = POINTS["x"].to_numpy()

    def assert_path_starts(*expected):
        path = np.array(traces(page, "joins")[0]["x"], dtype=float)
        np.testing.assert_allclose(path[: len(expected)], expected, rtol=1e-5)

    assert_path_starts(x[1], x[2], x[0], np.nan, x[4])
    assert "Lines join each subject, by day." in svg_texts(page)
    page.get_by_label("in order of").select_option(label="none")
    assert_path_starts(x[:3].mean(), x[0], np.nan)
