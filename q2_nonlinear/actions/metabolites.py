"""`link-metabolites`: joins a network's taxa to what their genera consume and produce."""

import pandas as pd
from q2_types.feature_data import FeatureData, Taxonomy
from qiime2.plugin import Bool

from q2_nonlinear.analyses import metabolites as analysis
from q2_nonlinear.analyses.metabolites import Multilayer
from q2_nonlinear.analyses.networks import PCCorr
from q2_nonlinear.artifacts.metabolite_files import MicrobeMetaboliteInteractions
from q2_nonlinear.artifacts.networks import MicrobeMetaboliteNetwork, PCCorrNetwork
from q2_nonlinear.examples import networks as examples
from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.runtime.work import single_blas_thread


@single_blas_thread
def link_metabolites(
    network: PCCorr,
    interactions: pd.DataFrame,
    taxonomy: pd.Series = None,
    match_higher_ranks: bool = False,
) -> Multilayer:
    return analysis.link_metabolites(network, interactions, taxonomy, match_higher_ranks)


def register(registry: Registry) -> None:
    registry.method(
        link_metabolites,
        name="Link a network's taxa to metabolites",
        description=(
            "Adds a layer of the metabolites that each taxon's genus is known to consume, produce "
            "or degrade. Negative records and host cells are ignored. Taxa without a match are "
            "left out and listed."
        ),
        arguments={
            "network": Argument(PCCorrNetwork, "A PC-corr network, united or conserved if wished."),
            "interactions": Argument(
                MicrobeMetaboliteInteractions,
                "NJC19 saved as text, or any table with the columns organism, metabolite and "
                "activity.",
            ),
            "taxonomy": Argument(
                FeatureData[Taxonomy],
                "The features' lineages. Not needed if their ids are lineages or names of taxa.",
            ),
            "match_higher_ranks": Argument(
                Bool,
                "Whether a taxon without a named genus, such as an order, is linked to the "
                "metabolites of all the genera that the taxonomy or the feature ids put under it.",
            ),
        },
        outputs={
            "multilayer_network": Argument(
                MicrobeMetaboliteNetwork, "The matched taxa, their edges and their metabolites."
            )
        },
        citations=["duran2021", "lim2020"],
        examples=[examples.metabolites_of_a_network],
    )
