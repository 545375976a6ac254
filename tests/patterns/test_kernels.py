import os
import subprocess
import sys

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
