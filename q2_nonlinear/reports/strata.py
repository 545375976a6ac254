"""Sizes side by side: by contrast, over time, by a modifier's levels and by study."""

import numpy as np
import pandas as pd

from q2_nonlinear.analyses.replication import ALL_STUDIES, ONE_STUDY, POOLED_ONLY, REPLICATES, STUDY
from q2_nonlinear.analyses.sizes import COLUMN_OF, columns_of
from q2_nonlinear.reports.effects import N_IN_FOREST, N_NAMED, N_TO_CHOOSE_FROM, sizes_figure
from q2_nonlinear.reports.taxa import MEANINGS, RATE, NamedTaxa
from q2_nonlinear.reports.taxon_samples import trajectories
from q2_patterns.report import Block, Details, Figure, Row, Table, Text, plots, text
from q2_patterns.report.blocks import Plot

N_ROWS = 10
# More points than these do not fit side by side in a row.
MOST_LEVELS_DRAWN = 12
STRATA_MEANINGS = MEANINGS | {
    "by": "What the samples were parted by.",
    "q_value": "In that study alone, over all studies and taxa.",
    **{
        f"{column}_i2": "I²: the share of the spread between studies that is more than chance."
        for column in COLUMN_OF.values()
    },
}


def contrast_blocks(taxa: NamedTaxa) -> list[Block]:
    """For three or more classes."""
    if not (names := taxa.contrasts):
        return []
    if taxa.signals().empty:
        return []
    found, counts = taxa.discoveries_by_contrast(), {}
    for name in names:
        sides = found["higher_in"][found["contrast"] == name]
        counts[name] = (sides == name).sum(), (sides != name).sum()
    table = Table(
        name="contrasts",
        title=f"Features that differ from {taxa.effects.reference}",
        caption=f"Each class was tested against {taxa.effects.reference} alone, and all share "
        f"{RATE}. A feature can count in several classes, and higher taxa are not counted.",
        data=pd.DataFrame(counts, ["higher", "lower"]).T.rename_axis("class"),
        class_rows=["class"],
        meanings={"higher": "The features that are higher in the class.", "lower": "And lower."},
    )
    chosen = taxa.each_side(taxa.signals(), N_ROWS)
    columns = [column for size in taxa.sizes for column in columns_of(size)]
    rows = pd.concat(
        chosen[[f"{column}:{name}" for column in columns]]
        .set_axis(columns, axis="columns")
        .assign(level=name)
        for name in names
    )
    figures = _side_by_side(taxa, rows, "by-class", f"against {taxa.effects.reference}", "class")
    return [*figures, table]


def time_sentence(taxa: NamedTaxa) -> str:
    found = taxa.signals("time_")
    if found.empty or "time_higher_in" not in found:
        return ""
    first = found.iloc[0]
    way = "rises more or falls less" if first["time_higher_in"] else "changes differently"
    where = first["time_higher_in"] or first["time_contrast"]
    if not taxa.one_contrast:
        other = {first["time_contrast"], taxa.effects.reference} - {where}
        where += f" than in {other.pop()}"
    place = "in" if taxa.effects.step is None else "at"
    clearest = f"{first['name']}, which {way} {place} {where}"
    if len(found) == 1:
        return f"One {taxa.nouns[0]} changes differently: {clearest}."
    return f"{taxa.counted(len(found))} change differently, most clearly {clearest}."


def time_forest(taxa: NamedTaxa) -> Figure | None:
    found = taxa.signals("time_")
    if "time_effect" not in found or (rows := found.dropna(subset="time_effect")).empty:
        return None
    time = taxa.effects.settings.time
    one, other = taxa.effects.poles or ("the class", taxa.effects.reference)
    caption = (
        f"The change within subjects from the first {time} to the last in {one}, less that in "
        f"{other}, with 95% intervals. Those drawn pass {RATE}."
    )
    title = f"{taxa.nouns[1].capitalize()} that change differently with {time}"
    drawn = taxa.each_side(rows, N_IN_FOREST, "time_")
    rows = pd.concat([drawn, rows.drop(drawn.index)]).head(N_TO_CHOOSE_FROM)
    return sizes_figure(taxa, rows, drawn.index, "time-effects", title, caption, "time_")


