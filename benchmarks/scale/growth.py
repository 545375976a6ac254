"""Every action at the usual size, and at many times that in samples, in features and in both."""

import ctypes
import gc
import re
import signal
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness import ActionCell, case, figure

PATIENCE = 900
# Time is in proportion to each of these counts, so small ones show the growth as well.
FEWER_REPEATS = {
    "permutations": 20,
    "folds": 2,
    "repeats": 1,
    "resamples": 2,
    "random_subsets": 10,
    "draws": 5,
    "n_trees": 20,
}
SMALL_SCAN = {"normalizations": ["log-relative"], "metrics": ["pearson"]}
SETTINGS = {
    "nonlinear.compare_ordinations": SMALL_SCAN,
    "nonlinear._scan_shard": SMALL_SCAN,
    "nonlinear.mc_mcl": {"inflation": 1.5},
    "propembed.train_embedding": {"max_sweeps": 3, "max_features": 10_000},
    "propembed.robustness": {"dimensions": [100], "max_depths": [2], "tree_counts": [20]},
    "rulemine.ifs": {"step": 20},
    "rulemine.kpca_groups": {"permutations": 1},
    "rulemine.mcfs": {"permutations": 1},
    "rulemine._mine_rules_shard": {"permutations": 1, "step": 20},
}


class OutOfPatience(BaseException):
    pass


@contextmanager
def longest_deaf_spell():
    """Gives a list that holds the longest time for which Ctrl-C would have gone unheard."""
    start = last = time.monotonic()
    longest = [0.0]

    def heard(*_):
        nonlocal last
        now = time.monotonic()
        longest[0], last = max(longest[0], now - last), now
        if now - start > PATIENCE:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise OutOfPatience

    signal.signal(signal.SIGALRM, heard)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    try:
        yield longest
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def forget_peak_memory() -> None:
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")


def peak_since() -> float:
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9


def measure(bench, name: str, parameters) -> str:
    settings = {key: value for key, value in FEWER_REPEATS.items() if key in parameters}
    forget_peak_memory()
    start = time.process_time()
    try:
        with longest_deaf_spell() as deaf:
            bench.run(name, **settings | SETTINGS.get(name, {}))
    except OutOfPatience:
        return f"over {PATIENCE} s"
    except (MemoryError, ValueError) as refusal:
        print(name, refusal)
        return f"refused in {figure(time.process_time() - start)} s"
    outcome = f"{figure(time.process_time() - start)} s, {peak_since():.1f} GB"
    return outcome + (f" (Ctrl-C: {deaf[0]:.0f} s)" if deaf[0] > 3 else "")


def growth(n_samples: int, n_features: int, skipped: tuple[str, ...] = ()) -> list[ActionCell]:
    from benchmarks.scale.workbench import Workbench
    from tests.support.examples import ACTIONS, PIPELINES, example_call

    bench = Workbench.simulated(n_samples, n_features)
    outcomes = {name: "not run" for name in ACTIONS if name not in PIPELINES}
    for name in bench.in_working_order():
        if name in skipped:
            continue
        example_call(name)  # Loads its libraries and kernels.
        outcomes[name] = measure(bench, name, ACTIONS[name].signature.parameters)
        print(name, outcomes[name], flush=True)
    size = f"{n_samples:,} x {n_features:,}"
    return [ActionCell(name, size, outcomes[name]) for name in sorted(outcomes)]


@case
def growth_usual() -> list[ActionCell]:
    return growth(200, 10_000)


@case
def growth_2000_samples() -> list[ActionCell]:
    return growth(2000, 10_000)


@case
def growth_20000_samples() -> list[ActionCell]:
    return growth(20_000, 10_000)


@case
def growth_100000_features() -> list[ActionCell]:
    return growth(200, 100_000)


@case
def growth_in_both() -> list[ActionCell]:
    # These two spend their time writing a matrix as text, which is the same for any features.
    return growth(20_000, 100_000, ("nonlinear.mc_distance", "propembed.property_distances"))
