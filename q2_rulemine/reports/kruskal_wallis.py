"""The sections that show Kruskal-Wallis tests."""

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
from q2_patterns.report.run import cautions, record_section
from q2_patterns.runtime.messages import counted
from q2_patterns.stats.significance import SIGNIFICANT
from q2_patterns.study.taxonomy import feature_names
from q2_rulemine.analyses.kruskal_wallis import RankTests
from q2_rulemine.reports.sign_groups import NULL_MEANINGS

MAX_BOX_PLOTS = 30
MEANINGS = {
    "statistic": "Kruskal-Wallis H, corrected for ties.",
    "p_value": "The feature's own p-value.",
    "q_value": "Benjamini-Hochberg, over the features that vary.",
    "null_p_value": "The share of the shuffled tables in which any feature reached this H.",
    "higher_in": "The class in which the feature has the highest mean rank.",
}
DESCRIPTIVE = (
    "These tests are descriptive. The groups were made from the same features, so small p-values "
    "and q-values arise even in a table without any structure."
)


def tests_page(tests: RankTests, taxonomy: pd.Series | None) -> list[Section]:
    return [
        Section("Answer", [Answer(answer(tests)), *cautions(tests.record)]),
        tests_section(tests, taxonomy, plots.class_colors(list(tests.record.class_sizes))),
        record_section(tests.record),
    ]


def answer(tests: RankTests) -> str:
    features = tests.features
    if tests.null is not None:
        return (
            f"Of {counted(len(features), 'feature')}, "
            f"{(features['null_p_value'] <= SIGNIFICANT).sum():,} follow the groups more closely "
            f"than the best feature of a shuffled table follows its own (p ≤ {SIGNIFICANT})."
        )
    return (
        f"Of {counted(len(features), 'feature')}, {(features['q_value'] <= SIGNIFICANT).sum():,} "
        f"differ between the classes of {tests.record.column} at q ≤ {SIGNIFICANT}"
        + (", which is descriptive only." if tests.descriptive else ".")
    )


def tests_section(
    tests: RankTests, taxonomy: pd.Series | None, colors: Mapping[str, str]
) -> Section:
    table = tests.features.copy()
    table.insert(0, "name", feature_names(table.index, taxonomy))
    blocks: list[Block] = [Caution(DESCRIPTIVE)] if tests.descriptive else []
    if tests.null is not None:
        blocks += [Text(answer(tests)), _null_figures(tests, tests.null)]
    boxes = [
        _box_plot(tests, place, table.loc[feature], colors)
        for place, feature in enumerate(tests.top_features.index[:MAX_BOX_PLOTS])
    ]
    listing = Table(
        name="kruskal-wallis",
        title="Every feature's test",
        data=table,
        hover={"name": "id"},
        meanings=MEANINGS,
    )
    blocks += [Row(boxes, narrow=True), Details("The tests as a table", [listing])]
    return Section("Top features by class", blocks)


def _null_figures(tests: RankTests, null: pd.DataFrame) -> Row:
    share, by_chance = tests.significant_share, null["significant_share"]
    shares = Figure(
        name="significant-by-chance",
        title="Features with p < 0.05",
        caption=(
            f"By chi-square, {text.percent(share)} of the features here, and "
            f"{text.percent(by_chance.mean())} in tables with every feature shuffled."
        ),
        plot=plots.null_histogram(by_chance, share, "share of the features"),
        data=null,
        meanings=NULL_MEANINGS,
    )
    highest = Figure(
        name="highest-by-chance",
        title="The strongest feature",
        caption="Each shuffled table has its own kernel PCA and its own groups.",
        plot=plots.null_histogram(
            null["highest_statistic"], tests.features["statistic"].max(), "Kruskal-Wallis H"
        ),
        data=null,
        meanings=NULL_MEANINGS,
    )
    return Row([shares, highest])


def _box_plot(tests: RankTests, place: int, test: pd.Series, colors: Mapping[str, str]) -> Figure:
    data = tests.samples.assign(value=tests.top_values[:, place])
    unit = tests.top_features["unit"].iloc[place]
    caption = f"H = {text.number(test['statistic'])}, q = {test['q_value']:.2g}"
    caption += " (descriptive)" if tests.descriptive else ""
    if tests.null is not None:
        caption += f"; against shuffled tables, {text.p_value(test['null_p_value'])}"
    return Figure(
        name=f"top-feature-{place + 1}",
        title=test["name"],
        caption=caption + ".",
        plot=plots.boxes(data["value"], data["class"], unit, colors=colors, hover=data.index),
        data=data,
        meanings={"value": f"The feature's normalised value ({unit})."},
    )