def time_blocks(taxa: NamedTaxa, with_forest: bool) -> list[Block]:
    found, time = taxa.signals("time_"), taxa.effects.settings.time
    if found.empty:
        none = f"No single {taxa.nouns[0]} changes differently with {time} at {RATE}."
        return [Text(none), *_folded(taxa, ["time"])]
    rows = _strata(taxa, ["time"], found, "time_")
    figure = time_forest(taxa) if with_forest else None
    by_group = _side_by_side(taxa, rows, "by-group", f"first to last {time}", "change in")
    said = [Text(sentence)] if with_forest and (sentence := time_sentence(taxa)) else []
    return [
        *said,
        *([figure] if figure else []),
        *trajectories(taxa),
        *by_group,
        *_folded(taxa, ["time"]),
    ]


def modifier_blocks(taxa: NamedTaxa) -> list[Block]:
    found, modifier = taxa.signals("modifier_"), taxa.effects.settings.modifier
    if found.empty:
        none = f"No single {taxa.nouns[0]}'s difference clearly depends on {modifier}, at {RATE}."
        return [Text(none), *_folded(taxa, ["modifier"])]
    sentence = (
        f"The difference depends on {modifier} for {taxa.counted(len(found))}: "
        f"{taxa.some_names(found.index, N_NAMED)}. The test is of ranks, so read the sizes too."
    )
    rows = _strata(taxa, ["modifier"], found, "modifier_")
    figures = _side_by_side(taxa, rows, "by-modifier", taxa.against(), modifier)
    return [Text(sentence), *figures, *_folded(taxa, ["modifier"])]


def replication_sentence(taxa: NamedTaxa) -> str:
    count = len(taxa.signals("replicates_"))
    if not count:
        return f"No {taxa.nouns[0]} clearly differs in more than one study."
    return f"{taxa.counted(count)} {'differs' if count == 1 else 'differ'} in more than one study."


def study_blocks(taxa: NamedTaxa) -> list[Block]:
    found, tiers = taxa.signals("replicates_"), taxa.effects.features["tier"].value_counts()
    sentences = []
    if len(found):
        named = taxa.named_against(taxa.leading(found, N_NAMED, "replicates_"), "replicates_")
        sentences.append(f"In more than one study, {named}.")
    counts = [tiers.get(tier, 0) for tier in (REPLICATES, POOLED_ONLY, ONE_STUDY)]
    sentences.append(
        "Of the single features, {:,} differ whichever study is left out ('replicates'), {:,} only "
        "when all the studies are pooled, so perhaps because of one ('pooled only'), and {:,} only "
        "within one study ('one study').".format(*counts)
    )
    chosen, test = (found, "replicates_") if len(found) else (taxa.signals(), "")
    rows = _strata(taxa, [STUDY, ALL_STUDIES], taxa.each_side(chosen, N_ROWS, test), test)
    figures = _side_by_side(taxa, rows, "by-study", taxa.against(), taxa.effects.settings.studies)
    in_a_tier = taxa.table[taxa.table["tier"] != ""].sort_values(
        "replicates_q_value", kind="stable"
    )
    contrast = [] if taxa.one_contrast else ["replicates_contrast"]
    table = Table(
        name="tiers",
        title=f"The {taxa.nouns[1]} in each tier",
        data=in_a_tier[["name", "tier", *contrast, "higher_in", "q_value", "replicates_q_value"]],
        hover={"name": "id"},
        headers=taxa.headers
        | {"replicates_contrast": "class tested"}
        | {"q_value": "q value, pooled", "replicates_q_value": "q value, replicating"},
        meanings=MEANINGS,
    )
    tables = [table] if len(in_a_tier) else []
    return [Text(" ".join(sentences)), *figures, *tables, *_folded(taxa, [STUDY, ALL_STUDIES])]


def _strata(taxa: NamedTaxa, by: list[str], chosen: pd.DataFrame, test: str) -> pd.DataFrame:
    """The rows of the first `chosen` taxa, in their order, and of the contrast of their test."""
    strata = taxa.effects.strata
    if strata is None:
        return pd.DataFrame()
    contrasts = chosen[f"{test}contrast"].head(N_ROWS)
    is_chosen = strata["contrast"] == contrasts.reindex(strata.index)
    rows = strata[strata["by"].isin(by) & is_chosen]
    return rows.iloc[np.argsort(contrasts.index.get_indexer(rows.index), kind="stable")]


