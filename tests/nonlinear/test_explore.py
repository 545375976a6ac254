import numpy as np
import pandas as pd
import qiime2
import skbio
from scipy.spatial.distance import pdist

from q2_nonlinear.analyses.networks import PCCorr
from q2_patterns.plugin import examples
from tests.support import build
from tests.support.networks import run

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

    last = open_page(results.visualization).locator("section").last.inner_text()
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
