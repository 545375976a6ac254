"""How a model's calls fared in a new cohort, or in each study that was left out."""

import pandas as pd

from q2_patterns.report import Block, Figure, Section, Table, plots, text
from q2_patterns.report.blocks import Plot
from q2_patterns.report.validation import METRIC_NAMES
from q2_patterns.runtime.messages import listed
from q2_propembed.analyses.prediction import CohortNotes
from q2_propembed.analyses.scores import Scores


def studies_section(scores: Scores) -> Section:
    blocks: list[Block] = []
    if scores.calls_by_study is not None:
        blocks.append(_calls_table(_calls(scores), len(scores.record.class_sizes)))
    if scores.by_study is not None:
        blocks.append(_scores_figure(scores.by_study, scores.verdict.metric))
    return Section("In each study", blocks)


def range_over_studies(scores: Scores) -> str:
    """For the answer: good ranking in every study can hide calls that are useless in some."""
    if scores.calls_by_study is None:
        return ""
    calls = _calls(scores)
    calls = calls[calls["class"] == scores.validation.positive_class]
    found, cleared = (
        f"{text.percent(calls[metric].min())} to {text.percent(calls[metric].max())}"
        for metric in ("recall", "specificity")
    )
    sentence = (
        f" From study to study, it calls {found} of the {scores.validation.positive_class} "
        f"samples correctly, and {cleared} of the others."
    )
    if scores.cut_travels:
        return sentence
    remedy = "give `predict` a new cohort's `known_controls`"
    return f"{sentence} So its cut-off does not travel: {remedy}."


def calls_in_cohort(scores: Scores) -> str:
    """For the answer: a model can rank a new cohort well, and yet call most of it one class."""
    recalls = scores.recalls["value"]
    shares = (f"{text.percent(share)} of the {name} samples" for name, share in recalls.items())
    sentence = f" It correctly calls {listed(shares)}."
    if scores.cut_is_lopsided and not scores.record.typed(CohortNotes).known_controls:
        return f"{sentence} To set its cut-off for this cohort, give `known_controls`."
    return sentence


def _calls(scores: Scores) -> pd.DataFrame:
    """A row for each study, and for each class unless the cases and the others are all."""
    calls = scores.calls_by_study
    assert calls is not None
    keys = ["study", "class", "samples"]
    columns = {
        f"{metric}_{part}".removesuffix("_value"): rows.set_index(keys)[part]
        for metric, rows in calls.groupby("metric", sort=False)
        for part in ("value", "lower", "upper")
    }
    table = pd.DataFrame(columns).reset_index()
    table.insert(3, "others", table.groupby("study")["samples"].transform("sum") - table["samples"])
    if len(scores.record.class_sizes) == 2:
        return table[table["class"] == scores.validation.positive_class].reset_index(drop=True)
    return table


def _calls_table(calls: pd.DataFrame, n_classes: int) -> Table:
    metrics = "recall", "specificity"
    which = "each class" if n_classes > 2 else calls["class"].iloc[0]
    return Table(
        name="calls-by-study",
        title=f"Calls of {which} in each study, when it was left out",
        caption="Recall is the share of the class that is found, and specificity the share of the "
        "others that are not called it. Brackets hold 95% intervals.",
        data=calls,
        shown=["study", "class", "samples", "others", *metrics],
        formats=dict.fromkeys(metrics, text.score),
        intervals={metric: (f"{metric}_lower", f"{metric}_upper") for metric in metrics},
        class_rows=["study", "class"],
        meanings={
            "study": "The study that was left out.",
            "samples": "The study's samples of the class.",
            "others": "Its other samples.",
            "recall": "The share of the class's samples that were predicted as it.",
            "specificity": "The share of the other samples that were not predicted as the class.",
            "*": "The ends of each 95% interval.",
        },
    )


def _scores_figure(by_study: pd.DataFrame, metric: str) -> Figure:
    table = by_study.pivot(index="model", columns="study", values=metric)
    table, name = table.loc[by_study["model"].unique()], METRIC_NAMES[metric]
    plot, lowest = plots.heatmap(table, name, diverging=True), 0 if metric == "auroc" else -1
    cells = {"zmid": (lowest + 1) / 2, "zmin": lowest, "zmax": 1, "texttemplate": "%{z:.2f}"}
    return Figure(
        name="scores-by-study",
        title=f"{name} in each study, when it was left out",
        caption="The page's other scores and curves are means over these studies.",
        plot=plots.with_layout(
            Plot([{**plot.traces[0], **cells, "xgap": 2, "ygap": 2}], plot.layout),
            height=110 + 30 * len(table),
        ),
        data=by_study,
        meanings={"study": "The study that was left out.", metric: "The score within it."},
    )
