"""The sections that show a fitted classifier."""

import pandas as pd

from q2_patterns.report import Answer, Block, Figure, Section, Stat, Stats, Table, Text, plots, text
from q2_patterns.report.run import cautions, record_section
from q2_patterns.runtime.messages import counted
from q2_patterns.study.taxonomy import feature_names
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.scores import TOP_FEATURES

MEANINGS = {
    "importance": "The share of the model that rests on the feature, directly or through "
    "properties: Gini importance for a forest, spread of the score for a logistic model.",
    "higher_in": "The class in which the feature's mean normalised abundance is highest.",
    "prevalence": "The share of the training samples that hold the feature.",
    "stability": f"The share of the folds whose model ranks it in its top {TOP_FEATURES}.",
}


def classifier_sections(classifier: Classifier, taxonomy: pd.Series | None) -> list[Section]:
    record = classifier.record
    answer = Answer(
        f"This model ({classifier.model.recipe.name}) predicts {record.column} and was fitted on "
        f"{counted(record.n_samples or 0, 'sample')}. This page does not say how well it "
        "predicts: classify-samples and evaluate-classifier do."
    )
    stats = [
        Stat(f"Rests on {name}", text.percent(share), "of the model's importance")
        for name, share in classifier.group_importance.items()
    ]
    return [
        Section("Answer", [answer, Stats(stats), *cautions(record)]),
        features_section(classifier, taxonomy),
        record_section(record),
    ]


def features_section(
    classifier: Classifier, taxonomy: pd.Series | None, stability: pd.Series | None = None
) -> Section:
    features = classifier.features[classifier.features["importance"] > 0]
    title = "Features behind the model"
    if features.empty:
        return Section(title, [Text("The model rests on no feature of the table.")])
    features = features.assign(name=feature_names(features.index, taxonomy))
    if stability is not None:
        features = features.assign(stability=stability.reindex(features.index, fill_value=0.0))
    top = features.head(TOP_FEATURES)
    shares = ", ".join(
        f"{name} {text.percent(share)}" for name, share in classifier.group_importance.items()
    )
    blocks: list[Block] = [
        Figure(
            name="top-features",
            title=f"The {len(top)} most important of {counted(len(features), 'feature')}",
            caption="Coloured by the class in which each is higher. Importance is neither "
            "abundance nor correlation, and features that go together share it. The model's "
            f"importance by source: {shares}.",
            plot=plots.ranked_bars(
                top["name"],
                top["importance"],
                "share of the model's importance",
                groups=top["higher_in"],
                colors=plots.class_colors(classifier.classes),
                hover=top.index,
            ),
            data=top,
            meanings=MEANINGS,
        ),
        Table(
            name="features",
            title="All features that the model rests on",
            data=features,
            shown=["name", *(column for column in MEANINGS if column in features)],
            hover={"name": "id"},
            meanings=MEANINGS,
        ),
    ]
    return Section(title, blocks)
