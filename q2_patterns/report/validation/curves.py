"""The ROC and precision-recall figures of held-out predictions."""

import pandas as pd

from q2_patterns.inference.scoring import Validation
from q2_patterns.report import plots
from q2_patterns.report.blocks import Figure, Plot, Row
from q2_patterns.report.validation.exhibits import delivered
from q2_patterns.study import Record

MEANINGS = {
    "false_positive_rate": "The share of the other samples above the threshold.",
    "recall": "The share of the class's samples above the threshold.",
    "precision": "The share of the samples above the threshold that are of the class.",
}
_DIAGONAL = {"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1} | {
    "line": {"color": plots.GREY, "width": 1, "dash": "dash"}
}
_DASHED = "The dashed line is chance."


def curve_figures(validation: Validation, record: Record) -> Row:
    """A curve for each model or, of three classes or more, the delivered model's for each class."""
    notes = ["Of held-out predictions."]
    if validation.n_studies > 1:
        notes = [f"Of held-out predictions, as means over {validation.n_studies:,} studies."]
    if record.confounders:
        notes.append("Unlike the scores, the curves do not allow for the confounders.")
    if len(data := validation.class_curves):
        subject = f"each class against the rest: {delivered(validation)}"
        roc, precision = _plots(data, "class", plots.class_colors(data["class"]))
        chance = "Chance is a class's share of the samples, which is where its curve ends."
    else:
        data, subject = validation.curves, validation.positive_class
        roc, precision = _plots(data, "model", None)
        precision, chance = plots.with_line(precision, "y", data["precision"].iloc[-1]), _DASHED
        if (n_classes := len(validation.confusion)) > 2:  # As earlier releases stored it.
            notes.append(
                f"Only {subject} is drawn, whereas the AUROC and AUPR are means over all "
                f"{n_classes:,} classes."
            )
            subject += " against the rest"

    def figure(name: str, title: str, plot: Plot, last_note: str) -> Figure:
        unit = {"range": [-0.01, 1.01]}
        return Figure(
            name=name,
            title=f"{title} for {subject}",
            caption=" ".join([*notes, last_note]),
            plot=plots.with_layout(plot, xaxis=unit, yaxis=unit, height=380),
            data=data,
            meanings=MEANINGS,
        )

    return Row(
        [
            figure("roc", "ROC curve", plots.with_layout(roc, shapes=[_DIAGONAL]), _DASHED),
            figure("precision-recall", "Precision-recall", precision, chance),
        ]
    )


def _plots(data: pd.DataFrame, by: str, colors: dict[str, str] | None) -> tuple[Plot, Plot]:
    roc = "false_positive_rate", "recall", "false positive rate", "recall"
    precision = "recall", "precision", "recall", "precision"
    return (
        plots.curves(data, *roc, by=by, colors=colors),
        plots.curves(data, *precision, by=by, colors=colors),
    )
