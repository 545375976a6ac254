"""`plot-interpretation`, the page of `interpret`."""

from typing import Any

import pandas as pd
from qiime2 import MetadataColumn
from qiime2.plugin import List

from q2_patterns.plugin.parameters import Argument, names_for
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import Finding, write_report
from q2_propembed.actions import agreement as agreement_actions
from q2_propembed.actions import neighbors as neighbor_actions
from q2_propembed.actions import phylogeny as phylogeny_actions
from q2_propembed.actions.interpret_inputs import INPUTS
from q2_propembed.analyses.agreement import CohortAgreement
from q2_propembed.analyses.associations import AssociationScores
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.embedding import Embedding, leading_features, require_one_embedding
from q2_propembed.analyses.feature_map import maps_of
from q2_propembed.analyses.neighbors import Neighbors
from q2_propembed.analyses.pathways import PathwayCorrelations
from q2_propembed.analyses.phylogeny import TreeComparison
from q2_propembed.artifacts.associations import PropertyAssociations
from q2_propembed.examples import interpretation as examples
from q2_propembed.reports.agreement import agreement_finding
from q2_propembed.reports.associations import association_finding
from q2_propembed.reports.embedding import embedding_finding
from q2_propembed.reports.interpret import beside_its_cohorts, in_passing, interpretation, of_cohort
from q2_propembed.reports.neighbors import neighbor_finding
from q2_propembed.reports.pathways import pathway_finding
from q2_propembed.reports.phylogeny import phylogeny_finding
from q2_propembed.reports.property_cards import card_section
from q2_propembed.reports.without_properties import features_finding


def plot_interpretation(
    output_dir: str,
    embedding: Embedding = None,
    associations: AssociationScores = None,
    agreement: CohortAgreement = None,
    correlations: PathwayCorrelations = None,
    comparison: TreeComparison = None,
    neighbors: Neighbors = None,
    taxonomy: pd.Series = None,
    names: list = None,
    pathway_names: MetadataColumn = None,
    random_state: int = 0,
    n_jobs: int = 1,
    classifiers: Classifier = None,
) -> None:
    fitted: Any = classifiers or []
    models = _by_cohort([features_finding(one, taxonomy) for one in fitted], names)
    if embedding is None:
        if not models or any([associations, agreement, correlations, comparison, neighbors]):
            raise ValueError("Give the `embedding` that the results are of, or only `classifiers`.")
        write_report(
            output_dir,
            "What the classifiers rest on" if len(models) > 1 else "What the classifier rests on",
            *models,
            plugin="propembed",
            taxonomy=taxonomy,
        )
        return
    cohorts: Any = associations or []
    results = (embedding, *cohorts, agreement, correlations, comparison, neighbors)
    require_one_embedding(result.fingerprint for result in results if result is not None)
    scores = _by_cohort([association_finding(cohort, taxonomy) for cohort in cohorts], names)
    agreed = agreement and agreement_finding(agreement, taxonomy, pathway_names)
    findings: list[Any] = [
        beside_its_cohorts(agreed) if agreed and len(scores) > 1 else agreed,
        *scores,
        correlations and pathway_finding(correlations, pathway_names),
        comparison and phylogeny_finding(comparison),
        *models,
    ]
    findings = [finding for finding in findings if finding is not None]
    if neighbors is not None:
        closest = neighbor_finding(neighbors, taxonomy)
        findings.append(in_passing(closest) if findings else closest)
    ranking = agreement or (cohorts[0] if len(cohorts) == 1 else None)
    page = interpretation(
        findings,
        embedding_finding(embedding, maps_of(embedding, random_state, n_jobs), taxonomy),
        card_section(
            leading_features(embedding),
            ranking,
            correlations,
            taxonomy,
            pathway_names,
            embedding.feature_ids,
        ),
    )
    write_report(
        output_dir, "What the properties mean", *page, plugin="propembed", taxonomy=taxonomy
    )


def _by_cohort(findings: list[Finding], names: list[str] | None) -> list[Finding]:
    if not findings or (len(findings) == 1 and not names):
        return findings
    return list(map(of_cohort, findings, names_for(names, len(findings), "cohort")))


ARGUMENTS = INPUTS | {
    "classifiers": Argument(
        INPUTS["classifiers"].type,
        "Classifiers without association scores. The report shows the features that they rest on.",
    ),
    "associations": Argument(List[PropertyAssociations], "The scores of each cohort."),
    "agreement": agreement_actions.ARGUMENTS["agreement"],
    "comparison": phylogeny_actions.ARGUMENTS["comparison"],
    "neighbors": neighbor_actions.ARGUMENTS["neighbors"],
}


def register(registry: Registry) -> None:
    registry.visualizer(
        plot_interpretation,
        name="Join the interpretations of an embedding in one report",
        description="The report of `interpret`, from steps that were run on their own.",
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[examples.plot_an_embedding_alone],
    )
