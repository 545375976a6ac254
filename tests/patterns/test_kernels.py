import errno
import gc
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba.core.caching import IndexDataCacheFile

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


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Imports a kernel anew at each call, as a later run would."""
    path = tmp_path / "doubling.py"
    path.write_text(
        "from q2_patterns.runtime.kernels import kernel\n@kernel\ndef twice(x): return 2 * x"
    )

    def load():
        spec = importlib.util.spec_from_file_location("doubling", path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "doubling", module)
        spec.loader.exec_module(module)
        return module.twice

    return load


def without_machine_code(stored):
    start = stored.index(b"\x7fELF" if sys.platform == "linux" else b"\xcf\xfa\xed\xfe")
    return stored[:start] + bytes(200) + stored[start + 200 :]


@pytest.mark.parametrize(
    ("files", "damage"),
    [
        ("*.nbi", lambda stored: b""),
        ("*.nbi", lambda stored: stored[:-20]),
        ("*.nbc", lambda stored: b""),
        ("*.nbc", lambda stored: stored[::-1]),
        ("*.nbc", without_machine_code),
    ],
)
def test_a_damaged_cache_is_compiled_again_and_mended(fresh_kernel, files, damage):
    first = fresh_kernel()
    first(1)
    (file,) = Path(first.stats.cache_path).glob(files)
    file.write_bytes(damage(file.read_bytes()))
    for n_hits in (0, 1):
        twice = fresh_kernel()
        assert twice(21) == 42
        assert sum(twice.stats.cache_hits.values()) == n_hits


def test_a_full_disk_stops_nothing_and_leaves_no_wrong_entry(fresh_kernel, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    first = fresh_kernel()
    first(1)
    next(Path(first.stats.cache_path).glob("*.nbi")).unlink()
    with monkeypatch.context() as disk:
        disk.setattr(IndexDataCacheFile, "_save_data", full)
        assert fresh_kernel()(0.25) == 0.5
    assert fresh_kernel()(0.25) == 0.5
