import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy import sparse, stats
from sklearn.metrics import roc_auc_score

from q2_nonlinear.actions.association import associate
from q2_nonlinear.actions.pc_corr import pc_corr
from q2_nonlinear.algorithms import pc_corr as algorithm
from q2_nonlinear.algorithms.component_scan import compare_with_shuffles
from q2_nonlinear.analyses.networks import PCCorr
from q2_nonlinear.reports import pc_corr as report
from q2_patterns.data.normalization import NORMALIZATIONS
from q2_patterns.design.design import Design
from q2_patterns.plugin import examples
from tests.support import build
from tests.support.networks import NORMALIZATION_OF, reference_study, run

TABLE = examples.simulated_table()
COUNTS = TABLE.matrix_data.toarray().T
METADATA = examples.simulated_metadata()
GROUP, SUBJECT = METADATA.get_column("group"), METADATA.get_column("subject")


def example_table(counts):
    return build.table(counts, examples.SAMPLE_IDS, examples.FEATURE_IDS)


@pytest.mark.parametrize("row", range(7))
def test_gives_the_authors_networks(shared, row):
    case = shared.reference("nonlinear/pc-corr-cases.tsv").iloc[row]
    network = run(
        "pc_corr",
        **reference_study(case.case),
        normalization=NORMALIZATION_OF[case.normalisation],
        centered=bool(case.centred),
        component=int(case.component),
        cutoff=float(case.cutoff),
        positive_class=case.positive_group,
        permutations=9,
    ).view(PCCorr)

    nodes = shared.reference("nonlinear/pc-corr-nodes.tsv").query("case == @case.case")
    edges = shared.reference("nonlinear/pc-corr-edges.tsv").query("case == @case.case")
    feature = nodes.set_index("node")["feature"]
    nodes = nodes.set_index("feature")
    pole_of_loading = (
        network.nodes["loading"].gt(0).map({True: network.poles[0], False: network.poles[1]})
    )
    assert pole_of_loading.to_dict() == nodes["higher_in"].to_dict()
    assert network.nodes["loading"].to_dict() == pytest.approx(nodes["loading"].to_dict(), abs=1e-8)
    expected = {frozenset(feature[[e.node_i, e.node_j]]): e.weight for e in edges.itertuples()}
    found = {frozenset([e.source, e.target]): e.weight for e in network.edges.itertuples()}
    assert found == pytest.approx(expected, abs=1e-8)
    assert (len(network.nodes), len(network.edges)) == (case.nodes, case.edges)
    assert (len(network.tested), network.edges.frustrated.sum()) == (case.features, case.frustrated)
    against = network.nodes["loading"] * network.nodes["mean_difference"] <= 0
    assert against.sum() == case.nodes_against_mean_difference
    assert network.scan.largest_weight == pytest.approx(case.largest_weight, abs=1e-8)
    for measure in ("auc", "aupr", "mann_whitney_p"):
        assert network.scan.chosen[measure] == pytest.approx(case[measure], abs=1e-8)


def test_gives_the_scan_of_amir4_whose_best_row_is_no_better_than_chance(shared):
    network = run(
        "pc_corr",
        **reference_study("amir4"),
        normalization="none",
        scan_normalizations=list(NORMALIZATION_OF.values()),
        scan_centering=True,
        scan_components=16,
    ).view(PCCorr)
    expected = shared.reference("nonlinear/pc-corr-scan-amir4.tsv")
    keys = [expected.normalisation.map(NORMALIZATION_OF), expected.centred, expected.component]
    found = network.scan.rows.set_index(["normalization", "centered", "component"])
    assert len(found) == len(expected) == 215
    found = found.loc[list(zip(*keys, strict=True))].reset_index()
    np.testing.assert_allclose(100 * found.explained, expected.explained_percent, atol=1e-8)
    for measure in ("auc", "aupr", "mann_whitney_p"):
        stated = expected[measure].notna()
        np.testing.assert_allclose(found[measure][stated], expected[measure][stated], atol=1e-8)
    assert network.scan.chosen["mann_whitney_p"] == pytest.approx(0.0104, abs=1e-4)
    assert network.scan.chosen["p_value"] == pytest.approx(0.76, abs=0.04)


