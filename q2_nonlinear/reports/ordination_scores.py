"""The folded parts of a page of separability: every score, and what it is compared with."""

from q2_nonlinear.analyses.scorer import READ_DEPTH, WHOLE_TABLE
from q2_nonlinear.analyses.separability import Separability
from q2_nonlinear.reports.measures import measure_of
from q2_patterns.report import Block, Figure, Section, Table, Text, plots, text

MAX_RANKED = 25
KIND_COLORS = {"nonlinear": plots.VERMILION, "linear": plots.BLUE}
MEANINGS = {
    "ordination": "The method, with its metric and normalisation.",
    "measure": "The area under the ROC or precision-recall curve, Matthews correlation, the "
    "Mann-Whitney p or, for a number, R².",
    "psi": "The projection separability index, or R². 1 is perfect; for the measure p, smaller is "
    "better.",
    "null_mean": "Its mean over shuffled labels: the chance level.",
    "p_value": "The share of shuffles in which any of the ordinations compared did as well.",
    "uncorrected_p": "The share of shuffles in which this one did as well. It flatters a winner.",
    "kind": "Linear (PCA, PCoA), nonlinear, given by the user, or a reference.",
}
HEADERS = {"psi": "score", "null_mean": "chance"}
MEASURE_NAMES = {"roc": "PSI-ROC", "pr": "PSI-PR", "mcc": "PSI-MCC", "p": "PSI-P", "r2": "R²"}


def sections(result: Separability) -> list[Section]:
    if result.scanned:
        blocks = [_ranking(result), _null(result), _all_scores(result)]
        scores = Section("The ranking of the ordinations", blocks)
    else:
        scores = Section("Every score", [_null(result), _all_scores(result)])
    pairs = [] if result.pairs.empty else [_pairs(result)]
    found = [
        scores,
        Section("Each pair of groups in the ordination", pairs),
        Section("Scores without an ordination", [*_references(result), *_lda(result)]),
    ]
    return [section for section in found if section.blocks]


def _ranking(result: Separability) -> Figure:
    rows = result.ranking.head(MAX_RANKED)
    plot = plots.ranked_points(
        rows["ordination"],
        rows["psi"],
        measure_of(result).name,
        groups=rows["kind"],
        colors=KIND_COLORS,
        chance=rows["null_mean"],
    )
    is_cut = len(rows) < len(result.ranking)
    cut = f"The best {len(rows)} of {len(result.ranking)} are shown. " if is_cut else ""
    return Figure(
        name="ranking",
        title=f"Ordinations by {measure_of(result).name}",
        caption=f"{cut}Ticks are each ordination's mean "
        "on shuffled labels, and the dashed line is the mean of the best of them all. Small "
        "differences in rank may not recur in other samples.",
        plot=plots.with_line(plot, "x", result.null[result.measure].mean(), "best by chance"),
        data=result.ranking,
        meanings=MEANINGS,
    )


def _null(result: Separability) -> Figure:
    name = measure_of(result).name
    what = f"best {name} of all the ordinations" if result.scanned else name
    caption = f"From {result.record.validation}."
    if result.measure == "roc":
        caption += " The line between groups is fitted anew each time, so chance is above 0.5."
    return Figure(
        name="shuffled-labels",
        title="What shuffled labels reach",
        caption=caption,
        plot=plots.null_histogram(result.null[result.measure], result.best["psi"], what),
        data=result.null,
        meanings={"*": "The best score of any ordination in one shuffle, by measure."},
    )


def _all_scores(result: Separability) -> Table:
    columns = ["measure", "psi", "null_mean", "p_value"]
    return Table(
        name="scores",
        title="Every ordination and measure" if result.scanned else "Every measure",
        data=result.scores,
        shown=["ordination", *columns, "uncorrected_p"] if result.scanned else columns,
        headers=HEADERS,
        formats={"measure": MEASURE_NAMES.__getitem__, "uncorrected_p": "{:.2g}".format},
        meanings=MEANINGS,
    )


def _pairs(result: Separability) -> Table:
    return Table(
        name="pairs-of-classes",
        title="Each pair of groups",
        caption="Samples are projected on the line through the two groups' medians. That line is "
        "fitted to the labels, so these figures flatter, and p is a score, not a test.",
        data=result.pairs,
        shown=[name for name in result.pairs if result.scanned or name != "ordination"],
        headers={"roc": "AUROC", "pr": "AUPR", "mcc": "MCC"},
        meanings={
            "ordination": MEANINGS["ordination"],
            "positive": "The class counted as positive.",
            "negative": "The other class.",
            "roc": "The area under the ROC curve.",
            "pr": "The area under the precision-recall curve.",
            "mcc": "Matthews correlation, calling as many samples positive as there are.",
            "p": "The Mann-Whitney p of the projections.",
        },
    )


def _references(result: Separability) -> list[Block]:
    rows = result.references[result.references["measure"] == result.measure]
    if rows.empty:
        return []
    names = {WHOLE_TABLE: "the whole table", READ_DEPTH: "read depth alone, before any thinning"}
    # The page has one test of read depth, under "How far to trust it".
    rows = rows.assign(p_value=rows["p_value"].mask(rows["ordination"] == READ_DEPTH))
    return [
        Table(
            name="references",
            title=f"{measure_of(result).name} without an ordination",
            caption="Chance rises with the number of dimensions, so compare each score with its "
            "own chance level, and never with an ordination's score.",
            data=rows.assign(reference=rows["ordination"].map(names))[
                ["reference", "psi", "null_mean", "p_value"]
            ],
            headers=HEADERS,
            meanings=MEANINGS
            | {
                "reference": "What was scored: all normalised features, or each sample's reads.",
                "p_value": "The share of shuffles that did as well. Read depth has its own test.",
            },
        )
    ]


def _lda(result: Separability) -> list[Block]:
    if (lda := result.lda) is None:
        return []
    whole = ", with subjects kept whole" if result.record.n_subjects else ""
    return [
        Text(
            "Linear discriminant analysis is given the labels, so its picture can look clean "
            f"whatever the data. Fitted to the table's leading components, it misplaces "
            f"{text.percent(lda.training_error)} of its training samples, and "
            f"{text.percent(lda.held_out_error)} of held-out samples in {lda.folds} folds{whole}. "
            f"Always naming the largest group misplaces {text.percent(lda.chance_error)}."
        )
    ]
