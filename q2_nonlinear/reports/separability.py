"""The sections that show separability scores, of one ordination or of a scan."""

import pandas as pd

from q2_nonlinear.analyses.separability import READ_DEPTH, WHOLE_TABLE, Separability
from q2_nonlinear.reports.ordination import map_widget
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
    Text,
    plots,
    text,
)
from q2_patterns.report.run import cautions, methods_section, record_section
from q2_patterns.runtime.messages import counted
from q2_patterns.stats.significance import SIGNIFICANT

MAX_RANKED = 25
KIND_COLORS = {"nonlinear": plots.VERMILION, "linear": plots.BLUE}
SCORE_MEANINGS = {
    "ordination": "The method, with its metric and normalisation. HD is the whole table.",
    "measure": "The index: area under the ROC or precision-recall curve, Matthews correlation, or "
    "Mann-Whitney p.",
    "psi": "The projection separability index. 1 is perfect; for the measure p, smaller is better.",
    "null_mean": "Its mean over shuffled labels: the chance level.",
    "p_value": "The share of shuffles in which any of the ordinations compared did as well.",
    "uncorrected_p": "The share of shuffles in which this one did as well. It flatters a winner.",
    "kind": "Linear (PCA, PCoA), nonlinear, given by the user, or a reference.",
}


def page(result: Separability) -> list[Section]:
    opening = [Answer(answer(result)), Stats(stats(result)), *cautions(result.record)]
    return [
        Section("Answer", opening),
        *sections(result),
        record_section(result.record),
        methods_section(methods(result), "q2_nonlinear", citations(result)),
    ]


def answer(result: Separability) -> str:
    best, column = result.best, result.record.column
    score = f"{_index(result)} {_value(result, best['psi'])}"
    chance = _value(result, result.null[result.measure].mean())
    p_value, real = text.p_value(best["p_value"]), best["p_value"] <= SIGNIFICANT
    if not result.scanned:
        verdict = "better than chance" if real else "no better than chance could"
        return (
            f"The ordination separates the classes of {column} {verdict}: {score}, against "
            f"{chance} for shuffled labels ({p_value})."
        )
    tried = counted(len(result.ranking), "ordination")
    evidence = f"against {chance} for shuffled labels ({p_value}, allowing for the {tried} tried)"
    if not real:
        return (
            f"No ordination separates the classes of {column} better than chance could. The best, "
            f"{best['ordination']}, has {score}, {evidence}."
        )
    return (
        f"{best['ordination']} separates the classes of {column} best: {score}, {evidence}."
        f"{_linear_or_not(result)}"
    )


def stats(result: Separability) -> list[Stat]:
    index, best = _index(result), result.best
    shown = [
        Stat(
            f"Best {row['kind']} {index}" if result.scanned else index,
            _value(result, row["psi"]),
            row["ordination"] if result.scanned else f"on {_axes(result)}",
        )
        for _, row in _leaders(result).iterrows()
    ]
    how = "the best of the scan" if result.scanned else "the mean"
    chance = _value(result, result.null[result.measure].mean())
    shown.append(
        Stat("Chance", chance, f"{how} on shuffled labels; {text.p_value(best['p_value'])}")
    )
    for _, row in _references(result).iterrows():
        if row["ordination"] == READ_DEPTH:
            detail = f"chance {_value(result, row['null_mean'])}; {text.p_value(row['p_value'])}"
            shown.append(Stat(f"Read depth alone, {index}", _value(result, row["psi"]), detail))
    return shown


def sections(result: Separability) -> list[Section]:
    found = [
        Section("Ordinations" if result.scanned else "Ordination", _maps(result)),
        Section("Ranking" if result.scanned else "Scores", _scores(result)),
    ]
    references = [*_reference_blocks(result), *_foil(result)]
    return found + [Section("Without an ordination", references)] * bool(references)


def methods(result: Separability) -> str:
    settings = result.record.settings
    scoring = (
        f"Separation of the classes of {result.record.column} on {_axes(result)} was scored by the "
        f"projection separability index ({_index(result)}; Durán et al. 2021), with median "
        f"centroids, and tested against {result.record.validation}."
    )
    if not result.scanned:
        return scoring
    return (
        f"We compared {counted(len(result.ranking), 'ordination')} ({settings['methods']}) under "
        f"the normalisations {settings['normalisations']}. {scoring} Each shuffle was scored on "
        "every ordination and its best score kept, so that p-values allow for the selection."
    )


def citations(result: Separability) -> list[str]:
    used = result.record.settings.get("methods", "").split(", ")
    papers = {"MCE": "cannistraci2013", "Sammon": "sammon1969", "Isomap": "tenenbaum2000"}
    return ["duran2021", *(key for method, key in papers.items() if method in used)]


def _index(result: Separability) -> str:
    return f"PSI-{result.measure.upper()}"


def _value(result: Separability, psi: float) -> str:
    return text.number(psi) if result.measure == "p" else text.score(psi)


def _axes(result: Separability) -> str:
    return "the first axis" if result.dimensions == 1 else f"the first {result.dimensions} axes"


def _leaders(result: Separability) -> pd.DataFrame:
    return result.ranking.drop_duplicates("kind")


def _references(result: Separability) -> pd.DataFrame:
    return result.references[result.references["measure"] == result.measure]


