"""What a page says of held-out scores: the answer and the methods."""

from collections.abc import Collection

from q2_patterns.inference.scoring import RESAMPLES, VISIBLE_MARGIN, Validation, Verdict
from q2_patterns.models.baselines import READ_DEPTH, RICHNESS
from q2_patterns.report import text
from q2_patterns.report.blocks import Block, Row, Section, Text
from q2_patterns.report.design import allowing_for, cannot_tell
from q2_patterns.report.finding import Finding
from q2_patterns.report.validation.curves import curve_figures
from q2_patterns.report.validation.exhibits import (
    METRIC_NAMES,
    confusion_figure,
    differences_figure,
    headline_scores,
    interval,
    listed_models,
    models_figure,
    per_class_table,
    scores_table,
)
from q2_patterns.study import Record

BASELINES = (f"{RICHNESS} alone", f"{READ_DEPTH} alone")
TOO_FEW_SUBJECTS = (
    "This design cannot tell whether that would hold in others: it has too few subjects to test on."
)
# An interval that reaches from chance to this share of the way to a perfect score (an AUROC of 0.8,
# which is commonly called good) cannot tell a useless model from a good one.
GOOD_SHARE = 0.6
# For wording only: a larger gap that is not clear is called uncertain rather than a tie.
TIE = 0.03


def scores_finding(
    validation: Validation,
    record: Record,
    model: str = "The model",
    worded: Collection[str] = (),
) -> Finding:
    """The one wording of held-out scores.

    Parameters
    ----------
    validation, record
        Of a `HeldOutScores`.
    model
        The subject of the first sentence, as in 'The scorecard'.
    worded
        Rivals whose scores the caller adds to the answer itself.

    Returns
    -------
    Finding
        Its `methods` say how the scores and intervals were made, and name no model.
    """
    verdict, has_rivals = validation.verdict, len(validation.differences) > 0
    assert verdict is not None
    answer = against_chance(validation, record, model)
    if not validation.positive_class:
        answer += _usual_error(validation, record)
    if has_rivals:
        answer += _standing(validation, verdict, worded)
    trust: list[Block] = []
    if verdict.unadjusted is not None:
        adjusted = text.score(validation.score(verdict.metric)["value"])
        trust.append(
            Text(
                f"With the confounders allowed for, the {METRIC_NAMES[verdict.metric]} is "
                f"{adjusted}. Without, it is {text.score(verdict.unadjusted)}."
            )
        )
    details = [Section("Every model's scores", [scores_table(validation)])]
    if has_rivals:
        details.append(Section("Paired differences", [differences_figure(validation, verdict)]))
    metrics = list(dict.fromkeys([verdict.metric, "r2", "spearman", "mae"]))
    if validation.positive_class:
        metrics = list(dict.fromkeys([verdict.metric, "auroc", "balanced_accuracy"]))
        calls = Row([confusion_figure(validation), per_class_table(validation, record)])
        curves = curve_figures(validation, record)
        details.append(Section("Held-out predictions", [curves, calls]))
    return Finding(
        title="How well it predicts",
        answer=answer,
        record=record,
        stats=headline_scores(validation, metrics).stats,
        lead=[models_figure(validation, verdict.metric)] if has_rivals else [],
        trust=trust,
        details=details,
        methods=_methods(validation, verdict, record),
    )


def against_chance(validation: Validation, record: Record, model: str) -> str:
    """The sentence that opens `scores_finding`.

    Parameters
    ----------
    validation, record, model
        As for `scores_finding`.

    Returns
    -------
    str
    """
    verdict = validation.verdict
    assert verdict is not None
    row = validation.score(verdict.metric)
    chance = round(row["chance"], 2) + 0
    figure = f"{METRIC_NAMES[verdict.metric]} {interval(row)}, where chance is {chance:g}"
    if validation.n_studies > 1 or (verdict.metric == "auroc" and len(validation.confusion) > 2):
        figure = f"mean {figure}"
    if record.descriptive:
        return f"{model} recovers the groups of {record.column} with {figure}."
    if not verdict.can_tell:
        doubt = TOO_FEW_SUBJECTS if record.can_tell else cannot_tell(record)
        return f"{model} predicts {record.column} with {figure}. {doubt}"
    ending = f"than chance{allowing_for(record)}: {figure}."
    if verdict.beats_chance and row["lower"] > row["chance"] + VISIBLE_MARGIN:
        return f"{model} predicts {record.column} better {ending}"
    if verdict.beats_chance:
        return (
            f"{model} probably predicts {record.column}{allowing_for(record)}: {figure}. That "
            "passes a one-sided test, but the 95% interval still reaches chance."
        )
    if row["upper"] < row["chance"] + GOOD_SHARE * (1 - row["chance"]):
        return f"{model} predicts {record.column} no better {ending}"
    whether = f"{model[0].lower()}{model[1:]} predicts {record.column}"
    return f"These samples cannot tell whether {whether} better {ending}"


def _usual_error(validation: Validation, record: Record) -> str:
    row = validation.score("mae")
    guess = "the confounders alone" if record.confounders else "always guessing the median"
    return (
        f" It is off by {text.number(row['value'])} on average, in the units of {record.column}, "
        f"against {text.number(row['chance'])} for {guess}."
    )


def _methods(validation: Validation, verdict: Verdict, record: Record) -> str:
    unit = "subjects" if record.n_subjects else "samples"
    widened = "" if validation.widening is None else f", widened by {validation.widening:.2f}"
    sentences = [
        f"The 95% intervals are percentile intervals from {RESAMPLES:,} bootstrap draws of "
        f"{unit}{widened}, since such draws understate how much a score varies."
        if widened
        else f"The 95% intervals come from {RESAMPLES:,} bootstrap draws of {unit}."
    ]
    if validation.n_studies > 1:
        sentences.append(f"Scores are means over the {validation.n_studies:,} studies.")
    if len(validation.confusion) > 2:
        sentences.append("AUROC and AUPR are means over the classes, each against the rest.")
    if verdict.repeats > 1:
        sentences.append(
            f"A model was called better than another only if {verdict.repeats} rounds of "
            "cross-validation agreed."
        )
    return " ".join(sentences)


def _standing(validation: Validation, verdict: Verdict, worded: Collection[str]) -> str:
    """How the model compares. Beating weak rivals must not hide a tie with the best one."""
    scores = validation.scores[validation.scores["metric"] == verdict.metric]
    own, rivals = scores["value"].iloc[0], scores.set_index("model")["value"].iloc[1:]
    best = rivals.sort_values(ascending=False, kind="stable").index[0]
    undecided = rivals.index.drop([*verdict.better_than, *verdict.worse_than])
    baselines = [name for name in undecided if name in BASELINES and name != best]
    unbeaten = " or ".join(baselines) if verdict.beats_chance else ""
    sentences = []
    if verdict.better_than:
        rest = f", but not clearly {unbeaten}" if unbeaten else ""
        sentences.append(f" It beats {listed_models(verdict.better_than)}{rest}.")
    elif unbeaten:
        sentences.append(f" It does not clearly beat {unbeaten}.")
    if verdict.worse_than:
        sentences.append(f" It is worse than {listed_models(verdict.worse_than)}.")
    if best in undecided and best not in worded:
        named = f"{'best ' if len(rivals) > 1 else ''}rival, {listed_models([best])},"
        sentences.append(
            f" It ties with its {named} which scores {text.score(rivals[best])}."
            if abs(own - rivals[best]) < TIE
            else f" Its {named} scores {text.score(rivals[best])}, but that gap could be chance."
        )
    return "".join(sentences)
