"""What a page says of a fitted model: the features that it rests on, and how it was fitted."""

import numpy as np
import pandas as pd

from q2_patterns.data.kinds import ValueKind
from q2_patterns.data.normalization import NORMALIZATIONS
from q2_patterns.data.taxonomy import feature_names
from q2_patterns.report import Block, Figure, Finding, Section, Table, Text, plots, text
from q2_patterns.report.design import direction_heading
from q2_patterns.report.naming import from_each_side, gap_note, where_higher
from q2_patterns.runtime.messages import counted, listed
from q2_patterns.study import Record
from q2_propembed.analyses.classifier import Classifier, FittedModel
from q2_propembed.analyses.recipes import FitNotes
from q2_propembed.analyses.scores import TOP_FEATURES
from q2_propembed.analyses.training import MatchNotes

# Features in the answer, in the figure at first, and for the reader to tick in.
NAMED, DRAWN, OFFERED = 3, 10, 100
# Of a sample of 10,000 reads, a rarer feature has under one on average.
RARE = 0.0001
MEANINGS = {
    "importance": "The share of the model that rests on the feature, directly or through "
    "properties and taxa: its part in the distance between samples for a rank kernel, Gini "
    "importance for a forest, and the spread of its term for a linear model.",
    "higher_in": "Where the feature's normalised abundance ranks highest.",
    "prevalence": "The share of the training samples that hold the feature.",
    "mean_abundance": "The feature's mean share of a sample's total.",
    "stability": f"The share of the folds whose model ranks it in its top {TOP_FEATURES}.",
}
SHARES = ("importance", "prevalence", "mean_abundance", "stability")
COLUMNS = {
    "counts": "abundances",
    "taxa": "their sums at each rank from genus to phylum",
    "embedding": "the samples' properties in a GloVe embedding [@pennington2014; @tataru2020]",
    "PCA": "principal components",
    "common richness": "the number of features above 0.05% of the reads",
}
IN_PLAIN_WORDS = {
    "rank-kernel": "This page's model, the rank kernel, judges a sample by how it compares with "
    "those of known outcome, in the ranks of the features that matter.",
    "cross-study-ridge": "This page's model, the cross-study ridge, adds up the features that "
    "point the same way within several studies.",
}
SHARES_NOTE = (
    "The amounts were divided by each sample's total, so a feature can be lower here in a class "
    "that has more of it. If the totals are real, and not only dilution, set `table_kind` to "
    "'absolute'."
)
PRIOR_NOTE = (
    "The importances are of what the model learned from this study. For what its prior rests on, "
    "give that classifier to `plot-classifier`."
)


def model_finding(fitted: FittedModel, taxonomy: pd.Series | None) -> Finding:
    record, features = fitted.record, named_features(fitted, taxonomy)
    steps = (
        "`classify-samples` and `evaluate-classifier` do"
        if record.class_sizes
        else "`regress-samples` does"
    )
    return Finding(
        answer=f"This model predicts {record.column}, and was fitted on "
        f"{counted(record.n_samples or 0, 'sample')}. {rests_on(fitted, features)} This page does "
        f"not say whether it predicts better than chance: {steps}.",
        record=record,
        lead=features_figure(fitted, features),
        trust=[*model_notes(fitted, taxonomy), *rarity_note(features)],
        details=[Section("Every feature's importance", features_table(fitted, features))],
        methods={"The model": model_methods(fitted)},
    )


