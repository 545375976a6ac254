"""Applies a fitted model to another cohort."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from q2_patterns.data.labels import spelled_as
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes
from q2_patterns.inference.harness import UNADJUSTED, one_fold
from q2_patterns.models.baselines import baselines_for
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.work import blocks, parallel_map
from q2_patterns.study import Study
from q2_patterns.study.depth import failed_libraries
from q2_propembed.algorithms.models import Model
from q2_propembed.analyses.calls import KnownControls, check_calls
from q2_propembed.analyses.classifier import Classifier, FittedModel, Regressor
from q2_propembed.analyses.given import GivenStudy
from q2_propembed.analyses.matching import MatchedStudy, Matches
from q2_propembed.analyses.recognition import training_samples
from q2_propembed.analyses.scores import Scores, score_models

SAMPLES_PER_TASK = 1000


@dataclass(frozen=True)
class CohortNotes:
    cohort: str | None = None  # 'independent', unless the scores are of cross-validation.
    known_controls: int = 0


def _matched_to(given: GivenStudy, fitted: FittedModel) -> MatchedStudy:
    intake = fitted.intake
    matched = intake.match(given.open(intake.normalization), given)
    matched = matched.checked(given, intake.normalization)
    intake.require_readable(matched, given)
    return matched


def _predictions(
    given: GivenStudy, fitted: FittedModel, matched: MatchedStudy, *others: Model
) -> list[np.ndarray]:
    profiles = fitted.intake.profiles(matched, given.taxonomy)
    if isinstance(fitted, Classifier) and fitted.prior is not None:
        profiles = replace(profiles, prior=fitted.prior.scores(matched.study, given))
    parts = [profiles[rows] for rows in blocks(len(profiles), SAMPLES_PER_TASK)]
    return [
        np.concatenate(parallel_map(model.predict, parts, given.n_jobs, "Scoring"))
        for model in (fitted.model, *others)
    ]


def _failed(study: Study) -> np.ndarray:
    """A profile's detection limit is too rough a sign of a failed library."""
    if study.read_values is None or (depths := study.depths) is None:
        return np.zeros(study.design.size, dtype=bool)
    return failed_libraries(depths, study.design)


def _noting_failed(matched: MatchedStudy) -> Matches:
    matches, failed = matched.matches(), matched.study.sample_ids[_failed(matched.study)]
    caution = (
        f"Do not rely on the predictions for {counted(failed.size, 'sample')} with under a "
        f"twentieth of the table's usual reads: {some_of(failed)}."
    )
    return replace(matches, record=matches.record.noting(cautions=[caution] if failed.size else []))


def predict_numbers(given: GivenStudy, regressor: Regressor) -> tuple[pd.Series, Matches]:
    matched = _matched_to(given, regressor)
    (predicted,) = _predictions(given, regressor, matched)
    return pd.Series(predicted, matched.study.index, name="prediction"), _noting_failed(matched)


def predict_classes(
    given: GivenStudy,
    classifier: Classifier,
    known_controls: pd.Series | None = None,
    stop_if_shifted: bool = True,
) -> tuple[pd.DataFrame, Matches]:
    """Each sample's probabilities, which other samples affect only as known controls."""
    matched, classes = _matched_to(given, classifier), classifier.classes
    (probabilities,) = _predictions(given, classifier, matched)
    matches = _noting_failed(matched)
    if known_controls is None:
        # A model is surer of its own samples than it is of any others, and failed libraries are
        # called alike whatever their cohort.
        new = probabilities[~(training_samples(classifier, matched) | _failed(matched.study))]
        cautions = check_calls(new, classes, classifier.held_out, stop_if_shifted)
        record = matches.record.noting(cautions=cautions)
    else:
        controls = KnownControls.of(known_controls, matched.study.sample_ids, classes)
        probabilities, record = controls.recut(probabilities), matches.record.noting(_cut(controls))
    frame = pd.DataFrame(probabilities, index=matched.study.index, columns=list(classes))
    return frame, replace(matches, record=record)


def evaluate(
    given: GivenStudy,
    classifier: Classifier,
    known_controls: pd.Series | None = None,
    seed: int = 0,
) -> tuple[Scores, Matches]:
    matched = _matched_to(given, classifier)
    seen = matched.study.sample_ids[training_samples(classifier, matched)]
    if seen.size:
        given = given.without(
            seen, "that the classifier was fitted on, going by their ids or contents"
        )
        matched = _matched_to(given, classifier)
    study, name, matches = matched.study, classifier.model.recipe.name, matched.matches()
    design, rows = _in_classifiers_terms(study, classifier), np.arange(study.sample_ids.size)
    meaningful = baselines_for(study)
    floors = {n: m for n, m in classifier.floors.items() if m.recipe.groups[0] in meaningful}
    predictions = _predictions(given, classifier, matched, *floors.values())
    fitted_on = counted(classifier.record.n_samples or 0, "other sample")
    record = matches.record.noting(
        {"model": name, "seed": seed},
        parameters=CohortNotes("independent"),
        validation=f"an independent cohort, scored by a model fitted on {fitted_on}",
    )
    if known_controls is None:
        record = record.noting(
            cautions=check_calls(predictions[0], classifier.classes, None, False)
        )
    else:
        controls = KnownControls.of(known_controls, study.sample_ids, classifier.classes)
        predictions, rows = list(map(controls.recut, predictions)), _beyond(controls, design)
        record = record.noting(
            _cut(controls), parameters=CohortNotes("independent", controls.rows.size)
        )
    by_model = dict(zip((name, *floors), predictions, strict=True))
    if design.adjusted:
        by_model[UNADJUSTED] = predictions[0]
    scores = score_models(
        one_fold({model: predicted[rows] for model, predicted in by_model.items()}),
        design.take(rows),
        study.sample_ids[rows],
        None,
        record,
        splits="cohort",
        seed=seed,
        n_jobs=given.n_jobs,
    )
    return scores, matches


def _cut(controls: KnownControls) -> dict[str, str]:
    return {"cut": f"set by {counted(controls.rows.size, 'known control')}"}


def _beyond(controls: KnownControls, design: Design) -> np.ndarray:
    """The rows to score: the subjects that set the cut cannot also judge it."""
    rows = np.flatnonzero(~np.isin(design.subjects, design.subjects[controls.rows]))
    if np.unique(design.labels[rows]).size < np.unique(design.labels).size:
        raise ValueError(
            "The known controls set the cut and are not scored, which here leaves a class without "
            "samples. Name only some of the controls in `known_controls`, about 20."
        )
    return rows


def _in_classifiers_terms(study: Study, classifier: Classifier) -> Design:
    classes = study.classes
    names = spelled_as(classes.names, classifier.classes)
    unknown = [name for name in names if name not in classifier.classes]
    if unknown:
        raise ValueError(
            f"The column {classes.column!r} has classes that the classifier does not know. Rename "
            f"them to match, or remove their samples. They are {some_of(unknown)}. It knows "
            f"{some_of(classifier.classes)}."
        )
    codes = np.array([classifier.classes.index(name) for name in names])
    positive = classifier.classes.index(classifier.positive_class)
    outcome = Classes(classifier.classes, codes[classes.codes]).with_positive(positive)
    return replace(study.design, outcome=outcome)
