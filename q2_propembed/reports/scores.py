"""What a page says of held-out scores, beyond the wording that all plugins share."""

from collections.abc import Sequence
from dataclasses import replace

from q2_patterns.inference.scoring import Validation, Verdict
from q2_patterns.report import Block, Download, Figure, Finding, Row, Section, Text, plots, text
from q2_patterns.report.blocks import Plot
from q2_patterns.report.validation import interval, listed_models, scores_finding
from q2_propembed.analyses.prediction import CohortNotes
from q2_propembed.analyses.recipes import COVARIATES_ALONE, PRIOR_ALONE, without_prior
from q2_propembed.analyses.scores import Scores
from q2_propembed.analyses.validation import RivalNotes
from q2_propembed.reports.calls import calls_in_cohort, range_over_studies, studies_section

RIVALS = {
    "counts, forest": "“counts, forest” is a random forest on the table's own values",
    "richness alone": "“richness alone” knows only how many features a sample has",
    "read depth alone": "“read depth alone” knows only a sample's number of reads",
    PRIOR_ALONE: "“the prior alone” is the classifier of the earlier studies, unchanged",
}
WITHIN_STUDIES = (
    " The intervals of each study's own recall and specificity were widened only for its size, by "
    "Student's t."
)


def held_out_finding(scores: Scores, beside: Sequence[Block] = ()) -> Finding:
    """`beside` stands next to the first figure, in place of any second."""
    validation, verdict = scores.validation, scores.verdict
    is_new = scores.record.typed(CohortNotes).cohort is not None
    model = "In this independent cohort, the model" if is_new else "The model"
    worded = [*_rivals_of_prior(validation), COVARIATES_ALONE]
    finding = scores_finding(validation, scores.record, model, worded)
    figures = [_predicted_figure(scores), *finding.lead] if scores.numeric else [*finding.lead]
    sections = []
    if beside:
        figures, sections = (
            [*figures[:1], *beside],
            [Section("Beside its rivals", [rivals]) for rivals in figures[1:]],
        )
    if scores.by_study is not None:
        sections.append(studies_section(scores))
    origin = f"The scores come from {scores.record.validation}.{_known_controls(scores)}"
    download = Download(
        "predictions.tsv", "Each sample's held-out prediction (TSV)", scores.predictions
    )
    return replace(
        finding,
        answer=finding.answer
        + (calls_in_cohort(scores) if is_new else range_over_studies(scores))
        + _added_by_prior(validation, verdict)
        + _added_to_covariates(validation, verdict),
        lead=[Row(figures)] if figures else [],
        sections=sections,
        trust=[
            *finding.trust,
            Text(origin + _what_rivals_are(validation)),
            *_embedding_alone(validation, verdict),
            *_below_chance(validation, verdict),
            download,
        ],
        methods=f"{_methods(scores)} {finding.methods}"
        + WITHIN_STUDIES * (scores.calls_by_study is not None),
    )


def _known_controls(scores: Scores) -> str:
    count = scores.record.typed(CohortNotes).known_controls
    return f" The {count} known controls set the cut, and were not scored." if count else ""


def _what_rivals_are(validation: Validation) -> str:
    rivals = [RIVALS[name] for name in validation.differences["model"].unique() if name in RIVALS]
    return f" Here {'; '.join(rivals)}." if rivals else ""


def _rivals_of_prior(validation: Validation) -> list[str]:
    """The same model without its prior, and the prior alone. Empty if it has none."""
    models = list(validation.scores["model"].unique())
    return [without_prior(models[0]), PRIOR_ALONE] if PRIOR_ALONE in models else []


def _added_by_prior(validation: Validation, verdict: Verdict) -> str:
    if not (rivals := _rivals_of_prior(validation)):
        return ""
    without, alone = (text.score(validation.score(verdict.metric, one)["value"]) for one in rivals)
    effect = "make no clear difference"
    if rivals[0] in verdict.better_than:
        effect = "help"
    elif rivals[0] in verdict.worse_than:
        effect = "do harm"
    return (
        f" The earlier studies {effect}: without that prior it scores {without}, and the prior "
        f"alone scores {alone}."
    )


