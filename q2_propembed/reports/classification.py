"""The report of `classify-samples` and of `regress-samples`."""

from dataclasses import replace

import pandas as pd

from q2_patterns.report import Finding, Section, Text
from q2_propembed.analyses.classifier import FittedModel
from q2_propembed.analyses.recipes import COVARIATES_ALONE
from q2_propembed.analyses.scores import Scores
from q2_propembed.analyses.validation import record_of_both
from q2_propembed.reports.classifier import (
    features_figure,
    features_table,
    model_methods,
    model_notes,
    named_features,
    rarity_note,
    rests_on,
)
from q2_propembed.reports.scores import held_out_finding


def validated_model_finding(
    fitted: FittedModel, scores: Scores, taxonomy: pd.Series | None
) -> Finding:
    """Features are named up front only if they are shown to predict something."""
    features, verdict = named_features(fitted, taxonomy, scores.stability), scores.verdict
    folded = features_table(fitted, features)
    adds = not fitted.intake.covariates or COVARIATES_ALONE in verdict.better_than
    if verdict.beats_chance and adds:
        finding = held_out_finding(scores, beside=features_figure(fitted, features))
        answer = f"{finding.answer} {rests_on(fitted, features)}"
        finding = replace(finding, answer=answer, trust=[*finding.trust, *rarity_note(features)])
    else:
        finding = held_out_finding(scores)
        folded = [
            Text("The features are not shown to predict anything, so this ranking may be noise."),
            *folded,
        ]
    return replace(
        finding,
        record=record_of_both(fitted.record, scores.record),
        trust=[*model_notes(fitted, taxonomy), *finding.trust],
        details=[Section("Every feature's importance", folded), *finding.details],
        methods={"The model": model_methods(fitted), **dict(finding.method_paragraphs)},
    )
