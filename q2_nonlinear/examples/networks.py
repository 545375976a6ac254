"""The usage examples of networks, and their simulated inputs."""

import functools
from collections.abc import Sequence
from typing import Any

import biom
import pandas as pd

from q2_patterns.plugin.examples import (
    N_FEATURES,
    SAMPLE_IDS,
    earlier,
    example_artifact,
    example_study,
    example_taxonomy,
    run_example,
    show_example,
    simulated_table,
)

# Genus5 to Genus8, which are lower in cases, are the only ones to make short-chain fatty acids.
FATTY_ACIDS = ["Acetate", "Butyrate", "Formate", "Isobutyrate", "Propanoate", "Valerate"]
SUGARS = [f"Sugar {number}" for number in range(1, N_FEATURES + 1)]


def simulated_interactions() -> pd.DataFrame:
    rows = [(f"Genus{n} alpha", sugar, "consumption") for n, sugar in enumerate(SUGARS, start=1)]
    rows += [(f"Genus{5 + n % 4} beta", acid, "production") for n, acid in enumerate(FATTY_ACIDS)]
    return pd.DataFrame(rows, columns=["organism", "metabolite", "activity"])


def simulated_pathways() -> pd.DataFrame:
    rows = [("P1", "Fermentation", acid) for acid in FATTY_ACIDS]
    rows += [("P2", "Sugar uptake", sugar) for sugar in SUGARS]
    return pd.DataFrame(rows, columns=["pathway", "title", "metabolite"])


def simulated_pathway_edges() -> pd.DataFrame:
    ends = {"metabolite_a": FATTY_ACIDS[:-1], "metabolite_b": FATTY_ACIDS[1:]}
    return pd.DataFrame({"pathway": "P1", **ends})


def _network(use: Any, sample_ids: Sequence[str] = SAMPLE_IDS) -> Any:
    def part() -> biom.Table:
        return simulated_table().filter(sample_ids, inplace=False)

    table = example_artifact(use, "part", "FeatureTable[Frequency]", part)
    return run_example(
        use, "nonlinear", "pc_corr", "network", **example_study(use) | {"table": table}
    )[0]


def _networks_of_halves(use: Any) -> list[Any]:
    half = len(SAMPLE_IDS) // 2
    return [
        earlier(use, f"{name}_network", functools.partial(_network, sample_ids=ids))
        for name, ids in (("first", SAMPLE_IDS[:half]), ("second", SAMPLE_IDS[half:]))
    ]


def _multilayer(use: Any) -> Any:
    return run_example(
        use,
        "nonlinear",
        "link_metabolites",
        "multilayer_network",
        network=earlier(use, "network", _network),
        interactions=example_artifact(
            use, "interactions", "MicrobeMetaboliteInteractions", simulated_interactions
        ),
        taxonomy=example_taxonomy(use),
    )[0]


def _enrichment(use: Any) -> Any:
    return run_example(
        use,
        "nonlinear",
        "enrich_pathways",
        "enrichment",
        network=earlier(use, "multilayer_network", _multilayer),
        pathways=example_artifact(use, "pathways", "MetabolitePathwaySets", simulated_pathways),
        metabolite_edges=example_artifact(
            use, "edges", "MetabolitePathwayEdges", simulated_pathway_edges
        ),
    )[0]


def network_of_cases(use: Any) -> None:
    (network,) = run_example(use, "nonlinear", "pc_corr", "network", **example_study(use))
    network.assert_output_type("PCCorrNetwork")
    network.assert_has_line_matching("nodes.tsv", r"F05\t.*\tcontrol\t.*")


def union_of_two_networks(use: Any) -> None:
    (union,) = run_example(
        use, "nonlinear", "unite_networks", "network=union", networks=_networks_of_halves(use)
    )
    union.assert_output_type("PCCorrNetwork")
    union.assert_has_line_matching("nodes.tsv", r"F05\t.*\tcontrol\t.*")


def conserved_between_two_studies(use: Any) -> None:
    (conserved,) = run_example(
        use,
        "nonlinear",
        "conserve_networks",
        "network=conserved",
        networks=_networks_of_halves(use),
        names=["first", "second"],
        permutations=999,
    )
    conserved.assert_output_type("PCCorrNetwork")
    conserved.assert_has_line_matching("nodes.tsv", r"F05\t.*\tcontrol\tfirst, second\t.*")


def metabolites_of_a_network(use: Any) -> None:
    multilayer = _multilayer(use)
    multilayer.assert_output_type("MicrobeMetaboliteNetwork")
    multilayer.assert_has_line_matching("edges.tsv", r"F05\tAcetate\t.*\tproduction\t.*")


def pathways_of_a_network(use: Any) -> None:
    enrichment = _enrichment(use)
    enrichment.assert_output_type("MetabolitePathwayEnrichment")
    enrichment.assert_has_line_matching("pathways.tsv", r"P1\tFermentation\t6\t6\t.*")


def draw_a_network(use: Any) -> None:
    arguments = {"network": earlier(use, "network", _network), "taxonomy": example_taxonomy(use)}
    show_example(use, "nonlinear", "plot_network", **arguments)


def draw_pathways(use: Any) -> None:
    show_example(
        use, "nonlinear", "plot_enrichment", enrichment=earlier(use, "enrichment", _enrichment)
    )
