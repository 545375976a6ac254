"""Which foods, traits or other variables go with the groups."""

import pandas as pd

from q2_patterns.data.taxonomy import feature_names
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.report import Block, Figure, Finding, Row, Section, Table, plots
from q2_patterns.report.design import allowing_for, cannot_tell, direction_heading, hardly_tells
from q2_patterns.runtime.messages import counted
from q2_patterns.study import Record
from q2_patterns.study.joined import METADATA, OTHER_TABLE
from q2_rulemine.analyses.group_links import GroupLinks
from q2_rulemine.analyses.sign_groups import GROUP, Grouping
from q2_rulemine.reports.wording import directions, first_few

CLOSEST = 3
MEANINGS = {
    "feature": "The feature of the other table, or the metadata's column.",
    "level": "For a category, the value that is set against the others.",
    "block": "The input that it comes from.",
    "samples": "The number of samples in which it is known.",
    "statistic": "Kruskal-Wallis H: the larger, the further the groups lie apart.",
    "q_value": "The expected share of false findings among those this clear.",
    "higher_in": "The group in which it is highest, or commonest.",
}


def links_findings(grouping: Grouping, taxonomy: pd.Series | None = None) -> list[Finding]:
    """One finding if the run was given something to set against the groups."""
    links = grouping.links
    if links is None:
        return []
    tests = links.tests.copy()
    names = tests["feature"].map(feature_names(tests["feature"].unique(), taxonomy))
    tests.insert(0, "name", names.where(tests["level"] == "", names + ": " + tests["level"]))
    found, record = tests.loc[links.found.index], grouping.record
    if found.empty and hardly_tells(record):
        found = tests.head(CLOSEST)
        closest = f"Of the closest variables, {directions(found, len(record.class_sizes))}."
        answer = f"{closest} {cannot_tell(record)}"
    else:
        # Each input has its own sentence, so that hundreds of metabolites hide no column.
        inputs = (tests[tests["block"] == block] for block in (METADATA, OTHER_TABLE))
        answer = " ".join(_links_of(own, found, record) for own in inputs if len(own))
    table = Table(
        name="variables",
        title="Every variable's test",
        caption="These did not shape the groups, so their tests are real ones.",
        data=tests,
        shown=["name", "higher_in", "statistic", "q_value", "samples"],
        headers={"statistic": "H", "higher_in": direction_heading(record)},
        meanings=MEANINGS,
    )
    shown = range(min(len(found), links.top_values.shape[1]))
    figures = [_figure(grouping, links, tests.iloc[place], place) for place in shown]
    lead: list[Block] = [Row(figures, narrow=True)] if figures else []
    return [
        Finding(
            title="What goes with the groups",
            answer=answer,
            lead=lead,
            details=[Section("The variables' tests", [table])],
            methods="Variables that had not shaped the groups were compared between them by "
            "Kruskal-Wallis tests [@kruskal1952], with false discovery rates from permutations.",
        )
    ]


def _links_of(tests: pd.DataFrame, all_found: pd.DataFrame, record: Record) -> str:
    """A sentence on the tests of one input."""
    found, variables = all_found[all_found.index.isin(tests.index)], tests["feature"].unique()
    count = found["feature"].nunique()
    given = f"{counted(len(variables), 'feature')} of the other table"
    if tests["block"].iloc[0] == METADATA:
        given = f"{counted(len(variables), 'metadata column')} ({first_few(sorted(variables))})"
    how = f"with the groups{allowing_for(record)} (q ≤ {SIGNIFICANT})"
    if not count:
        subject = f"None of the {given} is" if len(variables) > 1 else f"The {given} is not"
        return f"{subject} found to go {how}."
    subject = f"Of the {given}, {count:,}" if len(variables) > 1 else f"The {given}"
    verb = "go" if count > 1 else "goes"
    return f"{subject} {verb} {how}: {directions(found, len(record.class_sizes))}."


def _figure(grouping: Grouping, links: GroupLinks, test: pd.Series, place: int) -> Figure:
    value = links.top_values.iloc[:, place].rename("value").dropna()
    data = grouping.samples.join(value, how="inner")
    colors = plots.class_colors(list(grouping.labels))
    if test["level"]:
        shares = data.groupby(GROUP)["value"].mean()
        groups = shares.index
        data = data.assign(share=data[GROUP].map(shares))
        bars = plots.ranked_bars(groups, shares, "share of the group", groups=groups, colors=colors)
        plot = plots.with_layout(bars, xaxis={"tickformat": ".0%"}, showlegend=False, height=240)
    else:
        plot = plots.boxes(
            data["value"], data[GROUP], test["name"], colors=colors, hover=data.index
        )
    return Figure(
        name=f"variable-{place + 1}",
        title=test["name"],
        plot=plots.with_note(plot, f"q = {test['q_value']:.2g}"),
        data=data,
        meanings={
            GROUP: "The sample's group.",
            "value": "Its value; for a category, 1 if held.",
            "share": "The share of its group that holds the category.",
        },
    )