def test_page_of_amir4_gives_the_corrected_p_value_beside_the_papers(shared, open_page):
    network = run(
        "pc_corr",
        **reference_study("amir4"),
        subjects=shared.column("gastric-fluid-amir4", "subject"),
        normalization="log",
        centered=False,
        cutoff=0.75,
    )
    result = network.view(PCCorr)
    assert result.scan.chosen["component"] == 2
    assert "all 256 possible labellings, within subjects" in result.record.validation
    assert result.scan.cutoffs.iloc[0].tolist() == [0.75, 15, 25, 0]
    assert result.scan.cutoffs.iloc[-1].tolist() == [0.86, 0, 0, 0]
    corrected = result.scan.chosen["p_value"]
    assert corrected > 0.0105
    page = open_page(run("plot_network", network=network))
    assert f"p = {corrected:.2g}, corrected" in page.inner_text(".answer")
    assert result.scan.chosen["mann_whitney_p"] == pytest.approx(0.0104, abs=1e-4)
    graph = nx.read_graphml(page.folder / "downloads" / "network.graphml")
    assert dict(graph.nodes(data="higher_in", default="")) == result.nodes["higher_in"].to_dict()


def test_tiles_give_the_edges_of_the_whole_correlation_matrix(monkeypatch):
    monkeypatch.setattr(algorithm, "FEATURES_PER_TILE", 7)
    rng = np.random.default_rng(1)
    values, scaled = rng.poisson(2, (12, 60)).astype(float), rng.uniform(-1, 1, 60)
    bound = np.minimum.outer(np.abs(scaled), np.abs(scaled))
    weights = np.triu(np.corrcoef(values.T).clip(-bound, bound), 1)
    network = algorithm.pc_corr_network(sparse.csr_matrix(values), scaled, 0.3, n_jobs=2)
    np.testing.assert_array_equal(network.ends, np.argwhere(np.abs(weights) > 0.3))
    np.testing.assert_allclose(network.weights, weights[np.abs(weights) > 0.3])
    assert algorithm.largest_weight(values, scaled) == pytest.approx(np.abs(weights).max())

    monkeypatch.setattr(algorithm, "MAX_EDGES", 40)
    with pytest.raises(ValueError, match="over 40 edges.*Raise `cutoff`") as refusal:
        algorithm.pc_corr_network(values, scaled, 0.1)
    enough = float(str(refusal.value).split("(")[1].split()[0])
    assert 0 < algorithm.pc_corr_network(values, scaled, enough).weights.size <= 40


@pytest.mark.parametrize("sizes", [[8, 13], [5, 7, 9]])
def test_shuffled_statistic_is_the_mean_pairwise_auc_with_ties(sizes):
    rng = np.random.default_rng(2)
    scores, classes = (
        rng.integers(6, size=(21, 2)).astype(float),
        np.repeat(range(len(sizes)), sizes),
    )
    shuffles = Design.of_classes(classes).shuffles(5, rng)

    def mean_auc(values, labels):
        pairs = itertools.combinations([values[labels == code] for code in range(len(sizes))], 2)
        aucs = np.array([stats.mannwhitneyu(a, b).statistic / a.size / b.size for a, b in pairs])
        return np.maximum(aucs, 1 - aucs).mean()

    expected = [max(mean_auc(values, labels) for values in scores.T) for labels in shuffles.labels]
    np.testing.assert_allclose(
        compare_with_shuffles(scores, classes, shuffles).null_maxima, expected
    )


