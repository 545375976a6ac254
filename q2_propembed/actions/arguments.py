"""The inputs and parameters that this plugin's actions share, and their help."""

from q2_types.feature_data import FeatureData, Sequence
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
from q2_propembed.algorithms.models import LEARNERS
from q2_propembed.algorithms.representations import REPRESENTATIONS
from q2_propembed.artifacts.classifier import PropertyClassifier
from q2_propembed.artifacts.embedding import PropertyEmbedding
from q2_propembed.artifacts.properties import VocabularyMatches

MATCHES = Argument(
    SampleData[VocabularyMatches],
    "The share of each sample's reads and features that matched. Look at it with `plot-matches`.",
)

ARGUMENTS = {
    "embedding": Argument(FeatureData[PropertyEmbedding], "A trained or imported embedding."),
    "classifier": Argument(PropertyClassifier, "A fitted classifier."),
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
    "normalization": normalization_argument(
        ("asinh-relative", "asinh", "log-relative", "relative", "none")
    ),
}

MODEL_ARGUMENTS = ARGUMENTS | {
    "embedding": Argument(
        FeatureData[PropertyEmbedding],
        "A trained or imported embedding. Without one, it is learned from the training samples.",
    ),
    "covariates": Argument(
        Metadata,
        "Further predictors, such as age or diet: every column of this file is used, and "
        "categorical ones are coded by level.",
    ),
    "studies": Argument(
        Column,
        "The column that names each sample's study, for pooled cohorts. Every class then weighs "
        "the same in every study, and validation leaves out one study at a time.",
    ),
    "representation": Argument(
        one_of(["auto", *REPRESENTATIONS]),
        "What the model sees. 'embedding': the samples' properties, as in the paper; 'counts': "
        "normalised abundances; 'pca': their principal components; richness is the number of "
        "features above 0.05% of the reads. 'auto' is 'embedding-and-counts' without `studies`. "
        "With them, it is 'embedding-and-richness' if an `embedding` is given, and "
        "'embedding-counts-and-richness' if not.",
    ),
    "model": Argument(
        one_of(["auto", *LEARNERS]),
        "'forest': a random forest with the settings given; 'tuned-forest': the paper's, whose "
        "depth, trees and case weight are chosen on the training samples; 'logistic': "
        "L2-regularised regression. 'auto' is 'logistic' with `studies` and 'forest' without.",
    ),
    "positive_class": Argument(
        Str, "The class that counts as the cases, for curves and weights. By default the rarest."
    ),
    "n_trees": Argument(Count, "The number of trees in a 'forest'."),
    "max_depth": Argument(Count, "The depth of the trees in a 'forest'. By default unlimited."),
    "case_weight": Argument(
        Positive,
        "The weight of each sample of the positive class, the others weighing 1. By default "
        "every class weighs the same in total.",
    ),
    "penalty": Argument(Positive, "The strength of a logistic model's regularisation, 1 / C."),
    "dimensions": Argument(Count, "The number of properties to learn, if no embedding is given."),
    "folds": Argument(Int % Range(2, None), "The number of folds, unless `studies` is given."),
}
