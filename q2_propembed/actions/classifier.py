"""Fits a classifier, and shows it."""

import biom
import numpy as np
import pandas as pd
from qiime2 import Metadata, MetadataColumn

from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Record, Study
from q2_propembed.actions.arguments import ARGUMENTS, MODEL_ARGUMENTS
from q2_propembed.actions.cautions import warn_of
from q2_propembed.actions.training import Training, choose_recipe, open_training, recipe_settings
from q2_propembed.algorithms.attribution import attribute, highest_class, passed_to_table
from q2_propembed.algorithms.comparison import FLOORS
from q2_propembed.algorithms.models import Model, fit_model
from q2_propembed.algorithms.profiles import proportions_of
from q2_propembed.algorithms.representations import ColumnGroup, learn_embedding
from q2_propembed.analyses.classifier import Classifier, FeatureMatching, TrainingSamples
from q2_propembed.analyses.embedding import Embedding, property_names
from q2_propembed.artifacts.classifier import PropertyClassifier
from q2_propembed.examples import classification as examples
from q2_propembed.reports.classifier import classifier_sections

CITATIONS = ["tataru2020", "pennington2014", "breiman2001", "rognes2016"]
CLASSIFIER = Argument(PropertyClassifier, "The model fitted on all samples, for `predict`.")


@single_blas_thread
def fit_classifier(
    table: biom.Table,
    metadata: MetadataColumn,
    embedding: Embedding = None,
    sequences: pd.Series = None,
    covariates: Metadata = None,
    subjects: MetadataColumn = None,
    studies: MetadataColumn = None,
    representation: str = "auto",
    model: str = "auto",
    positive_class: str = None,
    n_trees: int = 200,
    max_depth: int = None,
    case_weight: float = None,
    penalty: float = 1.0,
    dimensions: int = 100,
    normalization: str = "asinh-relative",
    identity: float = 0.99,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
) -> Classifier:
    training = open_training(
        table,
        metadata,
        embedding,
        sequences,
        subjects,
        covariates=covariates,
        studies=studies,
        positive_class=positive_class,
        normalization=normalization,
        identity=identity,
        missing_samples=missing_samples,
        n_jobs=n_jobs,
    )
    recipe = choose_recipe(
        training, representation, model, n_trees, max_depth, case_weight, penalty
    )
    group, data = training.embedding, training.data
    if group is None or embedding is None:
        group, embedding = _learned(training, dimensions, random_state, n_jobs)
    fitted = fit_model(recipe, data, group, random_state, n_jobs)
    attribution = attribute(fitted, data.profiles)
    warn_of(training.record)
    return Classifier(
        classes=training.study.classes.names,
        positive_class=training.positive_class,
        model=fitted,
        floors={
            name: fit_model(floor, data, group, random_state) for name, floor in FLOORS.items()
        },
        embedding=embedding,
        intake=_intake(training, fitted),
        training=_training_samples(training, group),
        features=_features(training, attribution.features),
        group_importance=dict(zip(recipe.groups, attribution.groups, strict=True)),
        record=training.record.noting(recipe_settings(recipe, random_state) | _tuned(fitted)),
    )


def _learned(
    training: Training, dimensions: int, random_state: int, n_jobs: int
) -> tuple[ColumnGroup, Embedding]:
    learned = learn_embedding(training.data.profiles, dimensions, random_state, n_jobs)
    known = training.matched.own.take(learned.columns)
    embedding = Embedding(
        known.feature_ids,
        learned.vectors,
        property_names(learned.vectors.shape[1]),
        Record(n_samples=training.record.n_samples, n_features=learned.columns.size),
        known.sequences,
        learned.losses,
    )
    return ColumnGroup("embedding", learned.columns, learned.vectors), embedding


def _intake(training: Training, model: Model) -> FeatureMatching:
    matched = training.matched
    vocabularies = matched.vocabularies
    if training.embedding is not None and not {"counts", "PCA"} & set(model.recipe.groups):
        # Reads that the model would ignore must not count as matched in another cohort.
        vocabularies = vocabularies[:1]
    known = sum(vocabulary.feature_ids.size for vocabulary in vocabularies)
    return FeatureMatching(
        vocabularies,
        matched.read_shares()[:known],
        matched.identity,
        training.normalization,
        training.covariates,
    )


def sample_digests(study: Study) -> np.ndarray:
    """Of each sample's id and proportions, which is enough to know it again."""
    proportions = proportions_of(study.counts)
    rows = np.split(proportions.data.astype(np.float32), proportions.indptr[1:-1])
    digests = [fingerprint(s, np.sort(row)) for s, row in zip(study.sample_ids, rows, strict=True)]
    return np.array(digests, dtype=object)


def _training_samples(training: Training, embedding: ColumnGroup) -> TrainingSamples:
    data, digests = training.data, np.sort(sample_digests(training.study))
    properties = embedding.values(data.profiles)
    return TrainingSamples(properties, data.classes, data.subjects, data.studies, digests)


def _features(training: Training, importance: np.ndarray) -> pd.DataFrame:
    study = training.study
    normalized = study.normalized(training.normalization)
    features = {
        "importance": passed_to_table(importance, normalized, training.matched.shares),
        "higher_in": np.array(study.classes.names, object)[
            highest_class(normalized, training.data)
        ],
        "prevalence": study.counts.getnnz(axis=0) / study.sample_ids.size,
    }
    table = pd.DataFrame(features, index=pd.Index(study.feature_ids, name="id"))
    return table.sort_values("importance", ascending=False, kind="stable")


def _tuned(model: Model) -> dict[str, object]:
    recipe = model.recipe
    if recipe.learner != "tuned-forest":
        return {}
    chosen = f"depth {recipe.max_depth}, {recipe.n_trees} trees, case weight {recipe.case_weight:g}"
    return {"tuning chose": chosen}


def plot_classifier(output_dir: str, classifier: Classifier, taxonomy: pd.Series = None) -> None:
    write_page(output_dir, "Classifier", classifier_sections(classifier, taxonomy))


def register(registry: Registry) -> None:
    registry.method(
        fit_classifier,
        name="Fit a classifier",
        description=(
            "Fits a random forest or a logistic model on samples' properties, counts or principal "
            "components. It says nothing of accuracy: `classify-samples` fits the same model and "
            "validates it."
        ),
        arguments=MODEL_ARGUMENTS,
        outputs={"classifier": CLASSIFIER},
        citations=CITATIONS,
        examples=[examples.fit_by_group],
    )
    registry.visualizer(
        plot_classifier,
        name="Show a classifier",
        description="Shows how a classifier was fitted and the features that it rests on.",
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[examples.show_classifier],
    )
