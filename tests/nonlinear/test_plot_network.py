import networkx as nx
import numpy as np
import pytest

from q2_nonlinear.actions.network_pages import plot_network
from tests.support.examples import example_call
from tests.support.networks import made_network, run


@pytest.mark.parametrize("action", ["rulemine.mcfs", "rulemine.association_rules"])
def test_draws_the_networks_of_rulemine(action, open_page):
    network = example_call(action).outputs["network"]
    page = open_page(run("plot_network", network=network))
    assert page.locator("g.node").count() == len(network.view(nx.Graph)) > 0


def test_draws_the_strongest_of_10000_edges_and_says_so(open_page, tmp_path):
    ids = [f"f{number:03}" for number in range(450)]
    weights = np.random.default_rng(0).uniform(0.5, 1, 10_000)
    edges = [
        (ids[a], ids[b], w) for a, b, w in zip(*np.triu_indices(450, 1), weights, strict=False)
    ]
    plot_network(str(tmp_path), made_network(dict.fromkeys(ids, 1.0), edges))
    page = open_page(tmp_path)
    drawn = page.locator("[data-ends]").count()
    assert f"The strongest {drawn:,} of 10,000 edges are drawn" in page.inner_text("main")
    assert len((tmp_path / "downloads/network-edges.tsv").read_text().splitlines()) == 10_001
