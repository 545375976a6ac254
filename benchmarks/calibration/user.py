"""Runs an action on a drawn study as its owner would, who answers what the action asks."""

from dataclasses import dataclass

import qiime2

from benchmarks.calibration.claims import Arguments, Calibrated
from benchmarks.calibration.generator.factors import Factors
from benchmarks.calibration.generator.studies import DrawnStudy
from benchmarks.calibration.registered import action_named, as_artifact

HOLDS_COUNTS = ("counts", "denoised", "bracken")


@dataclass(frozen=True)
class Attempt:
    # 'finished', or 'stopped' with no answer to give, or 'crashed' with another kind of error.
    ending: str
    # The claims that were made, and the parameters that were given after a stop.
    findings: tuple[str, ...]
    answers: tuple[str, ...]
    # Of the last stop.
    message: str


def attempt(calibrated: Calibrated, study: DrawnStudy, seed: int) -> Attempt:
    arguments = _first_arguments(study) | {"random_state": seed}
    arguments |= {name: _column(study, name) for name in calibrated.columns}
    taken = action_named(calibrated.action).signature.parameters
    known = {name: value for name, value in _answers(study).items() if name in taken}
    answers: tuple[str, ...] = ()
    message = ""
    while True:
        try:
            made = zip(calibrated.claims, calibrated.finds(arguments), strict=True)
            return Attempt("finished", tuple(name for name, was in made if was), answers, message)
        except ValueError as stop:
            message = " ".join(str(stop).split())
        except Exception as error:
            return Attempt("crashed", (), answers, " ".join(repr(error).split()))
        asked = [name for name in known if _names(message, name) and name not in answers]
        if not asked:
            return Attempt("stopped", (), answers, message)
        arguments[asked[0]] = known[asked[0]]
        answers += (asked[0],)


def fair_questions(factors: Factors) -> set[str]:
    """The parameters that an action may stop for, since the input leaves them open."""
    fair = {"subjects"} if factors.subjects == "forgotten" else set()
    fair.add("ignore_time")
    if factors.depth != "equal" and factors.kind == "profile":
        fair.add("read_depths")
    if factors.depth != "equal" and factors.kind == "intensities":
        fair.add("table_kind")
    return fair


def _names(message: str, parameter: str) -> bool:
    return f"`{parameter}" in message or f"-{parameter.replace('_', '-')}" in message


def _column(study: DrawnStudy, name: str) -> qiime2.MetadataColumn:
    return qiime2.Metadata(study.metadata[[name]]).get_column(name)


def _first_arguments(study: DrawnStudy) -> Arguments:
    relative = study.factors.kind in ("percentages", "profile")
    arguments = {
        "table": as_artifact(study.table, "RelativeFrequency" if relative else "Frequency"),
        "metadata": _column(study, "outcome"),
    }
    if study.factors.subjects == "given":
        arguments["subjects"] = _column(study, "subject")
    if study.confounders:
        arguments["confounders"] = qiime2.Metadata(study.metadata[study.confounders])
    return arguments


def _answers(study: DrawnStudy) -> Arguments:
    """What the owner knows and has not said."""
    answers: Arguments = {}
    if study.factors.subjects == "forgotten":
        answers["subjects"] = _column(study, "subject")
    if study.factors.kind != "intensities":
        answers["read_depths"] = _column(study, "reads")
    answers["ignore_time"] = True  # Nothing drifts in both tables of a drawn study.
    answers["table_kind"] = "counts" if study.factors.kind in HOLDS_COUNTS else "profile"
    if study.factors.subjects != "forgotten":
        answers["independent_samples"] = True
    return answers
