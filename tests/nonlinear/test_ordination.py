"""`mce`, `mce_from_distances`, `mc_distance`, `ordinate` and `plot_ordination`."""

import numpy as np
import pandas as pd
import pytest
import qiime2
import qiime2.sdk
import skbio
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.manifold import Isomap

from q2_patterns.linalg.ordination import orient
from q2_patterns.plugin.examples import IS_CASE, simulated_metadata, simulated_table
from q2_patterns.runtime import memory
from tests.support import build, pages
from tests.support.build import AWKWARD_IDS

NONLINEAR = build.actions("nonlinear")
COUNTS = simulated_table().matrix_data.T.toarray()


def coordinates(action, source, **options):
    source = build.table_artifact(source) if isinstance(source, np.ndarray) else source
    return NONLINEAR[action](source, **options).pcoa.view(skbio.OrdinationResults).samples


def distance_artifact(condensed, ids):
    return qiime2.Artifact.import_data("DistanceMatrix", skbio.DistanceMatrix(condensed, ids))


def test_mc_distance_walks_round_a_corner():
    corner = distance_artifact([4.0, 10.0, 9.0], ["c", "b", "a"])
    for transform, (ab, bc) in {"none": (9, 4), "sqrt": (3, 2), "log": np.log([10, 5])}.items():
        (found,) = NONLINEAR["mc_distance"](corner, transform=transform)
        found = found.view(skbio.DistanceMatrix)
        assert found.ids == ("a", "b", "c")
        assert found.condensed_form() == pytest.approx([ab, ab + bc, bc])


def test_mce_of_a_table_equals_mce_of_its_distances_in_any_order():
    ids = [f"s{row:04}" for row in range(len(COUNTS))]
    matrix = distance_artifact(pdist(COUNTS[::-1], "braycurtis"), ids[::-1])
    options = {"centered": True, "transform": "log"}
    pd.testing.assert_frame_equal(
        coordinates("mce_from_distances", matrix, **options),
        coordinates("mce", COUNTS, normalization="none", metric="braycurtis", **options),
    )


@pytest.mark.parametrize(
    ("method", "model"),
    [("pca", PCA(3, svd_solver="full")), ("isomap", Isomap(n_components=3, n_neighbors=10))],
)
def test_baselines_agree_with_scikit_learn(method, model):
    values = np.random.default_rng(0).random((90, 5)) * [5, 4, 3, 2, 1]
    found = coordinates("ordinate", values, method=method, normalization="none")
    assert found.to_numpy() == pytest.approx(orient(model.fit_transform(values)), abs=1e-8)


def test_pcoa_agrees_with_scikit_bio_on_shares_too():
    wanted = skbio.stats.ordination.pcoa(skbio.DistanceMatrix(pdist(COUNTS)))
    options = {"method": "pcoa", "metric": "euclidean", "normalization": "none"}
    (found,) = NONLINEAR["ordinate"](build.table_artifact(COUNTS), **options)
    found = found.view(skbio.OrdinationResults)
    assert found.samples.to_numpy() == pytest.approx(orient(wanted.samples.to_numpy()[:, :3]))
    assert list(found.proportion_explained) == pytest.approx(list(wanted.proportion_explained)[:3])


def test_isomap_joins_separate_pieces_and_keeps_duplicates_together():
    line = np.array([1, 1, 2, 3, 101, 102, 103.0])
    found = coordinates(
        "ordinate", line[:, np.newaxis], method="isomap", neighbors=1, normalization="none"
    )
    assert squareform(pdist(found))[0] == pytest.approx(line - 1, abs=1e-9)


@pytest.mark.parametrize("method", ["sammon", "tsne"])
def test_iterative_maps_keep_groups_apart_whatever_the_depth(method):
    options = {"method": method, "perplexity": 10.0, "number_of_dimensions": 2}
    found = coordinates("ordinate", COUNTS, **options)
    nearest = squareform(pdist(found)).argsort(axis=1)[:, 1]
    assert (IS_CASE[nearest] == IS_CASE).mean() > 0.9
    deeper = COUNTS * np.linspace(0.3, 7, len(COUNTS))[:, np.newaxis]
    pd.testing.assert_frame_equal(coordinates("ordinate", deeper, **options), found)


