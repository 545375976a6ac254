"""`enrich-pathways`: which pathways hold more of a network's metabolites than chance gives."""

import pandas as pd
import qiime2
from qiime2.plugin import Categorical, List, MetadataColumn, Str

from q2_nonlinear.analyses import enrichment as analysis
from q2_nonlinear.analyses.enrichment import N_SHOWN, UNIVERSES, Enrichment
from q2_nonlinear.analyses.metabolites import Multilayer
from q2_nonlinear.artifacts.metabolite_files import MetabolitePathwayEdges, MetabolitePathwaySets
from q2_nonlinear.artifacts.networks import MetabolitePathwayEnrichment, MicrobeMetaboliteNetwork
from q2_nonlinear.examples import networks as examples
from q2_patterns.plugin.parameters import Argument, Count, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.runtime.work import single_blas_thread


@single_blas_thread
def enrich_pathways(
    network: Multilayer,
    pathways: pd.DataFrame,
    metabolite_edges: pd.DataFrame = None,
    metabolite_classes: qiime2.CategoricalMetadataColumn = None,
    universe: str = "interactions",
    shown_pathways: list = None,
    permutations: int = 1000,
    random_state: int = 0,
) -> Enrichment:
    classes = None if metabolite_classes is None else metabolite_classes.to_series().dropna()
    return analysis.enrich_pathways(
        network,
        pathways,
        metabolite_edges,
        classes,
        universe,
        shown_pathways,
        permutations,
        random_state,
    )


def register(registry: Registry) -> None:
    registry.method(
        enrich_pathways,
        name="Test the pathways of a network's metabolites",
        description=(
            "Tests each pathway for more of the network's metabolites than chance gives "
            "(hypergeometric test), and groups the metabolites by the significant pathways: those "
            "that random sets of the study's own genera seldom match."
        ),
        arguments={
            "network": Argument(MicrobeMetaboliteNetwork, "The result of `link-metabolites`."),
            "pathways": Argument(
                MetabolitePathwaySets,
                "A GMT file that names metabolites as the interaction table does.",
            ),
            "metabolite_edges": Argument(
                MetabolitePathwayEdges,
                "Pairs of metabolites that a pathway joins. Those of significant or shown pathways "
                "become edges.",
            ),
            "metabolite_classes": Argument(
                MetadataColumn[Categorical],
                "A class, such as 'vitamin', for each metabolite, by its name. The figure groups "
                "by class if it has no pathway to show.",
            ),
            "universe": Argument(
                one_of(UNIVERSES),
                f"What the network's metabolites are compared with. 'interactions': "
                f"{UNIVERSES['interactions']}. 'library', as in the paper: {UNIVERSES['library']}, "
                "which gives a small q-value to nearly any set of genera.",
            ),
            "shown_pathways": Argument(
                List[Str],
                "The ids of the pathways that get a group of their own in the figure, to give "
                f"several networks the same groups. By default, the {N_SHOWN} most significant.",
            ),
            "permutations": Argument(
                Count, "The number of random sets of genera that the network's are compared with."
            ),
        },
        outputs={
            "enrichment": Argument(
                MetabolitePathwayEnrichment, "Each pathway's test, and the network grouped by them."
            )
        },
        citations=["duran2021"],
        examples=[examples.pathways_of_a_network],
    )