def test_corrected_p_value_holds_its_level_when_subjects_repeat():
    rng = np.random.default_rng(3)
    subjects = np.repeat(np.arange(12), 3)
    rejected = np.zeros(2)
    for _ in range(200):
        scores = rng.normal(size=(12, 5))[subjects] + 0.3 * rng.normal(size=(36, 5))
        classes = subjects % 2
        shuffles = Design.of_classes(classes, subjects).shuffles(99, rng)
        test = compare_with_shuffles(scores, classes, shuffles)
        rejected += [test.corrected_p_values.min() <= 0.05, test.own_p_values.min() <= 0.05]
    assert 3 <= rejected[0] <= 18 < rejected[1]


def test_depth_order_and_threads_change_nothing():
    rng = np.random.default_rng(4)
    # A feature with one count everywhere is constant only until a sample is scaled.
    counts = np.where(np.arange(examples.N_FEATURES) == 20, 7, COUNTS)
    scaled = example_table(counts * rng.integers(1, 9, (len(counts), 1)))
    for axis in ("sample", "observation"):
        scaled = scaled.sort_order(rng.permutation(scaled.ids(axis)), axis)
    one, other = (
        pc_corr(example_table(counts), GROUP, SUBJECT, depth="keep"),
        pc_corr(scaled, GROUP, SUBJECT, depth="keep", n_jobs=2),
    )
    assert len(one.edges) > 5
    for part in ("nodes", "edges", "tested"):
        pd.testing.assert_frame_equal(getattr(one, part), getattr(other, part), rtol=1e-9)
    pd.testing.assert_frame_equal(one.scan.rows, other.scan.rows, rtol=1e-9)


def test_a_signal_that_thinning_makes_is_no_finding():
    rng = np.random.default_rng(5)
    thinned = np.arange(40) % 2 == 0
    counts = rng.poisson(rng.lognormal(0, 1, 300), (40, 300))
    counts = rng.binomial(counts, np.where(thinned, 1 / 10, 1)[:, None])
    inputs = build.table(counts), build.column(np.where(thinned, "a", "b"))
    assert pc_corr(*inputs).scan.verdict == "no evidence"
    kept = pc_corr(*inputs, depth="keep")
    assert (kept.scan.verdict, kept.record.depth.confounded) == ("follows", True)


def test_a_confounder_makes_neither_the_component_nor_its_edges():
    rng = np.random.default_rng(7)
    far = np.arange(100) < 50
    is_case = np.where(far, np.arange(100) % 5 > 0, np.arange(100) % 5 == 0)
    values = rng.normal(size=(100, 30)) + 6 * np.outer(far, np.arange(30) < 10)
    site = qiime2.Metadata(build.column(np.where(far, "x", "y"), name="site").to_dataframe())
    column, options = build.column(np.where(is_case, "a", "b")), {"normalization": "none"}
    scan = pc_corr(build.table(values), column, confounders=site, **options).scan
    assert (scan.verdict, scan.unadjusted.p_value) == ("no evidence", 1 / 1001)
    values[is_case, 20:25] += 3
    network = pc_corr(build.table(values), column, confounders=site, **options)
    assert network.scan.verdict == "follows"
    assert network.nodes["higher_in"].to_dict() == {f"f00{k}": "a" for k in range(20, 25)}


