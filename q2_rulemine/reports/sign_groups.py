"""The sections that show sign groups."""

from q2_patterns.report import (
    Answer,
    Block,
    Details,
    Figure,
    Row,
    Section,
    Stat,
    Stats,
    Table,
    plots,
    text,
)
from q2_patterns.report.run import cautions, record_section
from q2_patterns.runtime.messages import counted
from q2_patterns.stats.significance import SIGNIFICANT
from q2_rulemine.analyses.sign_groups import GroupChecks, Grouping
from q2_rulemine.reports.kernel_sweep import projection_widget, sweep_blocks

STABLE = 0.75
NULL_MEANINGS = {
    "pc1_share": "The first axis's share of the variance in one shuffled table.",
    "significant_share": "The share of its features with p < 0.05 between its own sign groups.",
    "highest_statistic": "The highest Kruskal-Wallis H among its features.",
}


def groups_page(grouping: Grouping) -> list[Section]:
    opening = [Answer(answer(grouping)), Stats(stats(grouping)), *cautions(grouping.record)]
    return [Section("Answer", opening), groups_section(grouping), record_section(grouping.record)]


def answer(grouping: Grouping) -> str:
    sizes = grouping.groups["samples"]
    found = (
        f"The signs of {counted(grouping.n_axes, 'axis', 'axes')} divide "
        f"{counted(sizes.sum(), 'sample')} into {counted((sizes > 0).sum(), 'group')}"
    )
    checks = grouping.checks
    if checks is None:
        return f"{found}. Any ordination gives such groups, so they are no evidence of clusters."
    stable = (grouping.groups["stability"] >= STABLE).sum()
    found += f", of which {stable or 'none'} {'are' if stable > 1 else 'is'} stable in resamples."
    if len(checks.null) < 19:
        return f"{found} With {counted(len(checks.null), 'shuffle')}, the first axis is untested."
    verdict = "more" if checks.p_value <= SIGNIFICANT else "no more"
    return (
        f"{found} The first axis holds {verdict} of the variance than in shuffled tables "
        f"({text.p_value(checks.p_value)})."
    )


def stats(grouping: Grouping) -> list[Stat]:
    sizes = grouping.groups.query("samples > 0")["samples"]
    spread = f"of {sizes.min():,} to {sizes.max():,} samples"
    found = [Stat("Groups", f"{len(sizes)}", f"{spread}; evenness {text.score(grouping.evenness)}")]
    if grouping.checks is None:
        return found
    by_chance = text.percent(grouping.checks.null["pc1_share"].mean())
    return [
        *found,
        Stat(
            "Mean stability",
            text.score(grouping.groups["stability"].mean()),
            f"a group is stable from {STABLE}",
        ),
        Stat(
            "First axis",
            text.percent(grouping.projection.proportions[0]),
            f"of the variance; {by_chance} in shuffled tables",
        ),
    ]


def groups_section(grouping: Grouping) -> Section:
    caption = "The groups meet where an axis is zero, whether or not the samples part there."
    ordination = projection_widget("ordination", grouping.projection, grouping.samples, caption)
    table = Table(
        name="groups",
        title="The groups",
        data=grouping.groups,
        meanings={
            "group": "The group's name.",
            "signs": "The signs of its samples on the first axes.",
            "samples": "Its size.",
            "tiny": "Whether it has samples, but fewer than `min_group_size`.",
            "stability": "Its mean overlap (Jaccard index) with the most similar group found in "
            "a random half of the subjects. At 0.5 or less it has dissolved.",
        },
    )
    checks = grouping.checks
    if checks is None:
        return Section("Groups", [ordination, table])
    caption = "The same table and scaling, coloured by the groups of the kernel PCA."
    blocks: list[Block] = [
        Row([ordination, projection_widget("pca", checks.pca, grouping.samples, caption)]),
        Row([table, _structure_figure(grouping, checks)]),
        Details("Other kernels and values of sigma", sweep_blocks(checks.sweep)),
    ]
    return Section("Groups", blocks)


def _structure_figure(grouping: Grouping, checks: GroupChecks) -> Figure:
    share = grouping.projection.proportions[0]
    return Figure(
        name="shuffled-tables",
        title="The first axis against shuffled tables",
        caption="A higher share shows that features vary together, not that there are clusters. "
        "In a sparse table, samples that detect more features than others are enough for it.",
        plot=plots.null_histogram(checks.null["pc1_share"], share, "share of the variance"),
        data=checks.null,
        meanings=NULL_MEANINGS,
    )
