"""The sections that show a conditional inference forest."""

from collections.abc import Mapping

import pandas as pd

from q2_patterns.report import (
    Answer,
    Block,
    Caution,
    Details,
    Figure,
    Row,
    Section,
    Table,
    Text,
    plots,
    text,
)
from q2_patterns.report import validation as shown
from q2_patterns.report.run import cautions, record_section
from q2_patterns.runtime.messages import counted
from q2_patterns.study.taxonomy import feature_names
from q2_rulemine.analyses.cforest import ForestScores

DRAWN_FEATURES = 20
MEANINGS = {
    "importance": "The mean rise in a tree's out-of-bag error rate when the feature is disturbed.",
    "standard_error": "Of that mean over the trees. Another study would differ by more.",
    "trees": "The share of the trees that split on the feature.",
    "prevalence": "The share of the samples in which the feature is not zero.",
    "higher_in": "The class in which the feature has the highest mean rank.",
}
DESCRIPTIVE = (
    "The groups were made from the same features, so this accuracy says only that the forest can "
    "redraw them, and that its ranking describes them. It is no evidence that they are real."
)


def forest_page(scores: ForestScores, taxonomy: pd.Series | None) -> list[Section]:
    accuracy = scores.validation.score("accuracy")
    answer = (
        f"The forest gives the right {scores.record.column} for {text.percent(accuracy['value'])} "
        f"of held-out samples ({accuracy['model']}), against {text.percent(accuracy['chance'])} "
        f"for always naming the largest class. {leaders(scores, taxonomy)}"
    )
    opening = [
        Answer(answer),
        shown.headline_scores(scores.validation, ["accuracy", "mcc", "auroc"]),
        *([Caution(DESCRIPTIVE)] if scores.descriptive else []),
        *cautions(scores.record),
    ]
    return [
        Section("Answer", opening),
        importance_section(scores, taxonomy, plots.class_colors(list(scores.record.class_sizes))),
        Section("Accuracy", accuracy_blocks(scores)),
        record_section(scores.record),
    ]


def leaders(scores: ForestScores, taxonomy: pd.Series | None) -> str:
    names = feature_names(scores.features.index, taxonomy)[scores.features["importance"] > 0]
    if names.empty:
        return "No feature has any importance."
    *others, last = names.iloc[:3]
    listed = f"{', '.join(others)} and {last}" if others else last
    return f"The forest relies most on {listed}."


def accuracy_blocks(scores: ForestScores) -> list[Block]:
    validation = scores.validation
    rows = validation.scores.query("metric == 'accuracy'")
    points = plots.ranked_points(
        rows["model"], rows["value"], "accuracy", lower=rows["lower"], upper=rows["upper"]
    )
    accuracy = Figure(
        name="accuracy",
        title="Accuracy on held-out samples",
        caption=f"{scores.record.validation} Bars are 95% intervals.",
        plot=plots.with_line(points, "x", rows["chance"].iloc[0], "largest class"),
        data=validation.scores,
        meanings={"model": "How samples were held out.", "value": "The score."},
    )
    return [Row([shown.confusion_figure(validation), accuracy]), shown.per_class_table(validation)]


def importance_section(
    scores: ForestScores, taxonomy: pd.Series | None, colors: Mapping[str, str]
) -> Section:
    table = scores.features.copy()
    table.insert(0, "name", feature_names(table.index, taxonomy))
    top = table.head(DRAWN_FEATURES)
    figure = Figure(
        name="top-features",
        title=f"The top {len(top):,} of {counted(len(table), 'feature')}",
        caption="Colour gives the class in which a feature is highest. Lines reach two standard "
        "errors over the trees.",
        plot=plots.ranked_bars(
            top["name"],
            top["importance"],
            f"{scores.importance_method} importance: rise in the error rate",
            groups=top["higher_in"],
            colors=colors,
            lower=top["importance"] - 2 * top["standard_error"],
            upper=top["importance"] + 2 * top["standard_error"],
            hover=top.index,
        ),
        data=top,
        meanings=MEANINGS,
    )
    listing = Table(
        name="importance", title="All features", data=table, hover={"name": "id"}, meanings=MEANINGS
    )
    note = Text(
        "Importance is neither abundance nor correlation: it is how much worse the trees predict "
        "without the feature. Features that vary together share their credit."
    )
    return Section("Important features", [note, figure, Details("The whole ranking", [listing])])