def _folded(taxa: NamedTaxa, by: list[str]) -> list[Block]:
    if taxa.effects.strata is None:
        return []
    rows = taxa.effects.strata[taxa.effects.strata["by"].isin(by)].dropna(axis="columns", how="all")
    if rows.empty:
        return []
    rows = rows.iloc[np.argsort(taxa.table.index.get_indexer(rows.index), kind="stable")]
    rows = rows.drop(columns="by").assign(name=taxa.names[rows.index].to_numpy())
    sizes = [size for size in taxa.sizes if COLUMN_OF[size] in rows]
    contrast = [] if taxa.one_contrast else ["contrast"]
    settings = taxa.effects.settings
    column = {"modifier": settings.modifier, STUDY: settings.studies}.get(by[0], "group")
    over_time = f"Changes within subjects from the first {settings.time} to the last"
    table = Table(
        name=f"sizes-by-{by[0]}",
        title=over_time if by == ["time"] else f"Sizes by {column}, {taxa.against()}",
        caption="In brackets are 95% intervals.",
        data=rows,
        shown=["name", *contrast, "level", *(COLUMN_OF[size] for size in sizes)],
        hover={"name": "id"},
        headers={COLUMN_OF[size]: taxa.label_of(size) for size in sizes}
        | taxa.headers
        | {"level": column},
        intervals={COLUMN_OF[size]: (columns_of(size)[1], columns_of(size)[2]) for size in sizes},
        formats={COLUMN_OF[size]: text.score for size in sizes if taxa.effects.fold_changes},
        class_rows=["id", "level", "contrast"] if by != ["time"] else ["id", "contrast", "level"],
        meanings=STRATA_MEANINGS,
    )
    title = "change in each group" if by == ["time"] else f"sizes by {column}"
    return [Details(f"Every {taxa.nouns[0]}'s {title}", [table])]


def _side_by_side(
    taxa: NamedTaxa, rows: pd.DataFrame, name: str, against: str, legend: str
) -> list[Block]:
    """A forest plot for each size: a row for each taxon, and in it a point for each `level`."""
    if rows.empty or rows["level"].nunique() > MOST_LEVELS_DRAWN:
        return []
    sizes = [size for size in taxa.sizes if rows[COLUMN_OF[size]].notna().any()]
    return (
        [Row([_forest(taxa, rows, size, name, against, legend) for size in sizes])] if sizes else []
    )


def _forest(
    taxa: NamedTaxa, rows: pd.DataFrame, size: str, name: str, against: str, legend: str
) -> Figure:
    ids, (effect, lower, upper) = rows.index.unique(), columns_of(size)
    colors = plots.class_colors(set(rows["level"]) - {ALL_STUDIES})
    if set(colors) <= set(taxa.colors):
        colors = {level: taxa.colors[level] for level in colors}
    if ALL_STUDIES in set(rows["level"]):
        colors[ALL_STUDIES] = plots.INK
    traces = []
    for place, (level, color) in enumerate(colors.items()):
        own, is_mean = rows[rows["level"] == level].dropna(subset=effect), level == ALL_STUDIES
        bars = {"array": own[upper] - own[effect], "arrayminus": own[effect] - own[lower]}
        marker = {"symbol": "diamond", "size": 10} if is_mean else {"size": 6}
        heights = ids.get_indexer(own.index) + 0.7 * ((place + 0.5) / len(colors) - 0.5)
        traces.append(
            {"mode": "markers", "name": level, "x": own[effect], "y": heights}
            | {"marker": marker | {"color": color}, "hovertemplate": "%{x:.2f}"}
            | {"error_x": bars | {"color": color, "thickness": 1.2, "width": 0}}
        )
    layout = plots.ranked_points(
        taxa.names[ids],
        np.zeros(ids.size),
        f"log2 ratio, {against}" if taxa.effects.fold_changes else f"difference, {against}",
    ).layout
    height = 130 + ids.size * (12 + 7 * len(colors))
    plot = plots.with_layout(
        Plot(traces, layout), height=height, showlegend=True, **plots.legend_title(legend)
    )
    parted_by = "group over time" if name == "by-group" else legend
    mean = " Diamonds are random-effects means." if ALL_STUDIES in colors else ""
    missing = " A point is missing where too few samples hold the taxon, or lack it."
    is_whole = rows[effect].count() == ids.size * len(colors)
    return Figure(
        name=f"{COLUMN_OF[size].replace('_', '-')}-{name}",
        title=f"{taxa.name_of(size).capitalize()}, by {parted_by}",
        caption=f"Lines are 95% intervals.{mean}{'' if is_whole else missing}",
        data=rows[["level", effect, lower, upper]].assign(name=taxa.names[rows.index].to_numpy()),
        meanings=STRATA_MEANINGS,
        plot=plots.with_line(plot, "x", 0),
    )
