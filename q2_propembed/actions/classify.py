"""The pipeline that fits a classifier, validates it and reports on both."""

import pandas as pd
from qiime2.plugin import Visualization

from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_propembed.actions.arguments import ARGUMENTS, MODEL_ARGUMENTS, SCORES
from q2_propembed.actions.classifier import CITATIONS, CLASSIFIER
from q2_propembed.actions.steps import fit_and_validate
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.scores import Scores
from q2_propembed.analyses.validation import (
    require_own_scores,
)
from q2_propembed.examples import classification as examples
from q2_propembed.reports.classification import validated_model_finding


def classify_samples(  # type: ignore[no-untyped-def]
    ctx,
    table,
    metadata,
    embedding=None,
    sequences=None,
    taxonomy=None,
    covariates=None,
    subjects=None,
    studies=None,
    representation="auto",
    model="auto",
    positive_class=None,
    n_trees=200,
    max_depth=None,
    case_weight=None,
    penalty=1.0,
    dimensions=100,
    normalization="asinh-relative",
    identity=0.99,
    folds=None,
    missing_samples="error",
    random_state=0,
    n_jobs=1,
    n_shards=1,
    confounders=None,
    confounder_columns=None,
    depth="match",
    independent_samples=False,
    same_feature_ids=False,
    table_kind="auto",
    reference_class=None,
    read_depths=None,
    prior=None,
    missing_features="error",
):
    classifier, scores = fit_and_validate(
        ctx,
        "fit_classifier",
        "classes",
        folds,
        n_shards,
        table=table,
        metadata=metadata,
        embedding=embedding,
        sequences=sequences,
        taxonomy=taxonomy,
        covariates=covariates,
        subjects=subjects,
        studies=studies,
        representation=representation,
        model=model,
        positive_class=positive_class,
        n_trees=n_trees,
        max_depth=max_depth,
        case_weight=case_weight,
        penalty=penalty,
        dimensions=dimensions,
        normalization=normalization,
        identity=identity,
        missing_samples=missing_samples,
        random_state=random_state,
        n_jobs=n_jobs,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        independent_samples=independent_samples,
        same_feature_ids=same_feature_ids,
        table_kind=table_kind,
        reference_class=reference_class,
        read_depths=read_depths,
        prior=prior,
        missing_features=missing_features,
    )
    plot = ctx.get_action("propembed", "plot_classification")
    return classifier, scores, *plot(classifier=classifier, scores=scores, taxonomy=taxonomy)


def plot_classification(
    output_dir: str, classifier: Classifier, scores: Scores, taxonomy: pd.Series = None
) -> None:
    require_own_scores(classifier.record, scores.record, "classifier")
    finding = validated_model_finding(classifier, scores, taxonomy)
    write_report(
        output_dir,
        f"Predicting {scores.record.column}",
        finding,
        plugin="propembed",
        taxonomy=taxonomy,
    )


def register(registry: Registry) -> None:
    registry.pipeline(
        classify_samples,
        name="Predict a class by machine learning, with cross-validation",
        description=(
            "Fits a classifier and validates it by subject, or by study if `studies` is given, "
            "beside a random forest, richness alone and read depth alone. An `embedding` or a "
            "`representation` adds the paper's comparison, and a `prior` builds on earlier "
            "studies. All that is learned or tuned is learned again within each fold. For a "
            "number, use `regress-samples`."
        ),
        arguments=MODEL_ARGUMENTS,
        outputs={
            "classifier": CLASSIFIER,
            "scores": SCORES,
            "visualization": Argument(Visualization, "The report."),
        },
        citations=CITATIONS,
        examples=[examples.classify_by_group],
    )
    registry.visualizer(
        plot_classification,
        name="Show a classifier with its validation",
        description="The report of `classify-samples`, from its classifier and its scores.",
        arguments=ARGUMENTS | {"scores": SCORES},
        citations=["tataru2020"],
        examples=[examples.show_classification],
    )