def test_few_cages_cannot_tell_and_made_groups_are_descriptive(open_page):
    cages = build.column(examples.IS_CASE * 3 + np.arange(48) // 16, examples.SAMPLE_IDS, "cage")
    clusters = build.column(np.where(examples.IS_CASE, "C1", "C2"), examples.SAMPLE_IDS, "cluster")
    network = run("pc_corr", table=build.table_artifact(TABLE), metadata=clusters, subjects=cages)
    page = open_page(run("plot_network", network=network))
    assert "This design cannot tell" in page.inner_text(".answer")
    assert "These results are descriptive" in page.inner_text("main")


@pytest.mark.parametrize("normalization", NORMALIZATIONS)
def test_every_normalization_finds_the_planted_features(normalization):
    network = pc_corr(TABLE, GROUP, normalization=normalization, cutoff=0.2, permutations=39)
    assert set(network.nodes["higher_in"].filter(regex="F0[1-4]")) <= {"case"}
    assert set(network.nodes["higher_in"].filter(regex="F0[5-8]")) == {"control"}


def test_the_answer_gives_the_auroc_of_samples_beside_that_of_subjects():
    rng, subjects = np.random.default_rng(0), np.arange(120) // 6
    is_case = subjects % 2
    values = rng.normal(size=(120, 8)) + (is_case + rng.normal(size=120))[:, None]
    network = pc_corr(
        build.table(values),
        build.column(np.where(is_case, "case", "control")),
        build.column([f"p{subject}" for subject in subjects], name="subject"),
        normalization="none",
    )
    scores = network.scan.samples["score"].to_numpy()
    of_means = roc_auc_score(is_case[::6], scores.reshape(-1, 6).mean(axis=1))
    of_samples = roc_auc_score(is_case, scores)
    said = f"AUROC {of_means:.2f} for the subjects' means, and {of_samples:.2f} for the samples"
    assert said in report.finding(network, None).answer


def test_the_answer_names_only_features_of_the_network():
    network = pc_corr(TABLE, GROUP)
    heaviest = network.nodes["loading"].abs().idxmax()
    assert heaviest in report.finding(network, None).answer
    edges = network.edges[~network.edges.isin([heaviest]).any(axis="columns")]
    without = replace(network, nodes=network.nodes.drop(heaviest), edges=edges)
    assert heaviest not in report.finding(without, None).answer


def test_directions_are_those_of_associate_and_blank_without_evidence(shared):
    study = {
        "table": shared.table("infants-ecam"),
        "metadata": shared.column("infants-ecam", "delivery"),
        "subjects": shared.column("infants-ecam", "host_subject_id"),
        "permutations": 99,
    }
    features = associate(**study)[1].features
    expected = features["higher_in"].where(features["p_value"] <= 0.05, "")
    tested = pc_corr(**study).tested["higher_in"]
    assert tested.to_dict() == expected[tested.index].to_dict()
    assert set(tested) == {"", "Cesarean", "Vaginal"}


def test_positive_class_turns_only_the_signs():
    one, other = (pc_corr(TABLE, GROUP, positive_class=name) for name in ("case", "control"))
    pd.testing.assert_frame_equal(one.edges, other.edges)
    assert one.nodes["higher_in"].equals(other.nodes["higher_in"])
    assert one.nodes["loading"].equals(-other.nodes["loading"])
    assert one.nodes["loading"]["F05"] < 0


def test_three_classes_take_their_directions_from_the_extremes():
    dose = np.arange(30) % 3
    means = np.full((30, 12), 200.0)
    means[:, :3] /= 4.0 ** dose[:, None]
    table = build.table(np.random.default_rng(6).poisson(means))
    network = pc_corr(table, build.column(np.array(["none", "a little", "much"])[dose]), cutoff=0.3)
    assert set(network.poles) == {"none", "much"}
    assert set(network.nodes["higher_in"][["f0000", "f0001", "f0002"]]) == {"none"}


def test_numbers_are_an_outcome_unless_they_look_like_codes(open_page):
    dose = examples.IS_CASE + np.linspace(0, 0.5, examples.IS_CASE.size)
    column = build.column(dose, examples.SAMPLE_IDS, "dose")
    artifact = run("pc_corr", table=build.table_artifact(TABLE), metadata=column)
    network = artifact.view(PCCorr)
    assert network.nodes["higher_in"]["F05"] == "low dose"
    scores, chosen = network.scan.samples["score"], network.scan.chosen
    assert chosen["spearman"] == pytest.approx(stats.spearmanr(scores, dose)[0])
    assert chosen["pearson"] == pytest.approx(stats.pearsonr(scores, dose)[0])
    assert chosen["p_value"] == 1 / 1001
    assert "follows dose" in open_page(run("plot_network", network=artifact)).inner_text(".answer")

    codes = build.column(1 + examples.IS_CASE, examples.SAMPLE_IDS)
    assert pc_corr(TABLE, codes).poles == ("2", "1")
    assert pc_corr(TABLE, codes, outcome_type="numeric").poles == ("high group", "low group")
    with pytest.raises(ValueError, match="has no classes"):
        pc_corr(TABLE, codes, outcome_type="numeric", positive_class="1")
    with pytest.raises(ValueError, match="#q2:types"):
        pc_corr(TABLE, column, outcome_type="classes")


def test_awkward_ids_and_labels_come_back_unchanged(open_page):
    awkward = [text for text in build.AWKWARD_TEXT if text.isascii()]  # Debian's biom needs ASCII.
    ids = [*awkward, *examples.FEATURE_IDS[len(awkward) :]]
    labels = np.where(examples.IS_CASE, "01", "<b>NA</b>")
    table = build.table_artifact(COUNTS, feature_ids=ids)
    artifact = run("pc_corr", table=table, metadata=build.column(labels), cutoff=0.0)
    directions = dict(artifact.view(nx.Graph).nodes(data="higher_in"))
    assert [directions[feature] for feature in ids[:8]] == ["01"] * 4 + ["<b>NA</b>"] * 4
    assert artifact.view(qiime2.Metadata).get_column("pc_corr_higher_in").get_value("0012") == "01"
    page = open_page(run("plot_network", network=artifact))
    assert "higher in <b>NA</b>" in page.inner_text(".stats")


def test_an_empty_network_names_the_cutoff_that_would_give_an_edge():
    empty = pc_corr(TABLE, GROUP, cutoff=0.999)
    largest = pc_corr(TABLE, GROUP).edges["weight"].abs().max()
    assert empty.nodes.empty and empty.edges.empty
    assert f"would weigh {largest:.3f}" in empty.summary


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, {"component": 31}, "only 30 components"),
        (TABLE, {"positive_class": "Case"}, "names 'Case'.*'case', 'control'"),
        (TABLE, {"outcome_type": "numeric"}, "must hold numbers"),
        (example_table(np.outer(np.arange(1, 49), np.arange(1, 31))), {}, "only in their totals"),
    ],
)
def test_says_what_is_wrong(table, options, message):
    with pytest.raises(ValueError, match=message):
        pc_corr(table, GROUP, **options)


