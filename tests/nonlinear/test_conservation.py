import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, hypergeom

from benchmarks.results.networks import unrelated_networks_called_conserved
from q2_nonlinear.actions.conservation import conserve_networks, unite_networks
from q2_nonlinear.actions.pc_corr import pc_corr
from q2_nonlinear.analyses.networks import PCCorr
from tests.support import build
from tests.support.networks import made_network, reference_study, run

ONE = made_network(
    {"a": 0.9, "b": 0.8, "c": -0.7, "d": 0.6, "e": 0.6},
    [("a", "b", 0.8), ("a", "c", -0.7), ("a", "d", 0.6), ("b", "e", 0.6)],
    tested="f",
)
# The same groups, with the other one positive. It disputes node d and the sign of edge a-c.
OTHER = made_network(
    {"a": -0.7, "b": -0.9, "c": 0.8, "d": 0.6, "g": 0.6},
    [("b", "a", 0.6), ("a", "c", 0.7), ("a", "d", -0.6), ("c", "g", 0.55)],
    tested="ef",
    poles=("control", "case"),
)


def weights(network):
    return {edge.source + edge.target: edge.weight for edge in network.edges.itertuples()}


def test_union_keeps_all_that_is_not_disputed():
    union = unite_networks([ONE, OTHER], names=["x", "y"])
    assert union.nodes["loading"].to_dict() == {"a": 0.9, "b": 0.9, "c": -0.8, "e": 0.6, "g": -0.6}
    assert union.nodes["found_in"].tolist() == ["x, y"] * 3 + ["x", "y"]
    assert weights(union) == {"ab": 0.8, "be": 0.6, "cg": 0.55}
    left_out = {group.noun: group.ids for group in union.record.left_out}
    assert left_out == {"node": ("d",), "edge": ("a – c", "a – d")}


def test_intersection_compares_directions_by_meaning_and_keeps_lone_nodes():
    conserved = conserve_networks([ONE, OTHER], permutations=9)
    assert conserved.nodes["higher_in"].to_dict() == {"a": "case", "b": "case", "c": "control"}
    assert conserved.nodes["loading"].tolist() == [0.7, 0.8, -0.7]
    assert weights(conserved) == {"ab": 0.6}
    assert list(conserved.tested.index) == list("abcdef")
    third = made_network({"a": 0.5, "b": -0.5}, tested="c")
    assert list(conserve_networks([ONE, OTHER, third], permutations=9).nodes.index) == ["a"]


def test_groups_with_other_names_must_be_matched():
    renamed = made_network({"a": -0.9, "c": -0.9}, poles=("before", "after"))
    with pytest.raises(ValueError, match="name their groups differently.*`matching_classes`"):
        conserve_networks([ONE, renamed])
    for classes, kept in [("case after", "a"), ("control before", "a"), ("case before", "c")]:
        conserved = conserve_networks([ONE, renamed], None, classes.split(), permutations=9)
        assert list(conserved.nodes.index) == [kept]


@pytest.mark.parametrize(
    ("networks", "options", "message"),
    [
        ([ONE], {}, "at least two"),
        ([ONE, OTHER], {"names": ["x", "x"]}, "a different name for each of 2 networks"),
        ([ONE, OTHER], {"matching_classes": ["case"]}, "one of the two groups of each"),
        ([ONE, OTHER], {"matching_classes": ["case", "ill"]}, "one of the two groups of each"),
        ([ONE, made_network({"z": 0.9})], {}, "No feature id was tested in all.*'z'"),
    ],
)
def test_says_what_is_wrong(networks, options, message):
    with pytest.raises(ValueError, match=message):
        unite_networks(networks, **options)


def test_serial_ids_of_different_runs_are_refused():
    one, other = (made_network({"ASV1": value, "ASV2": -value}) for value in (0.9, 0.8))
    for combine in (unite_networks, conserve_networks):
        with pytest.raises(ValueError, match="only number the features of one run.*'ASV1'"):
            combine([one, other])
        assert len(combine([one, other], same_feature_ids=True).nodes) == 2
        assert len(combine([one, one]).nodes) == 2


def test_a_feature_is_conserved_only_if_its_own_values_agree():
    against = ONE.nodes["higher_in"].mask(ONE.nodes.index == "b", "control")
    turned = replace(ONE, nodes=ONE.nodes.assign(higher_in=against))
    conserved = conserve_networks([ONE, turned], permutations=9)
    assert (list(conserved.nodes.index), list(weights(conserved))) == (list("acde"), ["ac", "ad"])
    both = conserve_networks([turned, turned], permutations=9).nodes.loc["b"]
    assert (both["higher_in"], both["loading"]) == ("control", 0.8)


