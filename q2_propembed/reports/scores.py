"""The sections that show held-out scores beside the baselines'."""

import pandas as pd

from q2_patterns.report import (
    Answer,
    Block,
    Caution,
    Download,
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
from q2_patterns.report import validation as blocks
from q2_patterns.report.blocks import Plot
from q2_patterns.report.run import cautions, record_section
from q2_patterns.stats.scoring import Validation
from q2_patterns.study import Record
from q2_propembed.analyses.scores import Scores


def scores_sections(scores: Scores) -> list[Section]:
    return [*validation_sections(scores), record_section(scores.record)]


def validation_sections(scores: Scores) -> list[Section]:
    validation = scores.validation
    baselines: list[Block] = [
        Row(
            [
                blocks.models_figure(validation, "auroc"),
                blocks.differences_figure(validation, "auroc"),
            ]
        ),
        _scores_table(validation),
    ]
    if scores.by_study is not None:
        baselines.append(_studies_figure(scores.by_study))
    predictions = [
        blocks.curve_figures(validation),
        Row([blocks.confusion_figure(validation), blocks.per_class_table(validation)]),
        Download("predictions.tsv", "Each sample's held-out prediction (TSV)", scores.samples),
    ]
    return [
        _answer_section(scores),
        Section("Beside the baselines", baselines),
        Section("Held-out predictions", predictions),
    ]


def _answer_section(scores: Scores) -> Section:
    validation, record = scores.validation, scores.record
    auroc, positive = validation.score("auroc"), validation.positive_class
    verdict = "better than chance" if auroc["lower"] > 0.5 else "no better than chance"
    mean = "a mean AUROC" if scores.by_study is not None else "an AUROC"
    answer = Answer(
        f"The model ({auroc['model']}) predicts {record.column} {verdict}, with {mean} of "
        f"{blocks.interval(auroc)} in {record.validation}. {_against_baselines(validation)}"
    )
    alone = _embedding_alone(validation)
    share = record.class_sizes.get(positive, 0) / sum(record.class_sizes.values())
    stats = [
        *blocks.headline_scores(validation, ["auroc", "aupr", "balanced_accuracy"]).stats,
        Stat("Prevalence", text.percent(share), f"of {positive}, the positive class"),
    ]
    return Section(
        "Answer", [answer, Stats(stats), *alone, *cautions(record), *_without_subjects(record)]
    )


def _against_baselines(validation: Validation) -> str:
    rows = validation.differences[validation.differences["metric"] == "auroc"]
    # A baseline without signal can fall below chance in folds, and to pass it then means nothing.
    beaten = (rows["lower"] > 0) & (validation.score("auroc")["lower"] > 0.5)
    ahead = rows["upper"] < 0
    verdicts = {
        "It is worse than": rows["model"][ahead],
        "It beats": rows["model"][beaten],
        "It is not clearly better or worse than": rows["model"][~beaten & ~ahead],
    }
    return " ".join(
        f"{verdict} {_listed(list(models))}." for verdict, models in verdicts.items() if len(models)
    )


def _embedding_alone(validation: Validation) -> list[Block]:
    """The delivered model may mix in other columns, so its score does not judge the embedding."""
    aurocs = validation.scores[validation.scores["metric"] == "auroc"]
    by_input = aurocs.groupby(aurocs["model"].str.partition(", ")[0])["value"].first()
    if "random embedding" not in by_input:
        return []
    names = "embedding", "counts", "PCA", "random embedding"
    embedding, counts, pca, random = (text.score(by_input[name]) for name in names)
    return [
        Text(
            f"With the same kind of model, the embedding on its own has an AUROC of {embedding}, "
            f"against {counts} for counts, {pca} for PCA and {random} for random vectors of the "
            "same size."
        )
    ]


def _listed(models: list[str]) -> str:
    """'counts, forest' reads as 'counts (forest)' in a sentence."""
    *most, last = (f"{name.replace(', ', ' (')})" if ", " in name else name for name in models)
    return f"{', '.join(most)} and {last}" if most else last


def _without_subjects(record: Record) -> list[Block]:
    if record.n_subjects is not None:
        return []
    return [
        Caution(
            "No subjects were given, so every sample was taken as independent. If several come "
            "from one subject, these scores and their intervals flatter."
        )
    ]


def _scores_table(validation: Validation) -> Table:
    scores = validation.scores
    cells = scores.assign(cell=[blocks.interval(row) for _, row in scores.iterrows()])
    table = cells.pivot(index="model", columns="metric", values="cell")
    table = table.loc[scores["model"].unique(), scores["metric"].unique()]
    return Table(
        name="scores",
        title="Every model's scores",
        caption="With 95% intervals from resampling subjects. A score below chance means that "
        "what a model learned in training did not hold in the held-out samples.",
        data=table.rename(columns=blocks.METRIC_NAMES),
        meanings={"*": "A score on held-out samples, and its interval."},
    )


def _studies_figure(by_study: pd.DataFrame) -> Figure:
    table = by_study.pivot(index="model", columns="study", values="auroc")
    table = table.loc[by_study["model"].unique()]
    plot = plots.heatmap(table, "AUROC", diverging=True)
    cells = {"zmid": 0.5, "zmin": 0, "zmax": 1, "texttemplate": "%{z:.2f}", "xgap": 2, "ygap": 2}
    return Figure(
        name="scores-by-study",
        title="AUROC in each study, when it was left out",
        caption="The scores above and the curves below are means over these studies. The "
        "confusion matrix pools them.",
        plot=plots.with_layout(
            Plot([{**plot.traces[0], **cells}], plot.layout), height=110 + 30 * len(table)
        ),
        data=by_study,
        meanings={"study": "The study that was left out.", "auroc": "The AUROC within it."},
    )