def test_a_feature_is_labelled_by_its_own_values_and_not_by_its_loading(shared, open_page):
    artifact = run(
        "pc_corr",
        table=shared.table_artifact("moving-pictures"),
        metadata=shared.column("moving-pictures", "body-site"),
        depth="keep",
        independent_samples=True,
        permutations=99,
    )
    network, taxonomy = artifact.view(PCCorr), shared.taxonomy_artifact("moving-pictures")
    counts, sites = shared.frame("moving-pictures"), shared.column("moving-pictures", "body-site")
    ranks = counts.div(counts.sum(axis=1), axis=0).rank().groupby(sites.to_series()).mean()
    labelled = network.nodes[network.nodes["higher_in"] != ""]
    assert len(labelled) > 50 and set(labelled["higher_in"]) - set(network.poles)
    # The exception is in more samples of the left palm, and more abundant in those of the right.
    by_rank = ranks[labelled.index].idxmax()
    assert list(labelled.index[labelled["higher_in"] != by_rank].str[:8]) == ["401d7866"]

    page = open_page(run("plot_network", network=artifact, taxonomy=taxonomy))
    listed = pd.read_csv(page.folder / "downloads/loadings.tsv", sep="\t", index_col="id")
    assert len(listed) == len(network.tested) > listed["in_network"].sum() == len(network.nodes)
    graph = nx.read_graphml(page.folder / "downloads/network.graphml")
    assert {"genus", "lineage", "loading"} <= {key for _, own in graph.nodes.data() for key in own}
