"""Every action of the generator, on a difference that nobody planted."""

import functools

from benchmarks.calibration.claims import ACTIONS, Calibrated
from benchmarks.calibration.listed.rows import listed
from benchmarks.calibration.listed.trials import arguments_of, real_ibd


def _is_found(calibrated: Calibrated, seed: int, quick: bool) -> bool:
    return calibrated.finds(arguments_of(real_ibd, seed) | {"random_state": seed})[0]


for name, calibrated in ACTIONS.items():
    if "two-classes" in calibrated.outcomes:
        listed(name, real_ibd.__doc__, "power", slow=True)(functools.partial(_is_found, calibrated))
