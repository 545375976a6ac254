"""`associate`: its overall test, its single features, and its test of change over time."""

import numpy as np

from benchmarks.calibration.rows import calibrated, own_row
from benchmarks.calibration.trials import Draw, as_arguments, source, subjects_of
from q2_nonlinear.actions.association import associate
from q2_patterns.runtime.work import seeded
from tests.support import build


def _run(arguments, seed, quick):
    return associate(**arguments, permutations=99 if quick else 999, random_state=seed)


@calibrated("nonlinear.associate", numbers=True)
def overall_test(trial):
    return _run(trial.arguments, trial.seed, trial.quick)[0].overall["verdict"] == "differs"


@calibrated("nonlinear.associate-effects", numbers=True)
def any_feature(trial):
    return not _run(trial.arguments, trial.seed, trial.quick)[1].discoveries.empty


@own_row("nonlinear.associate", "change over time, with one group followed for longer")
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
