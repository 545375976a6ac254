import gc
import os
import subprocess
import sys

import numpy as np
import pytest

from q2_patterns.inference import dip

PAIR = "from typing import NamedTuple\nclass Pair(NamedTuple):\n    first: int\n    second: int\n"
KERNEL = """from {} import Pair
from q2_patterns.runtime.kernels import kernel

@kernel
def total(pair):
    return pair.first + pair.second

print(total(Pair(20, 22)))
"""


def test_a_kernel_works_after_an_upgrade_that_moved_its_arguments_type(tmp_path):
    for module in ("before", "after"):
        (tmp_path / f"{module}.py").write_text(PAIR)
        (tmp_path / "adding.py").write_text(KERNEL.format(module))
        command = [sys.executable, "-B", tmp_path / "adding.py"]
        printed = subprocess.check_output(
            command, text=True, env=os.environ | {"PYTHONSAFEPATH": ""}
        )
        assert printed == "42\n"
        (tmp_path / f"{module}.py").unlink()


@pytest.mark.parametrize("collecting", [True, False])
def test_compiling_leaves_the_garbage_collector_as_it_was(collecting):
    dip.dip(np.arange(5.0))
    (gc.enable if collecting else gc.disable)()
    try:
        dip._widest_gap.compile(dip._widest_gap.signatures[0])
        assert gc.isenabled() == collecting
    finally:
        gc.enable()
