"""Simulated inputs, and the earlier steps, of the usage examples of networks."""

from typing import Any

import biom
import pandas as pd

from q2_patterns.plugin.examples import (
    N_FEATURES,
    SAMPLE_IDS,
    example_artifact,
    example_study,
    example_taxonomy,
    run_example,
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


def example_network(use: Any) -> Any:
    return run_example(use, "nonlinear", "pc_corr", "network", **example_study(use))[0]


def example_networks(use: Any) -> list[Any]:
    """The networks of two halves of the subjects."""
    study, half = example_study(use), len(SAMPLE_IDS) // 2
    networks = []
    for name, ids in (("first", SAMPLE_IDS[:half]), ("second", SAMPLE_IDS[half:])):

        def part(ids: list[str] = ids) -> biom.Table:
            return simulated_table().filter(ids, inplace=False)

        study["table"] = example_artifact(use, f"{name}_table", "FeatureTable[Frequency]", part)
        networks += run_example(use, "nonlinear", "pc_corr", f"network={name}_network", **study)
    return networks


def example_multilayer(use: Any) -> Any:
    return run_example(
        use,
        "nonlinear",
        "link_metabolites",
        "multilayer_network",
        network=example_network(use),
        interactions=example_artifact(
            use, "interactions", "MicrobeMetaboliteInteractions", simulated_interactions
        ),
        taxonomy=example_taxonomy(use),
    )[0]


def example_enrichment(use: Any) -> Any:
    return run_example(
        use,
        "nonlinear",
        "enrich_pathways",
        "enrichment",
        network=example_multilayer(use),
        pathways=example_artifact(use, "pathways", "MetabolitePathwaySets", simulated_pathways),
        metabolite_edges=example_artifact(
            use, "edges", "MetabolitePathwayEdges", simulated_pathway_edges
        ),
    )[0]
