"""What Kruskal-Wallis tests found."""

import numpy as np
import pandas as pd

from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.report import Block, Figure, Finding, Row, Section, Table, Text, plots, text
from q2_patterns.report.design import allowing_for, cannot_tell, direction_heading, hardly_tells
from q2_patterns.report.naming import gap_note
from q2_patterns.runtime.messages import counted
from q2_rulemine.analyses.kruskal_wallis import CHI_SQUARE, RankTestParameters, RankTests
from q2_rulemine.reports import rankings
from q2_rulemine.reports.preparation import preparation_methods
from q2_rulemine.reports.sign_groups import NULL_MEANINGS
from q2_rulemine.reports.wording import NAMED_FEATURES, directions, named

BOX_PLOTS_IN_VIEW, MAX_BOX_PLOTS = 6, 30
ONLY_DESCRIBE = "The groups were made from these features, so small p-values only describe them."
MEANINGS = rankings.MEANINGS | {
    "statistic": "Kruskal-Wallis H: the larger, the further the classes lie apart.",
    "p_value": "The feature's own p-value.",
    "q_value": "The expected share of false findings among the features with an H this high.",
    "null_p_value": "The share of the shuffled tables in which any feature reached this H.",
}


def tests_finding(
    tests: RankTests, taxonomy: pd.Series | None, in_view: int = BOX_PLOTS_IN_VIEW
) -> Finding:
    features = named(tests.features, taxonomy)
    boxes = _box_plots(tests, features)
    in_view = min(in_view, len(tests.differing) or in_view)
    lead: list[Block] = [Row(boxes[:in_view], narrow=True)]
    sections = [Section("Features that differ", [_effects_table(tests, features)])]
    if tests.differing.empty:
        lead, sections = [Text("These came closest, and are no findings."), *lead], []
    caption = ONLY_DESCRIBE if tests.descriptive else ""
    every = rankings.features_table(
        "kruskal-wallis", "their rank test", features, tests.record, MEANINGS, caption
    )
    details = [Section("Every feature's test", [every])]
    if boxes[in_view:]:
        details.append(Section("More box plots", [Row(boxes[in_view:], narrow=True)]))
    if tests.null is not None:
        details.append(Section("Tests against shuffled tables", _null_blocks(tests, tests.null)))
    trust = gap_note(features.index, taxonomy)
    if tests.n_unadjusted is not None:
        comparison = (
            f"With the confounders allowed for, the number of features that differ is "
            f"{len(tests.differing):,}. Without, it is {tests.n_unadjusted:,}."
        )
        trust = [Text(comparison), *trust]
    return Finding(
        answer=_answer(tests, features),
        record=tests.record,
        lead=lead,
        sections=sections,
        trust=trust,
        details=details,
        methods=f"{preparation_methods(tests.record)} {tests_methods(tests)}".strip(),
    )


def _answer(tests: RankTests, features: pd.DataFrame) -> str:
    record, count = tests.record, len(tests.differing)
    classes = f"between the classes of {record.column}{allowing_for(record)}"
    if not count and hardly_tells(record):
        closest = directions(features.head(NAMED_FEATURES), len(record.class_sizes))
        return f"Of the features that differ most {classes}, {closest}. {cannot_tell(record)}"
    among, level = counted(len(features), "feature"), f"(q ≤ {SIGNIFICANT})"
    if not count:
        return f"None of the {among} is found to differ {classes} {level}."
    top = features.loc[tests.differing.index[:MAX_BOX_PLOTS]]
    # Where two classes are close, the table's means can favour the other: name plainer examples.
    is_plain = top["higher_in"] == _class_means(tests).idxmax(axis="columns").reindex(top.index)
    clearest = directions(top[is_plain] if is_plain.any() else top, len(record.class_sizes))
    if count == 1:
        return f"One of the {among} differs {classes} {level}: {clearest}."
    return f"{count:,} of the {among} differ {classes} {level}. Of the clearest, {clearest}."


def tests_methods(tests: RankTests) -> str:
    classes = "the groups" if tests.descriptive else tests.record.column
    test = f"Each feature was compared across {classes} by the Kruskal-Wallis test"
    given = tests.record.typed(RankTestParameters)
    if given.p_value_method == CHI_SQUARE:
        return f"{test} [@kruskal1952], with Benjamini-Hochberg q-values."
    return (
        f"{test} [@kruskal1952]. False discovery rates (q) were estimated from up to "
        f"{given.permutations} permutations of the labels, pooled over all features."
    )


def _shown_values(tests: RankTests) -> tuple[pd.DataFrame, pd.Series]:
    """The top features' values and their units, with proportions as percentages."""
    units = tests.top_features["unit"]
    values = tests.top_values * np.where(units == "proportion", 100, 1)
    table = pd.DataFrame(values, tests.samples.index, units.index)
    return table, units.replace("proportion", "% of the sample")


def _class_means(tests: RankTests) -> pd.DataFrame:
    return _shown_values(tests)[0].groupby(tests.samples["class"]).mean().T


def _effects_table(tests: RankTests, features: pd.DataFrame) -> Table:
    units, means = _shown_values(tests)[1], _class_means(tests).add_prefix("mean in ")
    table = features[["name", "higher_in", "q_value"]].join([units, means], how="inner")
    table = table[table.index.isin(tests.differing.index)]
    return Table(
        name="top-features",
        title=f"The top {len(table):,} of {len(tests.differing):,}",
        caption="A feature's class goes by its presence and its ranks. Where classes are close, or "
        "a few samples hold very much, the highest mean can lie in another.",
        data=table.rename_axis("id"),
        hover={"name": "id"},
        headers={"higher_in": direction_heading(tests.record)},
        class_columns=["mean in "],
        meanings=MEANINGS | {"unit": "Of the means.", "*": "The class's mean of the feature."},
    )


def _null_blocks(tests: RankTests, null: pd.DataFrame) -> list[Block]:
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
    return [Row([shares, highest])]


def _box_plots(tests: RankTests, features: pd.DataFrame) -> list[Figure]:
    colors, figures = plots.class_colors(list(tests.record.class_sizes)), []
    values, units = _shown_values(tests)
    for place, (feature, unit) in enumerate(units.head(MAX_BOX_PLOTS).items()):
        test, data = features.loc[feature], tests.samples.assign(value=values[feature])
        plot = plots.boxes(
            data["value"],
            data["class"],
            unit,
            colors=colors,
            hover=data.index,
            abundances="log" not in unit,
        )
        if not tests.descriptive:
            plot = plots.with_note(plot, f"q = {test['q_value']:.2g}")
        figures.append(
            Figure(
                name=f"top-feature-{place + 1}",
                title=test["name"],
                plot=plot,
                data=data,
                meanings={"value": f"The feature's normalised value ({unit})."},
            )
        )
    return figures