def test_an_overlap_is_no_finding_unless_every_network_follows_its_groups():
    rng = np.random.default_rng(0)
    gradient = np.tile(np.linspace(-3, 3, 30), 2)
    values = rng.normal(size=(60, 100)) + 2 * np.outer(gradient, np.arange(100) % 10 == 0)
    values += rng.uniform(10, 50, 100)
    unrelated = (np.arange(30) % 3 == 2) | (np.arange(30) >= 27)
    for codes, verdict in ((gradient[:30] > 0, "conserved"), (unrelated, "unsupported")):
        column = build.column(np.array(["a", "b"])[codes.astype(int)])
        networks = [
            pc_corr(build.table(half), column, normalization="none", component=1, permutations=99)
            for half in (values[:30], values[30:])
        ]
        assert conserve_networks(networks, permutations=199).overlap.verdict == verdict


def clique(features, tested):
    edges = [(a, b, 0.6) for a in features for b in features if a < b]
    return made_network(dict.fromkeys(features, 0.7), edges, tested)


def test_uniform_null_is_hypergeometric_and_strata_explain_shared_abundance():
    tested = [f"f{number:02}" for number in range(40)]
    most_abundant = [clique(tested[:8], tested), clique(tested[:12], tested)]
    uniform = conserve_networks(most_abundant, abundance_strata=1, permutations=4000).overlap
    frequencies = np.bincount(uniform.null["nodes"], minlength=9) / 4000
    np.testing.assert_allclose(frequencies, hypergeom.pmf(range(9), 40, 8, 12), atol=0.025)
    assert uniform.null["edges"].equals(uniform.null["nodes"] * (uniform.null["nodes"] - 1) // 2)
    assert uniform.node_p_value == uniform.edge_p_value == 1 / 4001
    assert conserve_networks(most_abundant, permutations=99).overlap.node_p_value == 1

    spread = [clique(tested[::4], tested)] * 2
    one, other = (conserve_networks(spread, permutations=1200, n_jobs=n) for n in (1, 2))
    assert one.overlap.node_p_value == 1 / 1201
    pd.testing.assert_frame_equal(one.overlap.null, other.overlap.null)
    assert "no replication" in one.record.cautions[0]


def test_random_networks_are_turned_the_way_that_agrees_most():
    tested = [f"f{number:02}" for number in range(21)]
    mixed = made_network(dict(zip(tested, [0.7, -0.7] * 11, strict=False)))
    least = {
        strata: conserve_networks([mixed] * 2, None, None, strata, 199).overlap.null["nodes"].min()
        for strata in (1, 2)
    }
    assert least[1] < 11 <= least[2]


def test_unrelated_networks_are_seldom_called_conserved(shared):
    rates = unrelated_networks_called_conserved(30)
    assert rates["edges, 10 strata"] <= rates["nodes, 10 strata"] <= binom.ppf(0.99, 30, 0.05) / 30
    assert rates["nodes, 1 strata"] > binom.ppf(0.99, 30, 0.05) / 30


def test_shared_edges_alone_are_no_evidence():
    tested = [f"f{number:02}" for number in range(40)]
    chain = [(a, b, 0.6) for a, b in zip(tested[:7], tested[1:8], strict=True)]
    network = made_network(dict.fromkeys(tested[:8], 0.7), chain, tested)
    overlap = conserve_networks([network] * 2, permutations=199).overlap
    assert (overlap.null["edges"] >= len(chain)).mean() < 0.05
    assert overlap.node_p_value == overlap.edge_p_value == 1


def test_gives_the_reference_network_of_two_subjects(shared, open_page):
    expected = json.loads((shared.REFERENCE / "nonlinear/conserved-network.json").read_text())
    networks = [
        run("pc_corr", **reference_study(case), normalization="log", component=1, cutoff=0.7)
        for case in expected["networks"]
    ]
    artifact = run("conserve_networks", networks=networks, permutations=999)
    conserved = artifact.view(PCCorr)
    assert conserved.nodes["higher_in"].to_dict() == expected["nodes"]
    assert len(conserved.edges) == expected["conserved_edges"]
    assert len(conserved.tested) == expected["shared_tested_features"]
    assert conserved.parts["nodes_tested_in_all"].tolist() == expected["nodes_in_universe"]
    assert conserved.overlap.hypergeometric_p_value == pytest.approx(
        expected["hypergeometric_p_common_nodes"], rel=1e-12
    )
    page = open_page(run("plot_network", network=artifact))
    assert "12 features and 65 edges" in page.inner_text(".answer")
