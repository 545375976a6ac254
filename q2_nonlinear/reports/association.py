"""The finding of `associate`: whether the groups differ, and in which taxa."""

from dataclasses import replace

from q2_nonlinear.analyses.association import CommunityTests
from q2_nonlinear.reports import effects as sizes
from q2_nonlinear.reports import strata
from q2_nonlinear.reports.association_methods import methods
from q2_nonlinear.reports.community_tests import pair_blocks, trust_blocks
from q2_nonlinear.reports.diversity import diversity_blocks
from q2_nonlinear.reports.taxa import NamedTaxa
from q2_nonlinear.reports.taxon_samples import in_samples
from q2_nonlinear.reports.taxonomy import taxonomy_blocks
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.report import Block, Finding, Row, Section, Stat, Text, text
from q2_patterns.report.design import allowing_for, cannot_tell, hardly_tells
from q2_patterns.report.naming import gap_note
from q2_patterns.report.scatter import scatter_widget

AT_RATE = f"at q ≤ {SIGNIFICANT}"


def association_finding(
    tests: CommunityTests, taxa: NamedTaxa, ordination: Block | None = None
) -> Finding:
    """An `ordination` leads. Without one, the samples' principal components do."""
    settings = taxa.effects.settings
    time_leads = _time_leads(tests, taxa)
    over_time = strata.time_forest(taxa) if time_leads else None
    of_taxa: list[Block] = [*in_samples(taxa), sizes.feature_table(taxa)]
    if over_time is not None:
        of_taxa.insert(0, sizes.forest(taxa))
    sections = [
        Section(taxa.nouns[1].capitalize(), of_taxa),
        Section("By class", strata.contrast_blocks(taxa)),
        Section("Diversity", diversity_blocks(tests, taxa)),
    ]
    if settings.studies:
        sections.insert(1, Section("By study", strata.study_blocks(taxa)))
    if settings.modifier:
        sections.append(Section(f"By {settings.modifier}", strata.modifier_blocks(taxa)))
    if settings.time:
        whole = _interaction(tests, "time", _changing(tests, settings.time), "As whole communities")
        blocks = [Text(whole), *strata.time_blocks(taxa, with_forest=not time_leads)]
        sections.insert(0 if time_leads else 1, Section("Over time", blocks))
    sections += [
        Section("Taxonomy", taxonomy_blocks(taxa)),
        Section("Pairs of classes", pair_blocks(tests)),
    ]
    details = [Section("The size and certainty of every feature's change", [sizes.volcano(taxa)])]
    if ordination is not None and settings.time:
        details.append(Section("Each subject's path", [_samples(tests, settings.time)]))
    return Finding(
        title="Do the groups differ?",
        answer=_answer(tests, taxa, time_leads),
        record=tests.record,
        stats=_stats(tests, taxa, time_leads),
        lead=[Row([ordination or _samples(tests, settings.time), over_time or sizes.forest(taxa)])],
        sections=[section for section in sections if section.blocks],
        trust=[*trust_blocks(tests, taxa), *gap_note(taxa.effects.features.index, taxa.taxonomy)],
        details=details,
        methods=methods(tests, taxa.effects),
    )


def _time_leads(tests: CommunityTests, taxa: NamedTaxa) -> bool:
    """Groups that start alike and then part also differ on average, which is the lesser news.

    Groups that were apart from the start differ in far more taxa than change differently.
    """
    if "time_q_value" not in taxa.table:
        return False
    changing, differing = (taxa.table[["time_q_value", "q_value"]] <= SIGNIFICANT).sum()
    if not (tests.of_kind("time")["verdict"] == "differs").any():
        return tests.overall["verdict"] != "differs" and changing > differing
    return tests.overall["verdict"] != "differs" or 2 * changing >= differing


def _answer(tests: CommunityTests, taxa: NamedTaxa, time_leads: bool) -> str:
    settings, differs = taxa.effects.settings, tests.overall["verdict"] == "differs"
    over_time = _interaction(tests, "time", _changing(tests, settings.time))
    of_taxa = sizes.taxa_sentence(taxa, differs, differs or hardly_tells(tests.record))
    if time_leads:
        verdict = _verdict(tests)
        overall = f"Over all times together, {verdict[0].lower()}{verdict[1:]}"
        changing = strata.time_sentence(taxa)
        sentences = [over_time, changing, overall] if changing else [over_time, overall, of_taxa]
    else:
        sentences = [_verdict(tests), of_taxa, over_time]
    if settings.studies:
        sentences.append(strata.replication_sentence(taxa))
    if settings.modifier:
        sentences.append(_by_modifier(tests, taxa))
    return " ".join(filter(None, sentences))


