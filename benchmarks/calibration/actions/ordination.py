"""Ordinations and clusters. `explore` opens with the verdict of `associate`."""

import biom
import numpy as np

from benchmarks.calibration.rows import calibrated, own_row
from q2_nonlinear.actions.clusters import mc_mcl
from q2_nonlinear.actions.ordination import ordinate
from q2_nonlinear.actions.scan import compare_ordinations
from q2_nonlinear.actions.separability import separability
from q2_patterns.runtime.work import seeded


def _arguments(trial):
    return (
        trial.arguments
        | {"random_state": trial.seed}
        | ({"permutations": 99} if trial.quick else {})
    )


@calibrated("compare-ordinations", numbers=True)
def some_ordination_shows_the_outcome(trial):
    return compare_ordinations(**_arguments(trial))[1].beats_chance


@calibrated("separability", numbers=True)
def pcoa_shows_the_outcome(trial):
    """Of the unthinned table, at the defaults of `ordinate`."""
    table = trial.arguments["table"].remove_empty(inplace=False)
    pcoa = ordinate(table, method="pcoa")
    return separability(pcoa, **_arguments(trial)).beats_chance


@calibrated("mc-mcl", numbers=True)
def clusters_go_with_the_outcome(trial):
    return mc_mcl(**_arguments(trial)).test.beats_chance


@own_row("mc-mcl", "one_cloud")
def one_cloud_is_called_groups(seed, quick):
    """Sparse counts around one mean community"""
    rng = seeded(seed, "one cloud")
    abundances = np.exp(rng.normal(0, 1.5, 300) + rng.normal(size=(100, 300)))
    counts = rng.poisson(1000 * abundances / abundances.sum(axis=1, keepdims=True))
    table = biom.Table(counts.T, [f"f{n}" for n in range(300)], [f"s{n}" for n in range(100)])
    return mc_mcl(table, random_state=seed).modality.groups_exist
