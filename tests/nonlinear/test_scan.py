"""`compare_ordinations`, its shards, and the calibration of its p-value."""

import numpy as np
import pandas as pd
import pytest
import qiime2
import skbio
from scipy.spatial.distance import pdist
from sklearn.linear_model import LinearRegression

from benchmarks.results.ordination import false_alarms
from q2_nonlinear.actions.scan import compare_ordinations
from q2_nonlinear.algorithms.ranking import Separation, p_values
from q2_nonlinear.algorithms.settings import GRIDS
from q2_nonlinear.analyses.separability import Separability
from q2_nonlinear.reports import separability as report
from q2_patterns.plugin.examples import FEATURE_IDS, SAMPLE_IDS, simulated_metadata, simulated_table
from q2_patterns.plugin.sharding import run_shards
from tests.support import build
from tests.support.gastric import AMIR4, MUCOSA

NONLINEAR = build.actions("nonlinear")
COUNTS = simulated_table().matrix_data.T.toarray()
GROUP, SUBJECT = (simulated_metadata().get_column(name) for name in ("group", "subject"))


def distance_artifact(rows=slice(None)):
    matrix = skbio.DistanceMatrix(pdist(COUNTS[rows], "canberra"), SAMPLE_IDS[rows])
    return qiime2.Artifact.import_data("DistanceMatrix", matrix)


def test_grids_skip_what_a_metric_cannot_tell_apart():
    names = [setting.name for setting in GRIDS["paper"].settings(n_samples=10)]
    assert len(names) == len(set(names))
    assert [name for name in names if name.startswith("ncMCE")] == [
        "ncMCE (Pearson, log)",
        "ncMCE (Spearman, log)",
        "ncMCE (Pearson, none)",
        "ncMCE (Pearson, feature-sum)",
        "ncMCE (Spearman, feature-sum)",
    ]
    assert {"Isomap (9 neighbours, log)", "t-SNE (perplexity 7, log)"} <= set(names)
    assert not {"Isomap (10 neighbours, log)", "t-SNE (perplexity 10, log)"} & set(names)


def test_the_papers_grid_finds_its_headline_and_warns_of_depth(shared):
    pcoa, scores = NONLINEAR["compare_ordinations"](
        shared.table_artifact(MUCOSA),
        shared.column(MUCOSA, "group"),
        grid="paper",
        neighbors=[18],
        perplexities=[20.0],
        positive_classes=["PPI", "HPpos"],
    )
    result = scores.view(Separability)
    assert result.best["ordination"] == "ncMCE (Pearson, feature-sum)"
    psi = result.ranking.set_index("ordination")["psi"]
    assert (round(psi.iloc[0], 4), round(psi["ncPCA (relative)"], 4)) == (0.9139, 0.8459)
    assert round(psi["Isomap (18 neighbours, none)"], 3) == 0.874
    assert result.best["p_value"] < 0.01
    assert "'feature-sum', which leaves differences in read depth" in result.record.cautions[0]
    assert result.lda.training_error < result.lda.held_out_error
    delivered = pcoa.view(skbio.OrdinationResults).samples.to_numpy()
    assert delivered == pytest.approx(result.maps[0].coordinates.to_numpy())


def test_the_report_shows_that_pca_is_best_on_soils(shared, open_page):
    table, classes = shared.table_artifact("soils-88"), shared.column("soils-88", "ph-class")
    _, scores = NONLINEAR["compare_ordinations"](table, classes, permutations=99)
    page = open_page(NONLINEAR["plot_separability"](scores)[0])
    assert page.inner_text(".answer").startswith("Of the 20 ordinations tried, PCA (")
    assert "wins" not in page.inner_text("body")
    assert "Spanning tree" in page.inner_text("body")


def test_bray_curtis_leads_unless_another_ordination_is_clearly_better(shared):
    def titles(table, classes):
        _, result = compare_ordinations(table, classes, permutations=99)
        assert result.beats_chance and result.best["ordination"] != result.familiar.name
        return result.best["ordination"], [figure.title for figure in report.maps(result, ())]

    best, (first, second, *_) = titles(shared.table("soils-88"), shared.column("soils-88", "ph"))
    assert (first, second) == ("PCoA (Bray-Curtis, relative)", f"Best ordination: {best}")

    # Proportions follow a few abundant features, which here are all noise.
    rng = np.random.default_rng(0)
    means = np.hstack([3000 * rng.lognormal(0, 0.5, (60, 3)), np.full((60, 30), 5.0)])
    means[:30, 3:18] *= 5
    best, found = titles(build.table(rng.poisson(means)), build.column("a" * 30 + "b" * 30))
    assert found[0] == f"Best ordination: {best}" and found[-1] == "PCoA (Bray-Curtis, relative)"