def _by_modifier(tests: CommunityTests, taxa: NamedTaxa) -> str:
    claim = f"the difference depends on {taxa.effects.settings.modifier}"
    sentence, count = _interaction(tests, "interaction", claim), len(taxa.signals("modifier_"))
    if count and (tests.of_kind("interaction")["verdict"] == "no evidence").any():
        return f"{sentence.removesuffix('.')}, except for {taxa.counted(count)}."
    return sentence


def _verdict(tests: CommunityTests) -> str:
    record, overall = tests.record, tests.overall
    evidence = f"({text.p_value(overall['p_value'])}){allowing_for(record)}"
    names = list(record.class_sizes)
    if not names:
        claim = f"change with {record.column}"
    elif len(names) == 2:
        claim = f"differ between {names[0]} and {names[1]}"
    else:
        claim = f"differ between the {len(names)} classes of {record.column}"
    if overall["verdict"] == "differs":
        return f"The samples {claim} {evidence}."
    if hardly_tells(record):
        explained = f"{record.column} explains {text.percent(overall['r2'])} of the variation"
        return f"The column {explained} {evidence}. {cannot_tell(record)}"
    return f"There is no clear evidence that the samples {claim} {evidence}."


def _changing(tests: CommunityTests, time: str) -> str:
    who = "the groups" if tests.record.class_sizes else f"high and low {tests.record.column}"
    return f"{who} change differently with {time}"


def _interaction(tests: CommunityTests, kind: str, claim: str, opening: str = "") -> str:
    for _, row in tests.of_kind(kind).iterrows():
        if row["verdict"] == "cannot tell":
            return f"There are too few subjects to tell whether {claim}."
        lead = "" if row["verdict"] == "differs" else "there is no clear evidence that "
        sentence = f"{opening}{', ' * bool(opening)}{lead}{claim} ({text.p_value(row['p_value'])})."
        return sentence[0].upper() + sentence[1:]
    return ""


def _stats(tests: CommunityTests, taxa: NamedTaxa, time_leads: bool) -> list[Stat]:
    parts = tests.of_kind("part")
    classic, among = parts.iloc[0], f"of {len(taxa.table):,}, {AT_RATE}"
    if taxa.effects.ranks is not None:
        among += "; a lineage counts once"
    stats = [
        Stat("Overall p-value", f"{tests.overall['p_value']:.2g}", f"{len(parts)} tests combined"),
        Stat(
            "Variation explained (R²)",
            text.percent(classic["r2"]),
            f"{classic['test']} alone: {text.p_value(classic['p_value'])}",
        ),
        Stat(
            f"{taxa.nouns[1].capitalize()} that stand out",
            f"{len(taxa.signals()):,}",
            among,
        ),
    ]
    if time_leads and (changing := len(taxa.signals("time_"))):
        stats[-1] = replace(stats[-1], label="Changing differently", value=f"{changing:,}")
    for _, row in tests.of_kind("unadjusted").iterrows():
        explained = f"R² {text.percent(row['r2'])}"
        stats.append(Stat("Without the confounders", text.p_value(row["p_value"]), explained))
    return stats


def _samples(tests: CommunityTests, time: str) -> Block:
    axes = tests.axes.reindex(
        columns=[*tests.axes, "PC2"][: max(2, tests.axes.shape[1])], fill_value=0
    )
    joined = " Lines join a subject's samples in the order of time." if time else ""
    # Only abundances have a diversity, and those are drawn as logs.
    of_logs = "" if tests.diversity is None else "The abundances were log-transformed. "
    return scatter_widget(
        "samples",
        "The samples on their principal components",
        axes,
        tests.metadata,
        proportions=tests.explained,
        ellipses=not time,
        join_by=tests.metadata.columns[1] if time else None,
        order_by=time or None,
        caption=f"{of_logs}The tests see every axis, and can find what two hide.{joined}",
    )
