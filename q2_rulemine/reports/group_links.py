"""Which foods, traits or other variables go with the groups."""

import pandas as pd

from q2_patterns.data.taxonomy import feature_names
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.report import Block, Figure, Finding, Row, Section, Table, plots
from q2_patterns.report.design import allowing_for, cannot_tell, hardly_tells
from q2_patterns.runtime.messages import counted, listed
from q2_patterns.study.joined import METADATA, OTHER_TABLE
from q2_rulemine.analyses.group_links import GroupLinks
from q2_rulemine.analyses.sign_groups import GROUP, Grouping
from q2_rulemine.reports.wording import directions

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
    found, n_tested = tests.loc[links.found.index], tests["feature"].nunique()
    count, allowing = found["feature"].nunique(), allowing_for(grouping.record)
    given = f"Of the {_sources(tests)} that were tested, " if n_tested > 1 else ""
    n_groups = len(grouping.record.class_sizes)
    how = f"with the groups{allowing} (q ≤ {SIGNIFICANT})"
    if not count and hardly_tells(grouping.record):
        found = tests.head(CLOSEST)
        closest = f"Of the closest variables, {directions(found, n_groups)}."
        answer = f"{closest} {cannot_tell(grouping.record)}"
    elif not count:
        answer = f"{given}none is found to go {how}."
        answer = answer if given else f"{names[0]} is not found to go {how}."
    elif given:
        verb = "go" if count > 1 else "goes"
        answer = f"{given}{count:,} {verb} {how}: {directions(found, n_groups)}."
    else:
        answer = f"The one variable tested goes {how}: {directions(found, n_groups)}."
    table = Table(
        name="variables",
        title="Every variable's test",
        caption="These did not shape the groups, so their tests are real ones.",
        data=tests,
        shown=["name", "higher_in", "statistic", "q_value", "samples"],
        headers={"statistic": "H", "higher_in": "highest in"},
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


def _sources(tests: pd.DataFrame) -> str:
    """As in '60 features of the other table and 3 metadata columns'."""
    counts = tests.groupby("block")["feature"].nunique()
    kinds = {
        OTHER_TABLE: ("feature of the other table", "features of the other table"),
        METADATA: ("metadata column", "metadata columns"),
    }
    return listed(counted(counts[block], *kinds[block]) for block in kinds if block in counts)


def _figure(grouping: Grouping, links: GroupLinks, test: pd.Series, place: int) -> Figure:
    value = links.top_values.iloc[:, place].rename("value").dropna()
    data = grouping.samples.join(value, how="inner")
    colors = plots.class_colors(list(grouping.labels))
    if test["level"]:
        shares = data.groupby(GROUP)["value"].mean()
        groups = shares.index
        bars = plots.ranked_bars(groups, shares, "share of the group", groups=groups, colors=colors)
        plot = plots.with_layout(bars, showlegend=False, height=240)
    else:
        plot = plots.boxes(
            data["value"], data[GROUP], test["name"], colors=colors, hover=data.index
        )
    return Figure(
        name=f"variable-{place + 1}",
        title=test["name"],
        caption=f"q = {test['q_value']:.2g}",
        plot=plot,
        data=data,
        meanings={GROUP: "The sample's group.", "value": "Its value; for a category, 1 if held."},
    )