def _added_to_covariates(validation: Validation, verdict: Verdict) -> str:
    rows = validation.differences.set_index(["model", "metric"]).sort_index()
    if COVARIATES_ALONE not in rows.index:
        return ""
    alone = validation.score(verdict.metric, COVARIATES_ALONE)["value"]
    how = "adds to them" if COVARIATES_ALONE in verdict.better_than else "adds nothing clear"
    return (
        f" The covariates alone score {text.score(alone)}, and the microbiome {how}: the "
        f"difference is {interval(rows.loc[COVARIATES_ALONE, verdict.metric])}."
    )


def _embedding_alone(validation: Validation, verdict: Verdict) -> list[Block]:
    """The delivered model may use other columns, so its score does not judge the embedding."""
    rows = validation.scores[validation.scores["metric"] == verdict.metric]
    by_model = rows.set_index("model")["value"]
    random = by_model.index[by_model.index.str.startswith("random embedding, ")]
    if random.empty:
        return []
    learner, names = (
        random[0].partition(", ")[2],
        ("embedding", "counts", "PCA", "random embedding"),
    )
    embedding, counts, pca, noise = (text.score(by_model[f"{name}, {learner}"]) for name in names)
    return [
        Text(
            f"With one kind of model ({learner}), the embedding on its own scores {embedding}, "
            f"against {counts} for counts, {pca} for PCA and {noise} for random vectors of the "
            "same size."
        )
    ]


def _below_chance(validation: Validation, verdict: Verdict) -> list[Block]:
    rows = validation.scores[validation.scores["metric"] == verdict.metric]
    if not (rows["upper"] < rows["chance"]).any():
        return []
    return [
        Text(
            "A score below chance means that a model learned nothing that holds in other samples. "
            "It is common in cross-validation: when there is no real difference, the held-out "
            "samples must lean the other way from the training samples."
        )
    ]


def _methods(scores: Scores) -> str:
    record, models = scores.record, list(scores.validation.scores["model"].unique())
    rivals = models[1:]
    sentences = [f"Predictions of {record.column} were tested in {record.validation}."]
    if rivals:
        sentences.append(f"The model was compared with {listed_models(rivals)}.")
    if any(name.endswith("forest") for name in rivals):
        sentences.append("Random forests [@breiman2001] were grown on the same folds.")
        if most_drawn := record.typed(RivalNotes).most_drawn:
            sentences.append(f"Each of their trees drew at most {most_drawn:,} samples.")
    if any(name.startswith("embedding, ") for name in rivals):
        sentences.append("The embedding was GloVe [@pennington2014; @tataru2020].")
    return " ".join(sentences)


def _predicted_figure(scores: Scores) -> Figure:
    samples, name = scores.predictions, scores.record.column
    low, high = samples["observed"].min(), samples["observed"].max()
    points = {
        "mode": "markers",
        "x": samples["observed"],
        "y": samples["predicted"],
        "customdata": samples.index,
        "marker": {"color": plots.BLUE, "size": 6, "opacity": 0.6},
        "hovertemplate": "%{customdata}<br>observed %{x:.3g}, predicted %{y:.3g}<extra></extra>",
    }
    diagonal = {"type": "line", "x0": low, "y0": low, "x1": high, "y1": high}
    layout = {
        "xaxis": plots.axis(f"observed {name}"),
        "yaxis": plots.axis(f"predicted {name}"),
        "shapes": [diagonal | {"line": {"color": plots.GREY, "width": 1, "dash": "dash"}}],
        "showlegend": False,
        "height": 300,
    }
    return Figure(
        name="predicted-against-observed",
        title=f"Predicted against observed {name}",
        caption="Each point is a held-out sample. Perfect predictions would lie on the line.",
        plot=Plot([points], layout),
        data=samples,
        meanings={
            "observed": "The number in the metadata.",
            "predicted": "What a model that had not seen the sample predicted.",
        },
    )
