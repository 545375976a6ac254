import numpy as np
import pandas as pd
import pytest
import qiime2
import skbio
from scipy.spatial.distance import pdist

from q2_nonlinear.analyses.networks import PCCorr
from q2_patterns.plugin import examples
from q2_patterns.report.blocks import Readings
from tests.support import build
from tests.support.networks import run
from tests.support.page_runs import run_with_pages

TABLE = examples.simulated_table()
METADATA = examples.simulated_metadata()
STUDY = {"metadata": METADATA.get_column("group"), "subjects": METADATA.get_column("subject")}


def explore(table=TABLE, **options):
    action = build.actions("nonlinear")["explore"]
    return action(table=build.table_artifact(table), **STUDY | {"permutations": 99} | options)


def test_gives_what_its_steps_give_whatever_the_shards_and_threads(open_page):
    results = explore(n_shards=3, n_jobs=2)
    apart = {"table": build.table_artifact(TABLE), "permutations": 99, **STUDY}
    scores = build.actions("nonlinear")["compare_ordinations"](**apart).scores
    assert results.scores.view(pd.DataFrame).equals(scores.view(pd.DataFrame))
    assert results.clusters.view(pd.Series).equals(run("mc_mcl", **apart).view(pd.Series))
    assert results.network.view(pd.DataFrame).equals(run("pc_corr", **apart).view(pd.DataFrame))

    page = open_page(results.visualization)
    assert page.inner_text(".answer").startswith(
        "The samples differ between case and control (p = 0.01)"
    )
    last = page.locator("section").last.inner_text()
    assert last.startswith("Methods")
    for expected in ("PC-corr", "Markov", "whole subjects", "doi:10.1038/s41467-021-22135-x"):
        assert expected in last


def test_takes_further_distances_and_survives_an_empty_network(open_page):
    distances = skbio.DistanceMatrix(pdist(TABLE.matrix_data.T.toarray()), examples.SAMPLE_IDS)
    results = explore(
        distance_matrices=[qiime2.Artifact.import_data("DistanceMatrix", distances)],
        names=["<mine>"],
        methods=["pcoa"],
        cutoff=1.0,
    )
    assert results.scores.view(pd.DataFrame)["ordination"].str.contains("<mine>").any()
    assert "the network is empty" in open_page(results.visualization).inner_text("main")


def test_values_that_are_already_transformed_reach_every_step():
    logs = np.log1p(TABLE.matrix_data.T.toarray())
    table = build.table(logs - logs.mean(axis=1, keepdims=True), examples.SAMPLE_IDS)
    results = explore(table, normalization="none", positive_class="control")
    assert results.network.view(PCCorr).poles == ("control", "case")
    assert results.scores.view(pd.DataFrame)["psi"][0] > 0.95


def test_a_number_is_explored_under_its_confounders(open_page):
    design = {"confounders": METADATA, "confounder_columns": ["group"], "methods": ["pca"]}
    results = explore(metadata=METADATA.get_column("age"), **design)
    assert set(results.scores.view(pd.DataFrame)["measure"]) == {"r2"}
    text = open_page(results.visualization).inner_text("main")
    assert "change with age" in text and text.count("allowing for group") >= 4


def test_time_reaches_the_test_and_the_ordination(open_page):
    visits = build.column([0, 1] * 24, examples.SAMPLE_IDS, "visit")
    page = open_page(explore(time=visits, methods=["pca"]).visualization)
    assert "change differently with visit" in page.inner_text(".answer")
    assert {"visit", "subject", "cluster"} <= set(
        page.locator("select").first.locator("option").all_text_contents()
    )


def test_results_of_another_table_are_refused_but_the_papers_grid_is_not():
    counts = TABLE.matrix_data.T.toarray() // np.where(examples.IS_CASE, 3, 1)[:, np.newaxis]
    shallow = build.table(counts, examples.SAMPLE_IDS)
    # The paper's normalisations keep depth, so only the scan goes unthinned.
    results = explore(shallow, grid="paper", methods=["pca"])
    other = build.table_artifact(counts[:, ::-1], examples.SAMPLE_IDS)
    clusters = run("mc_mcl", table=other, permutations=9, **STUDY)
    with pytest.raises(ValueError, match="`clusters` and `network` come from different tables"):
        build.actions("nonlinear")["plot_exploration"](results.scores, clusters, results.network)


@pytest.mark.parametrize(("n_visits", "reading"), [(3, "3 times"), (24, "a number")])
def test_every_step_reads_the_time_alike(n_visits, reading):
    samples = METADATA.to_dataframe()
    visits = samples.groupby("subject").cumcount() + pd.factorize(samples["subject"])[0]
    weeks = "week " + (visits % n_visits).astype(str)
    time = qiime2.CategoricalMetadataColumn(weeks.rename("visit"))
    given = {"table": build.table_artifact(TABLE), "time": time, "permutations": 19, **STUDY}
    _, (page,) = run_with_pages("nonlinear.explore", given)
    lines = [line for block in page.blocks(Readings) for line in block.decisions]
    of_time = [line for line in lines if "'visit'" in line.about]
    assert [line.reading for line in of_time] == [reading]
