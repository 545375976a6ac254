"""The inputs and parameters that this plugin's actions share, and their help."""

from q2_types.feature_data import FeatureData, Sequence, Taxonomy
from q2_types.sample_data import SampleData
from qiime2.plugin import Float, Int, Metadata, Range, Str

from q2_patterns.plugin.parameters import (
    Argument,
    Column,
    Count,
    Positive,
    normalization_argument,
    one_of,
)
from q2_propembed.algorithms.models import CLASS_LEARNERS, NUMBER_LEARNERS
from q2_propembed.algorithms.representations import REPRESENTATIONS
from q2_propembed.algorithms.vocabulary import NORMALIZATIONS
from q2_propembed.artifacts.classifier import PropertyClassifier, PropertyRegressor
from q2_propembed.artifacts.embedding import PropertyEmbedding
from q2_propembed.artifacts.properties import VocabularyMatches
from q2_propembed.artifacts.scores import PropertyClassifierScores

MATCHES = Argument(
    SampleData[VocabularyMatches],
    "The share of each sample's reads and features that matched. Look at it with `plot-matches`.",
)
SCORES = Argument(PropertyClassifierScores, "Held-out scores of the model and its rivals.")

ARGUMENTS = {
    "embedding": Argument(FeatureData[PropertyEmbedding], "A trained or imported embedding."),
    "classifier": Argument(PropertyClassifier, "A fitted classifier."),
    "regressor": Argument(PropertyRegressor, "A fitted model of a number."),
    "sequences": Argument(
        FeatureData[Sequence],
        "The sequences of the table's features, so that studies with other ids or read lengths "
        "can be matched. Not needed if the ids are the sequences. Without any, features match "
        "by id.",
    ),
    "identity": Argument(
        Float % Range(0.8, 1, inclusive_end=True),
        "The least identity at which two sequences match, over their overlap. The paper used "
        "0.97, 0.99 and 1.",
    ),
    "normalization": normalization_argument(NORMALIZATIONS),
}

COHORT_ARGUMENTS = ARGUMENTS | {
    "covariates": Argument(
        Metadata, "The model's covariates, if it has any. Other columns are ignored."
    ),
    "taxonomy": Argument(
        FeatureData[Taxonomy],
        "For a model that was fitted with a taxonomy: this table's, so that features which the "
        "model does not know still count towards their genus, family, order and phylum.",
    ),
}

_RANK_MODELS = (
    "'rank-kernel' compares samples by the ranks of their features, and is the most accurate "
    "within a study. 'cross-study-ridge' is a linear model of the features that several studies "
    "share, and carries over best to another. 'forest' is a random forest."
)
_AUTO_MODEL = (
    "'auto' is the first without `studies` and the second with them. It is 'forest', or {linear!r} "
    "with `studies`, if you choose a `representation` or {settings}; and {linear!r} for `studies` "
    "with an `embedding`."
)

MODEL_ARGUMENTS = ARGUMENTS | {
    "embedding": Argument(
        FeatureData[PropertyEmbedding],
        "A trained or imported embedding, which the model then uses and validation compares with "
        "counts, PCA and random vectors. Without one, only a model that needs one learns it.",
    ),
    "prior": Argument(
        PropertyClassifier,
        "A classifier of the same two classes in other samples, best fitted on two or more earlier "
        "studies with `studies`. The model starts from what it learned, which helps most below 50 "
        "subjects. The report shows the model without it, and the prior alone.",
    ),
    "taxonomy": Argument(
        FeatureData[Taxonomy],
        "Names for the features in the report. The default models also use their sums by genus, "
        "family, order and phylum. It may hold other features too, or lack some.",
    ),
    "covariates": Argument(
        Metadata,
        "Further predictors, such as age or a clinical marker: every column of this file is used, "
        "and categorical ones are coded by level. The report says what the microbiome adds to "
        "them. For what should be allowed for and not used, see `confounders`.",
    ),
    "studies": Argument(
        Column,
        "The column that names each sample's study, for pooled cohorts. The model then learns only "
        "from differences within studies, and validation leaves out one study at a time.",
    ),
    "representation": Argument(
        one_of(["auto", *REPRESENTATIONS]),
        "What the model sees. 'embedding': the samples' properties, as in the paper; 'counts': "
        "normalised abundances; 'pca': their principal components; richness is the number of "
        "features above 0.05% of the reads. 'auto' is counts, with the `taxonomy`'s sums and the "
        "`embedding` if those are given. For the paper's kinds of `model` it is "
        "'embedding-and-counts' or, with `studies`, 'embedding-and-richness' if an `embedding` is "
        "given and 'embedding-counts-and-richness' if not.",
    ),
    "model": Argument(
        one_of(["auto", *CLASS_LEARNERS]),
        f"{_RANK_MODELS} 'tuned-forest' is the paper's, whose depth, trees and case weight are "
        "chosen on the training samples. 'logistic' is L2-regularised regression. "
        + _AUTO_MODEL.format(linear="logistic", settings="set `max_depth` or `case_weight`"),
    ),
    "positive_class": Argument(
        Str,
        "The class that counts as the cases, for curves and weights. By default it is the smallest "
        "class besides the reference.",
    ),
    "n_trees": Argument(
        Count, "The number of trees in a 'forest'. The rivals of a default model have 100 at most."
    ),
    "max_depth": Argument(Count, "The depth of the trees in a 'forest'. By default unlimited."),
    "case_weight": Argument(
        Positive,
        "The weight of each sample of the positive class in a forest or a logistic model, the "
        "others weighing 1. By default every class weighs the same, in fitting and in calls.",
    ),
    "penalty": Argument(
        Positive, "How strongly any model but a forest is regularised; 1 / C for a logistic one."
    ),
    "dimensions": Argument(Count, "The number of properties to learn, if no embedding is given."),
    "folds": Argument(
        Int % Range(2, None),
        "The number of folds, unless `studies` is given; by default 5, or as many as there are "
        "subjects for.",
    ),
}

REGRESSION_ARGUMENTS = MODEL_ARGUMENTS | {
    "metadata": Argument(Column, "The column of numbers. It may hold other samples too."),
    "model": Argument(
        one_of(["auto", *NUMBER_LEARNERS]),
        f"{_RANK_MODELS} 'linear' is ridge regression. "
        + _AUTO_MODEL.format(linear="linear", settings="set `max_depth`"),
    ),
}
