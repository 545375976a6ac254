"""What groups there are among the samples, and what they are worth."""

import pandas as pd

from q2_patterns.report import Block, Figure, Finding, Section, Table, Text, plots, text
from q2_patterns.report.design import allowing_for
from q2_patterns.runtime.messages import counted, listed
from q2_rulemine.analyses.sign_groups import GROUP, STABLE, GroupChecks, Grouping, GroupParameters
from q2_rulemine.reports.kernel_sweep import projection_widget, sweep_blocks
from q2_rulemine.reports.preparation import Preparation, preparation_methods

LISTED_GROUPS = 8
NULL_MEANINGS = {
    "pc1_share": "The first axis's share of the variance in one shuffled table.",
    "significant_share": "The share of its features with p < 0.05 between its own groups.",
    "highest_statistic": "The highest Kruskal-Wallis H among its features.",
}


def groups_finding(grouping: Grouping) -> Finding:
    checks, colorings = grouping.checks, grouping.samples.rename(columns={GROUP: "group found"})
    if grouping.colorings is not None:
        colorings = colorings.join(grouping.colorings, rsuffix=" (metadata)")
    views = {"ordination": grouping.projection} | ({} if checks is None else {"pca": checks.pca})
    name, caption = "ordination", "The cut lies where an axis is zero, even if no gap is there."
    if grouping.clustered:
        name, caption = "pca", "The groups were found in this ordination."
    lead = projection_widget(name, views.pop(name), colorings, f"Each point is a sample. {caption}")
    details = [Section("The groups as a table", [_groups_table(grouping)])]
    details += [
        Section(view.title, [projection_widget(other, view, colorings, "With the same groups.")])
        for other, view in views.items()
    ]
    if checks is not None:
        details += _checks(grouping, checks)
    return Finding(
        answer=_answer(grouping),
        record=grouping.record,
        numbers={"p-value of the dip test": grouping.modality.p_value} if grouping.modality else {},
        lead=[lead],
        trust=_trust(grouping),
        details=details,
        methods={"The groups": _methods(grouping)},
    )


def _answer(grouping: Grouping) -> str:
    sizes = grouping.groups.query("samples > 0")["samples"]
    samples, modality = counted(sizes.sum(), "sample"), grouping.modality
    each = listed(f"{name} ({size:,})" for name, size in sizes.items())
    groups = each if 1 < len(sizes) <= LISTED_GROUPS else counted(len(sizes), "group")
    cut = f"cut at the middle of {_first_axes(grouping)} into {groups}"
    if modality is None:
        return f"The {samples} were {cut}. Any cloud can be, so that is no evidence of clusters."
    test = f"{allowing_for(grouping.record)} (dip test, {text.p_value(modality.p_value)})"
    if grouping.clustered:
        return f"The {samples} fall into {len(sizes)} distinct groups{test}: {groups}."
    if modality.groups_exist:
        return f"The {samples} fall into distinct groups{test}. As asked, they were {cut}."
    return f"The {samples} show no distinct groups{test}. To describe them, they were {cut}."


def _first_axes(grouping: Grouping) -> str:
    return "the first axis" if grouping.n_axes == 1 else f"the first {grouping.n_axes} axes"


def _trust(grouping: Grouping) -> list[Block]:
    checks = grouping.checks
    if checks is None:
        return []
    stability = grouping.groups.query("samples > 0")["stability"].dropna()
    stable, others = (stability.index[(stability >= STABLE) == kind] for kind in (True, False))
    which = listed(stable) if len(stable) else "no group"
    but = ""
    if len(stable) and len(others):
        but = f", and {listed(others)} {'do' if len(others) > 1 else 'does'} not"
    sentences = [
        f"When the analysis is redone on random halves of the study, {which} "
        f"{'come' if len(stable) > 1 else 'comes'} back (an overlap of at least {STABLE}){but}. "
        "That is no proof of a gap: the two ends of a long gradient come back too."
    ]
    if checks.modality is not None:
        sentences.append(
            "The dip test looks along the first two axes of an ordinary PCA. It can miss a small "
            "group, or groups that overlap."
        )
    if checks.unadjusted is not None:
        found = "finds" if checks.unadjusted.groups_exist else "finds no"
        sentences.append(
            f"Without allowing for the confounders, it {found} distinct groups "
            f"({text.p_value(checks.unadjusted.p_value)})."
        )
    return [Text(" ".join(sentences))]


def _methods(grouping: Grouping) -> str:
    axes = _first_axes(grouping)
    grouped = f"Samples were grouped by their signs on {axes} [@shiokawa2018]."
    if grouping.clustered:
        grouped = (
            f"Samples were clustered by k-means on {axes} of the linear ordination. The number of "
            "clusters was the largest, up to 8, at which every two clusters' means lay further "
            "apart than 1.8 times the sum of their standard deviations, with a margin for small "
            "clusters; failing that, it was 2."
        )
    if grouping.checks is None:
        return grouped
    given = grouping.record.typed(GroupParameters)
    sentences = [
        preparation_methods(grouping.record),
        f"Samples were ordinated by kernel principal component analysis [@scholkopf1998], with the "
        f"{given.kernel}.",
    ]
    if grouping.modality is not None:
        is_logged = grouping.record.typed(Preparation).normalization.endswith("relative")
        logged = " of the log proportions" if is_logged else ""
        sentences.append(
            "The presence of groups was tested by the dip test [@hartigan1985] on the first two "
            f"linear principal components{logged}, with Bonferroni correction."
        )
    stability = (
        "Each group's stability is its mean Jaccard index with its best match in "
        f"{given.resamples} random halves of the study [@hennig2007]."
    )
    return " ".join([*sentences, grouped, stability])


def _groups_table(grouping: Grouping) -> Table:
    return Table(
        name="groups",
        title="The groups",
        data=grouping.groups,
        class_rows=["group"],
        meanings={
            "group": "The group's name.",
            "signs": "The signs on the first axes of its samples or, for a cluster, of its centre.",
            "samples": "Its size.",
            "tiny": "Whether it has samples, but fewer than `min_group_size`.",
            "stability": "Its mean overlap (Jaccard index) with the most similar group found in "
            "a random half of the subjects. At 0.5 or less it has dissolved.",
        },
    )


def _checks(grouping: Grouping, checks: GroupChecks) -> list[Section]:
    sections = []
    if checks.null is not None:
        sections.append(Section("Shuffled tables", [_structure_figure(grouping, checks.null)]))
    if checks.sweep is not None:
        sections.append(Section("Other kernels and values of sigma", sweep_blocks(checks.sweep)))
    return sections


def _structure_figure(grouping: Grouping, null: pd.DataFrame) -> Figure:
    share = grouping.projection.proportions[0]
    return Figure(
        name="shuffled-tables",
        title="The first axis against shuffled tables",
        caption="A higher share is no evidence of groups. In a sparse table, samples that detect "
        "more features than others are enough for it.",
        plot=plots.null_histogram(null["pc1_share"], share, "share of the variance"),
        data=null,
        meanings=NULL_MEANINGS,
    )
