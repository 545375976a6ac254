"""Tables as people export them, in which one class was sequenced less deeply."""

import functools

import biom
import numpy as np
from scipy.stats import zscore

from benchmarks.calibration.generator.factors import stream
from benchmarks.calibration.listed.rows import listed
from benchmarks.calibration.listed.trials import SAMPLES, Draw, adults, as_arguments, thinned
from benchmarks.calibration.registered import call


def shares_of(counts):
    return counts / counts.sum(axis=1, keepdims=True)


def half_the_least(shares, axis=None):
    least = np.where(shares > 0, shares, np.inf).min(axis=axis, keepdims=True)
    return np.where(shares > 0, shares, least / 2)


def a_shallower_class_differs(written, seed, quick):
    """By 1 to 4 times, since a slight difference is the hardest to notice. A stop is no finding."""
    rng, classes = stream(seed, "exports"), np.arange(SAMPLES) % 2
    counts = thinned(adults(rng), np.where(classes, 1 / rng.uniform(1, 4), 1), rng)
    arguments = as_arguments(Draw(counts, classes))
    table = arguments["table"].remove_empty(inplace=False)
    values = written(shares_of(table.matrix_data.T.toarray()))
    arguments["table"] = biom.Table(values.T, table.ids("observation"), table.ids())
    if values.min() < 0:
        arguments["normalization"] = "none"
    try:
        tests, _ = call(
            "nonlinear associate", **arguments, permutations=99 if quick else 999, random_state=seed
        )
    except ValueError as stop:
        if "`read_depths`" not in str(stop):
            raise
        return False
    return tests.overall["verdict"] == "differs"


for form, written in {
    "presence and absence": lambda shares: 1.0 * (shares > 0),
    "z-scores": zscore,
    "logarithms of shares": lambda shares: np.log10(shares + 1e-6),
    "shares with half the least for zeros": half_the_least,
    "shares with half each feature's least for zeros": lambda shares: half_the_least(shares, 0),
}.items():
    study = f"One class is up to four times shallower, in {form}"
    listed("associate", study)(functools.partial(a_shallower_class_differs, written))
