"""The pipeline `interpret`, and its page."""

from typing import Any

import pandas as pd
from qiime2 import MetadataColumn
from qiime2.plugin import List, Str, Visualization

from q2_patterns.plugin.parameters import Argument, Count, Table, names_for, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.plugin.sharding import awaited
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
from q2_propembed.artifacts.classifier import PropertyClassifier
from q2_propembed.examples import interpretation as examples
from q2_propembed.reports.agreement import agreement_finding
from q2_propembed.reports.associations import association_finding
from q2_propembed.reports.embedding import embedding_finding
from q2_propembed.reports.interpret import features_finding, in_passing, interpretation, of_cohort
from q2_propembed.reports.neighbors import neighbor_finding
from q2_propembed.reports.pathways import pathway_finding
from q2_propembed.reports.phylogeny import phylogeny_finding
from q2_propembed.reports.property_cards import card_section


def interpret(  # type: ignore[no-untyped-def]
    ctx,
    embedding=None,
    classifiers=None,
    pathways=None,
    phylogeny=None,
    table=None,
    taxonomy=None,
    names=None,
    positive_class=None,
    genomes=None,
    strata=None,
    pathway_names=None,
    min_prevalence=10,
    missing_samples="error",
    permutations="auto",
    random_state=0,
    n_jobs=1,
    same_feature_ids=False,
    table_kind="auto",
):
    def run(action: str, **arguments: Any) -> Any:
        (result,) = ctx.get_action("propembed", action)(**arguments)
        return result

    classifiers = list(classifiers or [])
    if embedding is None and not classifiers:
        raise ValueError("There is nothing to interpret. Give an `embedding`, or `classifiers`.")
    fitted = [classifier.view(Classifier) for classifier in classifiers]
    names_for(names, len(classifiers), "cohort")
    embedding = _one_embedding(ctx, embedding, fitted)
    if pathways is None and (genomes, strata, pathway_names) != (None, None, None):
        raise ValueError("`genomes`, `strata` and `pathway_names` describe `pathways`: give those.")
    seeded = {"random_state": random_state, "n_jobs": n_jobs}
    if embedding is None and table is not None:
        reading = {"missing_samples": missing_samples, "table_kind": table_kind}
        embedding = run(
            "train_embedding", table=table, min_prevalence=min_prevalence, **reading, **seeded
        )
    labels = {"taxonomy": taxonomy, "names": names, "pathway_names": pathway_names}
    if any(classifier.embedding is None for classifier in fitted):
        # With no properties to score, the page shows the features that each classifier rests on.
        labels |= {"classifiers": classifiers}
        classifiers, fitted = [], []
    if embedding is None:
        return run("plot_interpretation", **labels)
    test = seeded | {"permutations": permutations}
    counts = {"embedding": embedding, "table": table, "missing_samples": missing_samples}
    counts |= {"same_feature_ids": same_feature_ids, "table_kind": table_kind}

    positives = [positive_class or classifier.positive_class for classifier in fitted]
    scores = [
        run("score_associations", classifier=classifier, positive_class=positive, n_jobs=n_jobs)
        for classifier, positive in zip(classifiers, positives, strict=True)
    ]
    parts = {
        "neighbors": run("find_neighbors", **counts, min_prevalence=min_prevalence, n_jobs=n_jobs)
    }
    if pathways is not None:
        groups = {"genomes": genomes, "strata": strata}
        parts["correlations"] = run(
            "correlate_pathways", pathways=pathways, **counts, **groups, **test
        )
    if phylogeny is not None:
        tree = {"phylogeny": phylogeny, **(seeded if permutations == "auto" else test)}
        parts["comparison"] = run("compare_phylogeny", embedding=embedding, **tree)
    if scores:
        parts["associations"] = awaited(scores)
    if len(scores) > 1:
        tied = {key: parts.get(key) for key in ("associations", "correlations")}
        parts["agreement"] = run("combine_associations", names=names, **tied)
    return run("plot_interpretation", embedding=embedding, **parts, **labels, **seeded)


def _one_embedding(ctx: Any, embedding: Any, classifiers: list[Classifier]) -> Any:
    """The given one or the classifiers' own, if there is any, checked before any slow step."""
    carried = [c.embedding for c in classifiers if c.embedding is not None]
    given = [embedding.view(Embedding)] if embedding is not None and carried else []
    require_one_embedding(one.fingerprint for one in (*given, *carried))
    if embedding is None and carried:
        return ctx.make_artifact("FeatureData[PropertyEmbedding]", carried[0])
    return embedding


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
            "What the classifiers rest on",
            *models,
            plugin="propembed",
            taxonomy=taxonomy,
        )
        return
    cohorts: Any = associations or []
    results = (embedding, *cohorts, agreement, correlations, comparison, neighbors)
    require_one_embedding(result.fingerprint for result in results if result is not None)
    scores = _by_cohort([association_finding(cohort, taxonomy) for cohort in cohorts], names)
    findings: list[Any] = [
        agreement and agreement_finding(agreement, taxonomy, pathway_names),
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
        card_section(leading_features(embedding), ranking, correlations, taxonomy, pathway_names),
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
        List[PropertyClassifier],
        "A classifier for each cohort, all fitted with one embedding, which `embedding` then need "
        "not repeat. Two or more also give the properties that the cohorts agree on. Of those that "
        "use no embedding, the report shows the features that they rest on.",
    ),
    "table": Argument(
        Table,
        "The table that the embedding was trained on, or another with its feature ids. It gives "
        "correlated pairs and synonyms, and PCA loadings to test beside the properties. If there "
        "is no embedding, one is trained on it.",
    ),
    "permutations": Argument(
        Count | one_of(["auto"]),
        "The number of shuffles of pathways and of tips. 'auto' is 1,000 of tips, and as many of "
        "pathways as it takes to see which pairs pass, up to 10,000. Labels were shuffled when "
        "each classifier was fitted.",
    ),
    "positive_class": Argument(
        Str, "The class to set against the rest; by default each classifier's positive class."
    ),
    "associations": Argument(List[PropertyAssociations], "The scores of each cohort."),
    "agreement": agreement_actions.ARGUMENTS["agreement"],
    "comparison": phylogeny_actions.ARGUMENTS["comparison"],
    "min_prevalence": neighbor_actions.ARGUMENTS["min_prevalence"],
    "neighbors": neighbor_actions.ARGUMENTS["neighbors"],
}


def register(registry: Registry) -> None:
    registry.pipeline(
        interpret,
        name="Say what an embedding's properties mean",
        description=(
            "Runs whichever of `score-associations`, `combine-associations`, `correlate-pathways`, "
            "`compare-phylogeny` and `find-neighbors` the inputs allow, and joins them in one "
            "report. Its tables can be downloaded; for an artifact, run that step on its own."
        ),
        arguments=ARGUMENTS,
        outputs={"visualization": Argument(Visualization, "The report.")},
        citations=["tataru2020"],
        examples=[examples.interpret_a_classifier],
    )
    registry.visualizer(
        plot_interpretation,
        name="Join the interpretations of an embedding in one report",
        description="The report of `interpret`, from steps that were run on their own.",
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[examples.plot_an_embedding_alone],
    )