def test_emperor_accepts_every_method_even_on_a_line():
    plugins = qiime2.sdk.PluginManager().plugins
    if "emperor" not in plugins:
        pytest.skip("needs q2-emperor, which only Debian's lane has")
    table = build.table_artifact(np.arange(1.0, 7)[:, np.newaxis])
    metadata = qiime2.Metadata(build.column("aaabbb").to_dataframe())
    plain = {"normalization": "none", "metric": "euclidean"}
    results = [NONLINEAR["mce"](table, centered=True, **plain)] + [
        NONLINEAR["ordinate"](table, method=method, neighbors=2, perplexity=2.0, **plain)
        for method in ("pca", "pcoa", "sammon", "isomap", "tsne")
    ]
    for (pcoa,) in results:
        assert pcoa.view(skbio.OrdinationResults).samples.shape == (6, 2)
        assert str(plugins["emperor"].actions["plot"](pcoa, metadata)[0].type) == "Visualization"


@pytest.mark.parametrize(
    ("action", "values", "options", "message"),
    [
        ("mce", [[1, 2, 3], [4, 4, 4], [3, 1, 1]], {}, "no correlation.*'s0001'"),
        ("mce", [[1, 2, 3], [0, 0, 0], [3, 1, 1]], {}, "no reads.*'s0001'"),
        ("mce", [[1, 2, 3], [3, 6, 9], [7, 14, 21]], {}, "No two samples differ"),
        ("ordinate", [[1, 2, 3], [3, 6, 9], [7, 14, 21]], {}, "No two samples differ"),
        ("mce", [[1, -2], [3, 1]], {"normalization": "none", "metric": "jaccard"}, "abund.*s0000"),
        ("ordinate", COUNTS, {"metric": "jaccard"}, "set `method` to 'pcoa'"),
        ("ordinate", COUNTS, {"method": "pcoa", "centered": False}, "Only PCA"),
        ("ordinate", COUNTS, {"method": "isomap", "neighbors": 48}, "`neighbors` is 48.*48"),
        ("ordinate", COUNTS[:9], {"method": "tsne"}, "`perplexity` is 30.*9"),
        ("ordinate", COUNTS, {"method": "tsne", "number_of_dimensions": 4}, "at most 3 axes"),
    ],
)
def test_errors_name_the_cause(action, values, options, message):
    with pytest.raises(ValueError, match=message):
        coordinates(action, np.array(values), **options)


def test_negative_distances_are_refused():
    with pytest.raises(ValueError, match="negative.*'a', 'c'"):
        NONLINEAR["mc_distance"](distance_artifact([1.0, -1.0, 1.0], list("abc")))


def test_only_methods_that_need_a_square_matrix_are_refused_for_memory(monkeypatch):
    table = build.table_artifact(np.random.default_rng(0).random((400, 5)))
    monkeypatch.setattr(memory, "available_memory", lambda: 8 * 400**2 - 1)
    assert coordinates("mce", table).shape == (400, 3)
    with pytest.raises(MemoryError, match="400 samples.*set `methods` to mce and pca"):
        coordinates("ordinate", table, method="pcoa")


def test_page_draws_one_axis_and_keeps_awkward_text(open_page):
    ids = AWKWARD_IDS
    table = build.table_artifact(COUNTS[: len(ids)], ids)
    (pcoa,) = NONLINEAR["mce"](table, number_of_dimensions=1)
    assert list(pcoa.view(skbio.OrdinationResults).samples.index) == sorted(ids)
    columns = pd.DataFrame({"age": range(10), "<b>": ids}, index=pd.Index(ids, name="id"))
    (shown,) = NONLINEAR["plot_ordination"](pcoa, qiime2.Metadata(columns), color_by="<b>")
    page = open_page(shown)
    assert "10 samples on 1 axis" in page.inner_text(".answer")
    legend = page.locator(".legendtitletext, .legendtext").all_text_contents()
    assert set(legend) == {"<b>", *(f"{name} (1)" for name in ids)}
    assert "<img" not in pages.download_svg(page)


def test_page_stops_on_an_unknown_column_or_sample():
    (pcoa,) = NONLINEAR["mce"](build.table_artifact(simulated_table()))
    metadata = simulated_metadata()
    with pytest.raises(ValueError, match="`color_by` names 'Group'.*'group'"):
        NONLINEAR["plot_ordination"](pcoa, metadata, color_by="Group")
    with pytest.raises(ValueError, match="1 sample not found.*'S01'"):
        NONLINEAR["plot_ordination"](pcoa, metadata.filter_ids(metadata.ids[1:]))