def test_the_answer_says_whether_it_scores_samples_or_subjects():
    for subjects in (SUBJECT, None):
        options = {"subjects": subjects, "independent_samples": subjects is None}
        _, result = compare_ordinations(simulated_table(), GROUP, permutations=19, **options)
        assert ("subjects' means" in report.finding(result).answer) == (subjects is not None)


def test_corrected_p_is_calibrated_where_the_papers_is_not(shared):
    rates = false_alarms(2000, grid="paper", methods=["mce"])
    assert 0.03 < rates["corrected"] < 0.07
    assert rates["the winner's own"] > 0.2


def test_the_delivered_p_value_is_uniform_on_labels_drawn_per_subject():
    rng, table = np.random.default_rng(0), simulated_table()
    options = {"normalizations": ["relative"], "metrics": ["pearson"], "permutations": 39}
    winners = pd.DataFrame(
        compare_ordinations(
            table,
            build.column(np.repeat(rng.permutation(["a", "b"] * 12), 2), SAMPLE_IDS),
            subjects=SUBJECT,
            random_state=seed,
            **options,
        )[1].best
        for seed in range(60)
    )
    assert (winners["p_value"] <= 0.05).mean() <= 0.1
    assert 0.42 < winners["p_value"].mean() < 0.6
    assert winners["uncorrected_p"].mean() < 0.35


def test_depth_order_and_threads_change_nothing():
    scaled = COUNTS * np.linspace(0.3, 7, len(COUNTS))[:, np.newaxis]
    other = build.table(scaled[::-1, ::-1], SAMPLE_IDS[::-1], FEATURE_IDS[::-1])
    (pcoa, scores), (other_pcoa, other_scores) = (
        compare_ordinations(table, GROUP, subjects=SUBJECT, permutations=99, n_jobs=n_jobs)
        for table, n_jobs in ((simulated_table(), 1), (other, 2))
    )
    pd.testing.assert_frame_equal(pcoa.samples, other_pcoa.samples)
    pd.testing.assert_frame_equal(scores.scores, other_scores.scores)
    assert scores.lda == other_scores.lda


def test_a_shallower_class_is_no_finding_even_through_given_distances():
    rng = np.random.default_rng(0)
    depths = np.repeat([100, 1000], 30) * np.exp(rng.normal(0, 0.4, 60))
    counts = rng.poisson(np.outer(depths, rng.dirichlet(np.ones(300))))
    classes = build.column("a" * 30 + "b" * 30)
    jaccard = skbio.DistanceMatrix(pdist(counts > 0, "jaccard"), classes.ids)
    matched, kept = (
        compare_ordinations(build.table(counts), classes, [jaccard], permutations=99, depth=depth)[
            1
        ]
        for depth in ("match", "keep")
    )
    assert kept.beats_chance and kept.record.depth.confounded
    assert not matched.beats_chance


def test_a_flattering_ordination_does_not_hide_another():
    rng = np.random.default_rng(0)
    flattering = Separation.of_number(0.5, rng.normal(0.7, 0.1, 999))
    honest = Separation.of_number(0.6, rng.normal(0.1, 0.02, 999))
    assert p_values([flattering, honest], False, stratified=True)[:, 0] == pytest.approx(
        [1, 0.001], abs=0.01
    )


def test_the_paired_gastric_fluid_study_is_significant_over_the_whole_scan(shared):
    ppi, subject = (shared.column(AMIR4, name) for name in ("ppi", "subject"))
    _, result = compare_ordinations(shared.table(AMIR4), ppi, subjects=subject)
    assert result.best["p_value"] == 10 / 256


def test_two_subjects_do_not_make_every_picture_perfect(shared):
    site, subject = (shared.column("moving-pictures", name) for name in ("body-site", "subject"))
    _, result = compare_ordinations(shared.table("moving-pictures"), site, subjects=subject)
    assert 0.8 < result.best["psi"] < 0.9  # The two palms overlap.
    assert result.beats_chance or "can hardly tell" in report.finding(result).answer