def _linear_or_not(result: Separability) -> str:
    if len(_leaders(result)) < 2:
        return ""
    best, rival = (row for _, row in _leaders(result).iterrows())
    score = _value(result, rival["psi"])
    if score == _value(result, best["psi"]):
        return f" The best {rival['kind']} one, {rival['ordination']}, does as well."
    if best["kind"] == "linear":
        return f" A linear ordination wins: the best nonlinear one reaches {score}."
    return f" A nonlinear ordination wins: the best linear one reaches {score}."


def _maps(result: Separability) -> list[Block]:
    classes = result.classes.rename(columns={"class": result.record.column})
    widgets = [
        map_widget(
            f"best-{row['kind']}-ordination" if result.scanned else "ordination",
            f"Best {row['kind']}: {shown.name}" if result.scanned else "Samples by class",
            shown,
            classes,
            f"{_index(result)} {_value(result, row['psi'])} on {_axes(result)}. Curves along the "
            "edges show where each class lies on that axis.",
        )
        for shown, (_, row) in zip(result.maps, _leaders(result).iterrows(), strict=True)
    ]
    pairs = Table(
        name="pairs-of-classes",
        title="Each pair of classes",
        caption="Samples are projected on the line through the two classes' medians. That line is "
        "fitted to the labels, so these figures flatter, and p is a score, not a test.",
        data=result.pairs,
        shown=list(result.pairs.columns[0 if result.scanned else 1 :]),
        meanings={
            "ordination": SCORE_MEANINGS["ordination"],
            "positive": "The class counted as positive.",
            "negative": "The other class.",
            "roc": "The area under the ROC curve.",
            "pr": "The area under the precision-recall curve.",
            "mcc": "Matthews correlation, calling as many samples positive as there are.",
            "p": "The Mann-Whitney p of the projections.",
        },
    )
    return [Row(widgets) if len(widgets) > 1 else widgets[0], pairs]


def _scores(result: Separability) -> list[Block]:
    what = f"best {_index(result)} of the scan" if result.scanned else _index(result)
    null = Figure(
        name="shuffled-labels",
        title="What shuffled labels reach",
        caption=f"From {result.record.validation}. The line between classes is fitted anew each "
        "time, so chance is above 0.5.",
        plot=plots.null_histogram(result.null[result.measure], result.best["psi"], what),
        data=result.null,
        meanings={"*": "The best score of any ordination in one shuffle, by measure."},
    )
    columns = ["measure", "psi", "null_mean", "p_value"]
    table = Table(
        name="scores",
        title="Every ordination and measure" if result.scanned else "Every measure",
        caption=""
        if result.scanned
        else "These p-values hold for an ordination chosen before looking at the classes. If you "
        "tried several, run compare-ordinations.",
        data=result.scores,
        shown=["ordination", *columns, "uncorrected_p"] if result.scanned else columns,
        meanings=SCORE_MEANINGS,
    )
    if not result.scanned:
        return [Row([table, null])]
    return [_ranking(result), null, Details("All scores", [table])]


def _ranking(result: Separability) -> Figure:
    rows = result.ranking.head(MAX_RANKED)
    plot = plots.ranked_points(
        rows["ordination"],
        rows["psi"],
        _index(result),
        groups=rows["kind"],
        colors=KIND_COLORS,
        chance=rows["null_mean"],
    )
    best_by_chance = result.null[result.measure].mean()
    return Figure(
        name="ranking",
        title=f"Ordinations by {_index(result)}",
        caption=f"{len(rows)} of {len(result.ranking)} shown. Ticks are each ordination's mean on "
        "shuffled labels; the dashed line is the mean of the best of them all. Small differences "
        "in rank are not tested, and may not recur in other samples.",
        plot=plots.with_line(plot, "x", best_by_chance, "best by chance"),
        data=result.ranking,
        meanings=SCORE_MEANINGS,
    )


def _reference_blocks(result: Separability) -> list[Block]:
    if result.references.empty:
        return []
    names = {WHOLE_TABLE: "the whole table (HD)", READ_DEPTH: "read depth alone"}
    rows = _references(result)
    return [
        Table(
            name="references",
            title=f"{_index(result)} of the table itself",
            caption="Chance rises with the number of dimensions, so compare each with its own null "
            "mean, and never the whole table's score with an ordination's.",
            data=rows.assign(reference=rows["ordination"].map(names))[
                ["reference", "psi", "null_mean", "p_value"]
            ],
            meanings=SCORE_MEANINGS
            | {
                "reference": "What was scored: all normalised features, or each sample's total.",
                "p_value": "The share of shuffles that did as well.",
            },
        )
    ]


def _foil(result: Separability) -> list[Block]:
    foil = result.foil
    if foil is None:
        absent = "No LDA was fitted: a class has a single subject, or too few samples that differ."
        return [Text(absent)] if result.scanned else []
    whole = ", subjects kept whole" if result.record.subject_column else ""
    return [
        Text(
            "Linear discriminant analysis (LDA) is a foil: it is given the labels, so its picture "
            "can look clean whatever the data, and only its error on held-out samples counts. It "
            f"was fitted to the leading components of the {foil.normalization} table."
        ),
        Stats(
            [
                Stat(
                    "LDA error, held out",
                    text.percent(foil.held_out_error),
                    f"{foil.folds} folds{whole}",
                ),
                Stat("LDA error, in training", text.percent(foil.training_error), "optimistic"),
                Stat(
                    "Error by chance", text.percent(foil.chance_error), "naming the largest class"
                ),
            ]
        ),
    ]
