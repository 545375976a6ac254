"""`combine-associations` and its page."""

from typing import Any

import pandas as pd
from qiime2 import MetadataColumn
from qiime2.plugin import Float, List, Range

from q2_patterns.plugin.parameters import Argument, Count, Share, names_for
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_propembed.actions.interpret_inputs import INPUTS
from q2_propembed.analyses.agreement import CohortAgreement, agreement_of
from q2_propembed.analyses.associations import AssociationScores
from q2_propembed.analyses.embedding import require_one_embedding
from q2_propembed.analyses.pathways import PathwayCorrelations
from q2_propembed.artifacts.associations import PropertyAgreement, PropertyAssociations
from q2_propembed.examples import interpretation as examples
from q2_propembed.reports.agreement import agreement_finding
from q2_propembed.reports.interpret import with_cards
from q2_propembed.reports.property_cards import card_section


@single_blas_thread
def combine_associations(
    associations: AssociationScores,
    correlations: PathwayCorrelations = None,
    names: list = None,
    min_score: float = 0.0,
    max_p: float = 0.05,
    min_properties: int = 2,
) -> CohortAgreement:
    scores: Any = associations  # QIIME 2 annotates a list with the type of its items.
    cohorts = dict(zip(names_for(names, len(scores), "cohort"), scores, strict=True))
    return agreement_of(cohorts, correlations, min_score, max_p, min_properties)


def plot_agreement(
    output_dir: str,
    agreement: CohortAgreement,
    correlations: PathwayCorrelations = None,
    taxonomy: pd.Series = None,
    pathway_names: MetadataColumn = None,
) -> None:
    require_one_embedding(r.fingerprint for r in (agreement, correlations) if r is not None)
    cards = card_section(agreement.leaders, agreement, correlations, taxonomy, pathway_names)
    finding = with_cards(agreement_finding(agreement, taxonomy, pathway_names), cards)
    write_report(
        output_dir, "Properties across cohorts", finding, plugin="propembed", taxonomy=taxonomy
    )


ARGUMENTS = INPUTS | {
    "associations": Argument(
        List[PropertyAssociations],
        "The scores of two or more cohorts that share no subject, all from one embedding.",
    ),
    "min_score": Argument(
        Float % Range(0, None),
        "The absolute score that a property must reach in every cohort. The paper's is 8.",
    ),
    "max_p": Argument(
        Share, "The largest p-value of an agreed property. 1 turns the test off, as in the paper."
    ),
    "min_properties": Argument(
        Count, "How many agreed properties must tie a pathway to a class for it to be listed."
    ),
    "agreement": Argument(PropertyAgreement, "The result of `combine-associations`."),
}


def register(registry: Registry) -> None:
    registry.method(
        combine_associations,
        name="Find an embedding's properties that agree across cohorts",
        description=(
            "Keeps the properties that point to the same class in every cohort, more strongly than "
            "shuffled labels would have any do. With `correlations`, lists the pathways that "
            "several of them follow. Results from different embeddings are refused."
        ),
        arguments=ARGUMENTS,
        outputs={"agreement": Argument(PropertyAgreement, "The properties and their pathways.")},
        citations=["tataru2020"],
        examples=[examples.combine_two_cohorts],
    )
    registry.visualizer(
        plot_agreement,
        name="Plot the agreement between cohorts",
        description="Each cohort's scores, the agreed properties, their taxa and their pathways.",
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[examples.plot_two_cohorts],
    )
