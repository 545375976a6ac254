"""The report of `kpca-cforest`."""

from dataclasses import replace

import pandas as pd

from q2_patterns.data.decisions import Decision
from q2_patterns.report import Finding, Row, Text
from q2_patterns.report.naming import gap_note
from q2_patterns.runtime.messages import counted
from q2_patterns.study import LeftOut, Record
from q2_rulemine.analyses.association_rules import Associations
from q2_rulemine.analyses.cforest import ForestScores
from q2_rulemine.analyses.kruskal_wallis import RankTests
from q2_rulemine.analyses.sign_groups import GROUP, Grouping
from q2_rulemine.reports.association_rules import rules_finding
from q2_rulemine.reports.cforest import forest_finding, forest_methods, leaders
from q2_rulemine.reports.group_links import links_findings
from q2_rulemine.reports.kruskal_wallis import tests_finding, tests_methods
from q2_rulemine.reports.sign_groups import groups_finding

BOX_PLOTS_IN_VIEW = 6
DESCRIPTIVE = (
    "The groups were made from these same features, so the forest's scores and the features' tests "
    "are descriptive: they show what sets the groups apart, and not that the groups are real."
)


def exploration_findings(
    grouping: Grouping,
    scores: ForestScores,
    tests: RankTests,
    rules: Associations,
    taxonomy: pd.Series | None,
) -> list[Finding]:
    tiny = tuple(grouping.in_tiny_groups.difference(tests.samples.index))
    first = grouping.record.noting(
        left_out=[LeftOut("sample", "in tiny groups (from the forest and the tests)", tiny)]
    )
    groups, forest = groups_finding(grouping), forest_finding(scores, taxonomy)
    ranks = tests_finding(tests, taxonomy, BOX_PLOTS_IN_VIEW)
    answer = groups.answer
    if len(scores.relied_on):
        answer += f" Of the features that set them apart, {leaders(scores, taxonomy)}."
    associations = rules_finding(rules, taxonomy, brief=True)
    mining = _beyond(rules.record, first, "the association rules")
    # What limits the rules alone must not take the first screen.
    limits = [note for note in mining.cautions if note not in first.cautions]
    shallow = [group for group in mining.left_out if group.noun == "sample"]
    limits += [f"Left out: {counted(len(g.ids), 'sample')} {g.reason}." for g in shallow]
    others = tuple(group for group in mining.left_out if group.noun != "sample")
    return [
        replace(groups, answer=answer, record=first, lead=[Row([*groups.lead, *forest.lead])]),
        Finding(
            title="What sets the groups apart",
            answer="",
            record=_beyond(scores.record, first, "the forest and the tests"),
            lead=ranks.lead,
            trust=[Text(DESCRIPTIVE), *gap_note(scores.features.index, taxonomy)],
            details=[*ranks.details, *forest.details],
            methods=f"{forest_methods(scores)} {tests_methods(tests)}",
        ),
        *links_findings(grouping, taxonomy),
        replace(
            associations,
            record=replace(mining, cautions=(), left_out=others),
            trust=[*associations.trust, *map(Text, limits)],
        ),
    ]


def _beyond(record: Record, first: Record, step: str) -> Record:
    """A later step's record, without what the first step has said of the samples."""
    explained = {name for group in first.left_out if group.noun == "sample" for name in group.ids}
    left_out = [
        replace(group, ids=tuple(name for name in group.ids if name not in explained))
        if group.noun == "sample"
        else group
        for group in record.left_out
    ]
    said = replace(record, left_out=(), depth=None, descriptive=False, n_copies=0, n_repeats=0)
    # The page counts what went in once. Where this step differs, its decisions say so.
    said = replace(said, n_features=None, n_subjects=first.n_subjects)
    # The pipeline made the column of groups itself, so the user has no reading of it to overrule.
    decisions = [
        _of_step(decision, first, step)
        for decision in record.decisions
        if decision.topic != "reference" and repr(GROUP) not in decision.about
    ]
    return replace(said, decisions=tuple(decisions)).noting(left_out=left_out)


def _of_step(decision: Decision, first: Record, step: str) -> Decision:
    """Names the step on a decision that the first step made otherwise."""
    rivals = [other.reading for other in first.decisions if other.about == decision.about]
    if not rivals or decision.reading in rivals:
        return decision
    method = decision.method and f"For {step}, {decision.method[0].lower()}{decision.method[1:]}"
    if decision.topic == "subjects":
        method = f"For {step}, there were {decision.reading}."
    return replace(decision, about=f"{decision.about}, for {step}", method=method)
