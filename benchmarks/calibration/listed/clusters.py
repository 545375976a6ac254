"""`mc-mcl`'s verdict on whether there are groups at all."""

import biom
import numpy as np

from benchmarks.calibration.generator.factors import stream
from benchmarks.calibration.listed.rows import listed
from benchmarks.calibration.registered import call


@listed("mc-mcl")
def one_cloud_is_called_groups(seed, quick):
    """Sparse counts around one mean community"""
    rng = stream(seed, "one cloud")
    abundances = np.exp(rng.normal(0, 1.5, 300) + rng.normal(size=(100, 300)))
    counts = rng.poisson(1000 * abundances / abundances.sum(axis=1, keepdims=True))
    table = biom.Table(counts.T, [f"f{n}" for n in range(300)], [f"s{n}" for n in range(100)])
    return call("nonlinear mc-mcl", table=table, random_state=seed).modality.groups_exist
