"""`associate`'s tests of interactions."""

import numpy as np

from benchmarks.calibration.generator.factors import stream
from benchmarks.calibration.listed.rows import listed
from benchmarks.calibration.listed.trials import (
    SAMPLES,
    Draw,
    adults,
    as_arguments,
    source,
    subjects_of,
)
from benchmarks.calibration.registered import call
from tests.support import build


@listed("associate", "Change over time, with one group followed for longer")
def change_over_time(seed, quick):
    (counts, metadata), rng = source("infants-ecam"), stream(seed, "time")
    infants = (metadata["mom_child"] == "C") & metadata["month"].notna()
    rows, subjects = subjects_of(metadata, infants, rng, 40, 6, 6, "host_subject_id")
    months = metadata["month"].to_numpy(float)[rows]
    kept = (subjects % 2 == 0) | (months <= 12)
    arguments = as_arguments(Draw(counts[rows[kept]], subjects[kept] % 2, subjects[kept]))
    arguments["time"] = build.column(months[kept], arguments["table"].ids(), "month")
    tests, _ = call(
        "nonlinear associate", **arguments, permutations=99 if quick else 999, random_state=seed
    )
    return np.any(tests.of_kind("time")["verdict"] == "differs")


@listed("associate", "Any taxon's difference depends on a `modifier`, with four people in one cell")
def modifier_with_a_small_cell(seed, quick):
    place = np.arange(SAMPLES)
    arguments = as_arguments(Draw(adults(stream(seed, "modifier")), 1 * (place < 20)))
    sexes = np.where(place % 5 == 0, "female", "male")
    arguments["modifier"] = build.column(sexes, arguments["table"].ids(), "sex")
    _, effects = call(
        "nonlinear associate", **arguments, permutations=99 if quick else 999, random_state=seed
    )
    return not effects.signals("modifier_").empty
