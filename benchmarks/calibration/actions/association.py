"""`associate`: its overall test, its single features, and its test of change over time."""

import numpy as np

from benchmarks.calibration.rows import calibrated, own_row
from benchmarks.calibration.trials import Draw, as_arguments, source, subjects_of
from q2_nonlinear.actions.association import associate
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.work import seeded
from tests.support import build


def _run(arguments, seed, quick):
    return associate(**arguments, permutations=99 if quick else 999, random_state=seed)


_FINDINGS = {}


def _findings(trial):
    """Of the overall test and of any feature, from one run."""
    arguments = trial.arguments
    labels = tuple(arguments["metadata"].to_series())
    key = fingerprint(arguments["table"].matrix_data), labels, trial.seed, trial.quick
    if key not in _FINDINGS:
        tests, effects = _run(arguments, trial.seed, trial.quick)
        _FINDINGS[key] = tests.overall["verdict"] == "differs", not effects.discoveries.empty
    return _FINDINGS[key]


calibrated("associate", numbers=True)(lambda trial: _findings(trial)[0])
calibrated("associate-effects", numbers=True)(lambda trial: _findings(trial)[1])


@own_row("associate", "change over time, with one group followed for longer")
def change_over_time(seed, quick):
    (counts, metadata), rng = source("infants-ecam"), seeded(seed, "time")
    infants = (metadata["mom_child"] == "C") & metadata["month"].notna()
    rows, subjects = subjects_of(metadata, infants, rng, 40, 6, 6, "host_subject_id")
    months = metadata["month"].to_numpy(float)[rows]
    kept = (subjects % 2 == 0) | (months <= 12)
    arguments = as_arguments(Draw(counts[rows[kept]], subjects[kept] % 2, subjects[kept]))
    arguments["time"] = build.column(months[kept], arguments["table"].ids(), "month")
    tests, _ = _run(arguments, seed, quick)
    return np.any(tests.of_kind("time")["verdict"] == "differs")