def named_features(
    fitted: FittedModel, taxonomy: pd.Series | None, stability: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Those that the model rests on, the most important first."""
    features = fitted.features[fitted.features["importance"] > 0]
    features = features.assign(name=feature_names(features.index, taxonomy))
    if stability is None:
        return features
    return features.assign(stability=stability["stability"].reindex(features.index, fill_value=0.0))


def rests_on(fitted: FittedModel, features: pd.DataFrame) -> str:
    if (sides := _sides_to_name(features)).empty:
        return "It rests on no feature of the table."
    named = where_higher(sides, features["name"], len(fitted.record.class_sizes))
    shares = ", as shares of a sample's total" if _divides_amounts(fitted) else ""
    beyond = " beyond its prior" if fitted.model.recipe.with_prior else ""
    return f"Of the features that it rests on most{beyond}{shares}, {named}."


def _divides_amounts(fitted: FittedModel) -> bool:
    """A concentration can be higher in the very class where its share is lower."""
    intake = fitted.intake
    return (
        intake.value_kind == ValueKind.AMOUNTS and NORMALIZATIONS[intake.normalization].depth_free
    )


def rarity_note(features: pd.DataFrame) -> list[Block]:
    """On those that `rests_on` names. Models of earlier releases know no abundances."""
    named = features.loc[_sides_to_name(features).index]
    if "mean_abundance" not in named or (rare := named[named["mean_abundance"] < RARE]).empty:
        return []
    verb = "is" if len(rare) == 1 else "are"
    share = f"on average under {text.percent(RARE)} of a sample"
    return [Text(f"{listed(rare['name'])} {verb} rare: {share}.")]


def _sides_to_name(features: pd.DataFrame) -> pd.Series:
    return from_each_side(features["higher_in"][features["higher_in"] != ""].head(DRAWN), NAMED)


def model_notes(fitted: FittedModel, taxonomy: pd.Series | None) -> list[Block]:
    recipe = fitted.model.recipe
    notes = (
        IN_PLAIN_WORDS.get(recipe.learner),
        PRIOR_NOTE if recipe.with_prior else None,
        SHARES_NOTE if _divides_amounts(fitted) else None,
    )
    return [*(Text(note) for note in notes if note), *gap_note(fitted.features.index, taxonomy)]


def features_figure(fitted: FittedModel, features: pd.DataFrame) -> list[Block]:
    if features.empty:
        return []
    top, shares = features.head(OFFERED), fitted.group_importance
    of_covariates = shares.get("covariates", 0)
    caption = "Importance is neither abundance nor a test, so `associate` may name other features."
    if of_covariates:
        caption += f" The covariates have {text.percent(of_covariates)} of it."
    sides = fitted.record.class_sizes or features["higher_in"][features["higher_in"] != ""]
    bars = plots.ranked_bars(
        top["name"],
        100 * top["importance"],
        "share of the model's importance (%)",
        groups=top["higher_in"],
        colors=plots.class_colors(list(sides)),
        hover=top.index,
        legend=_side_heading(fitted.record),
    )
    return [
        Figure(
            name="top-features",
            title=f"The most important of {counted(len(features), 'feature')}",
            caption=caption,
            plot=plots.with_rows_drawn(bars, np.arange(len(top)) < DRAWN),
            data=top,
            meanings=MEANINGS,
        )
    ]


def _side_heading(record: Record) -> str:
    return direction_heading(record) if record.class_sizes else "higher at"


def features_table(fitted: FittedModel, features: pd.DataFrame) -> list[Block]:
    if features.empty:
        return []
    return [
        Table(
            name="features",
            title="All features that the model rests on",
            data=features,
            shown=["name", *(column for column in MEANINGS if column in features)],
            hover={"name": "id"},
            headers={"higher_in": _side_heading(fitted.record)},
            formats={name: text.percent for name in SHARES if name in features},
            meanings=MEANINGS,
        )
    ]


def model_methods(fitted: FittedModel) -> str:
    record, recipe, intake = fitted.record, fitted.model.recipe, fitted.intake
    learner = {
        "rank-kernel": "kernel ridge regression (a Laplacian kernel on ranks, each weighted by its "
        f"correlation with the outcome; penalty {recipe.penalty:g})",
        "cross-study-ridge": "ridge regression on ranks and values, centred within studies and "
        "limited to what at least two studies share",
        "forest": f"a random forest of {recipe.n_trees:,} trees [@breiman2001]",
        "tuned-forest": "a random forest [@breiman2001], tuned on the training samples",
        "logistic": f"L2-regularised logistic regression (C = {1 / recipe.penalty:.3g})",
        "linear": f"ridge regression (penalty {recipe.penalty:g})",
    }[recipe.learner]
    predictors = listed(COLUMNS[group] for group in recipe.groups if group in COLUMNS)
    sentences = [
        f"A model of {record.column} was fitted on {counted(record.n_samples or 0, 'sample')} by "
        f"{learner}. Its predictors were {predictors}.",
        f"Abundances were taken as {NORMALIZATIONS[intake.normalization].description}.",
    ]
    if fitted.model.has_consensus:
        sentences.append(
            "A second score of equal variance was added: the features' ranks, each weighted by the "
            "signed square of its mean correlation with the class within studies."
        )
    if isinstance(fitted, Classifier) and fitted.prior is not None:
        sentences.append(
            "The score of a classifier that had been fitted on "
            f"{counted(fitted.prior.n_samples, 'other sample')} served as the prior mean, and as "
            "a linear term of the kernel."
        )
    if fewest := record.typed(FitNotes).fewest_subjects:
        sentences.append(
            f"Features in fewer than {counted(fewest, 'subject')} had no term of their own."
        )
    if intake.covariates:
        sentences.append(
            f"It also used {listed(c.name for c in intake.covariates)} from the metadata."
        )
    if record.typed(MatchNotes).matched_by == "sequence":
        sentences.append(
            f"Sequences were matched at {intake.identity:.1%} identity with VSEARCH [@rognes2016]."
        )
    if record.class_sizes and recipe.case_weight is None:
        sentences.append("Classes were weighted equally.")
    return " ".join(sentences)