def test_the_scan_follows_ph_as_a_number(shared, open_page):
    table, ph = shared.table_artifact("soils-88"), shared.column("soils-88", "ph")
    pcoa, scores = NONLINEAR["compare_ordinations"](table, ph, permutations=99)
    axes = pcoa.view(skbio.OrdinationResults).samples.iloc[:, :2]
    ranks = ph.to_series()[axes.index].rank()
    best = scores.view(pd.DataFrame).iloc[0]
    assert (best["measure"], best["p_value"]) == ("r2", 0.01)
    assert (
        0.8 < best["psi"] == pytest.approx(LinearRegression().fit(axes, ranks).score(axes, ranks))
    )
    assert "follows ph best" in open_page(NONLINEAR["plot_separability"](scores)[0]).inner_text(
        ".answer"
    )


def test_merged_shards_equal_the_whole_scan():
    arguments = {
        "table": build.table_artifact(simulated_table()),
        "metadata": GROUP,
        "distance_matrices": [distance_artifact()],
        "names": ["<b>Canberra"],
        "normalizations": ["relative"],
        "metrics": ["pearson"],
        "measure": "p",
        "permutations": 49,
    }
    whole = NONLINEAR["compare_ordinations"](**arguments)
    parts = run_shards(NONLINEAR["_scan_shard"], 7, **arguments)  # One more than there are tasks.
    merged = NONLINEAR["_merge_scans"](parts[::-1])
    ours, theirs = merged.scores.view(Separability), whole.scores.view(Separability)
    for name in ("scores", "references", "null", "pairs"):
        pd.testing.assert_frame_equal(getattr(ours, name), getattr(theirs, name), check_exact=True)
    assert (ours.lda, ours.record) == (theirs.lda, theirs.record)
    points = [result.pcoa.view(skbio.OrdinationResults).samples for result in (merged, whole)]
    pd.testing.assert_frame_equal(*points, check_exact=True)
    assert ours.ranking["psi"].is_monotonic_increasing
    assert "ncMCE (<b>Canberra)" in set(ours.ranking["ordination"])

    with pytest.raises(ValueError, match="Each of the shards 0 to 6"):
        NONLINEAR["_merge_scans"](parts[1:])
    (stranger,) = NONLINEAR["_scan_shard"](**arguments, shard=0, n_shards=7, random_state=1)
    with pytest.raises(ValueError, match="different inputs or parameters"):
        NONLINEAR["_merge_scans"]([stranger, *parts[1:]])


def test_signed_values_leave_out_bray_curtis_and_mce_unrolls_the_swiss_roll(shared):
    roll = "swiss-roll-tripartite"
    options = {"normalizations": ["none"], "metrics": ["euclidean"], "permutations": 19}
    _, result = compare_ordinations(shared.table(roll), shared.column(roll, "group"), **options)
    assert result.best["kind"] == "nonlinear" and result.best["psi"] > 0.97
    assert result.record.left_out[0].ids == ("PCoA (Bray-Curtis, none)",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names": ["one", "two"]}, "each of 1 matrix, and it has .one., .two."),
        ({"methods": ["pca"]}, "Only MCE and PCoA use `distance_matrices`"),
        ({"distance_matrices": None, "methods": ["isomap"], "neighbors": [48]}, "No ordination"),
        ({"distance_matrices": slice(1, None)}, "not found in the distances 'matrix 1'.* 'S01'"),
    ],
)
def test_errors_name_the_cause(options, message):
    rows = options.get("distance_matrices", slice(None))
    options = options | {"distance_matrices": rows and [distance_artifact(rows)]}
    with pytest.raises(ValueError, match=message):
        NONLINEAR["compare_ordinations"](build.table_artifact(simulated_table()), GROUP, **options)


def test_the_smallest_study_gets_a_page(open_page):
    table = build.table_artifact(COUNTS[:4])
    _, scores = NONLINEAR["compare_ordinations"](table, build.column("aabb"))
    page = open_page(NONLINEAR["plot_separability"](scores)[0])
    assert "This design cannot tell" in page.inner_text(".answer")
