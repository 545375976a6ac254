"""Actions in processes of their own: read-only installs, several at once, and memory caps."""

import atexit
import gc
import os
import re
import subprocess
import sys

import pytest

from q2_patterns.plugin.command_line import spare_full_collections

KERNEL = """
from q2_patterns.runtime.kernels import kernel

@kernel
def double(number):
    return 2 * number

print(double(21), "cached" if double.stats.cache_hits else "compiled")
"""


def start_kernel(install, home):
    environment = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [sys.executable, str(install / "doubling.py")]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


@pytest.fixture
def read_only_install(tmp_path):
    (tmp_path / "doubling.py").write_text(KERNEL)
    # Permissions do not stop root, but a file in the cache folder's place stops everyone.
    (tmp_path / "__pycache__").touch()
    return tmp_path


def test_processes_that_start_at_once_share_a_cache_in_the_users_home(read_only_install):
    home = read_only_install / "home"
    together = [start_kernel(read_only_install, home) for _ in range(3)]
    assert [process.communicate()[0].split()[0] for process in together] == ["42"] * 3
    assert start_kernel(read_only_install, home).communicate()[0] == "42 cached\n"


def test_kernels_compile_when_no_folder_can_be_written(read_only_install):
    home = read_only_install / "__pycache__" / "home"
    assert start_kernel(read_only_install, home).communicate()[0] == "42 compiled\n"


CAPPED = """
import resource
import biom, numpy as np
from scipy import sparse
from q2_nonlinear.actions.clusters import mc_mcl
from q2_nonlinear.actions.ordination import ordinate
from q2_propembed.actions.embedding import train_embedding
from q2_rulemine.actions.kpca import kpca

def table(n_samples, n_features, density):
    rng = np.random.default_rng(0)
    counts = sparse.random(n_features, n_samples, density, random_state=rng).ceil()
    return biom.Table(counts, *([f"x{i}" for i in range(n)] for n in counts.shape))

many_samples, many_features = table(30_000, 60, 0.4), table(300, 40_000, 0.07)
with open("/proc/self/statm") as sizes:
    cap = int(sizes.read().split()[0]) * resource.getpagesize() + 2 * 10**9
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for step in (
    lambda: mc_mcl(many_samples, n_clusters=2),
    lambda: ordinate(many_samples, method="sammon"),
    lambda: train_embedding(many_features),
    lambda: kpca(many_samples),
):
    try:
        step()
    except MemoryError as refusal:
        print(refusal)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_quadratic_steps_refuse_under_a_memory_cap_and_name_the_fix():
    refusals = subprocess.check_output([sys.executable, "-c", CAPPED], text=True).splitlines()
    assert len(refusals) == 4
    for refusal in refusals:
        assert re.search(r"needs about [\d.]+ GB .* has [012]\.\d GB left\. .*`", refusal)


@pytest.mark.parametrize(
    ("words", "spared"),
    [(["/bin/qiime", "rulemine"], True), (["/bin/qiime", "tools"], False), (["mine.py"], False)],
)
def test_only_our_own_commands_change_the_garbage_collector(monkeypatch, words, spared):
    before, at_exit = gc.get_threshold(), []
    monkeypatch.setattr(sys, "argv", words)
    monkeypatch.setattr(atexit, "register", at_exit.append)
    spare_full_collections("rulemine")
    after = gc.get_threshold()
    gc.set_threshold(*before)
    assert (after != before) == bool(at_exit) == spared
