"""The pipeline that fits a classifier, validates it and reports on both."""

import pandas as pd
from qiime2.plugin import Visualization

from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.plugin.sharding import run_shards
from q2_patterns.report import write_page
from q2_propembed.actions.arguments import MODEL_ARGUMENTS
from q2_propembed.actions.classifier import CITATIONS, CLASSIFIER
from q2_propembed.actions.validation import SCORES
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.scores import Scores
from q2_propembed.examples import classification as examples
from q2_propembed.reports.classification import classification_sections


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
    folds=5,
    missing_samples="error",
    random_state=0,
    n_jobs=1,
    n_shards=1,
):
    own = ("ctx", "taxonomy", "folds", "n_shards", "own")
    fitting = {name: value for name, value in locals().items() if name not in own}
    validate, merge, fit, plot = (
        ctx.get_action("propembed", name)
        for name in (
            "validation_shard",
            "merge_validation",
            "fit_classifier",
            "plot_classification",
        )
    )
    shards = run_shards(validate, n_shards, folds=folds, **fitting)
    (classifier,) = fit(**fitting)
    (scores,) = merge(shards=shards)
    (visualization,) = plot(classifier=classifier, scores=scores, taxonomy=taxonomy)
    return classifier, scores, visualization


def plot_classification(
    output_dir: str, classifier: Classifier, scores: Scores, taxonomy: pd.Series = None
) -> None:
    fitted, scored = classifier.record, scores.record
    if (
        fitted.class_sizes != scored.class_sizes
        or scored.settings.items() - fitted.settings.items()
    ):
        raise ValueError(
            "The scores are not those of this classifier's own validation: their samples or "
            "settings differ. Show them apart, with `plot-classifier` and `plot-scores`."
        )
    write_page(output_dir, "Classification", classification_sections(classifier, scores, taxonomy))


def register(registry: Registry) -> None:
    registry.pipeline(
        classify_samples,
        name="Classify samples, and test against plain baselines",
        description=(
            "Fits a classifier and validates it by subject, or by study if `studies` is given, "
            "beside the embedding alone, counts, PCA, a random embedding, richness alone and read "
            "depth alone. All that is learned or tuned is learned again within each fold."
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
        arguments=MODEL_ARGUMENTS | {"scores": SCORES},
        citations=["tataru2020"],
        examples=[examples.show_classification],
    )
