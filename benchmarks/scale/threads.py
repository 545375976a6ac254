"""Each heavy action on one thread and on two, by the clock, through QIIME 2's Python API."""

import time
from dataclasses import dataclass

import numpy as np

from benchmarks.harness import case, figure
from q2_patterns.runtime.work import parallel_map

ROUNDS = 3
# By the number of samples and features: actions, with settings that take several seconds.
# None marks one that only makes an input for the next.
RUNS = {
    (20_000, 1000): {"nonlinear.mce": {}},
    (10_000, 3000): {
        "nonlinear.mc_mcl": {"if_unreachable": "nearest"},
        "rulemine.kpca": {},
        "rulemine.sign_groups": None,
        "rulemine.cforest": {},
    },
    (5000, 3000): {
        "nonlinear.mc_mcl": {},
        "nonlinear.compare_ordinations": {},
        "nonlinear.explore": {},
        "rulemine.kpca": {},
        "rulemine.kpca_groups": {"permutations": 4},
        "rulemine.cforest": {},
    },
    (2000, 5000): {
        "propembed.train_embedding": {},
        "propembed.correlate_pathways": {},
        "propembed.compare_phylogeny": {},
        "propembed.plot_embedding": {},
        "propembed.classify_samples": {"folds": 2},
        "propembed.learning_curve": {"repeats": 1},
        "propembed.robustness": {"folds": 2, "dimensions": [100]},
        "rulemine.kpca_cforest": {},
    },
    (600, 1000): {
        "propembed.train_embedding": None,
        "propembed.classify_samples": {},
        "rulemine.mcfs": {},
        "rulemine.ifs": {},
        "rulemine.mine_rules": {"folds": 4, "permutations": 4},
    },
}


@dataclass(frozen=True)
class Scaling:
    action: str
    size: tuple[int, int]
    settings: dict
    seconds: tuple[float, float]
    busy_cores: float
    control: float

    def cells(self) -> dict[str, str]:
        one, two = self.seconds
        return {
            "action": f"`{self.action.replace('.', ' ').replace('_', '-')}`",
            "samples x features": "{:,} x {:,}".format(*self.size),
            "settings": ", ".join(f"{key} {value}" for key, value in self.settings.items()),
            "1 thread, s": figure(one),
            "2 threads, s": figure(two),
            "ratio": f"{one / two:.2f}",
            "cores kept busy": f"{self.busy_cores:.2f}",
            "control": f"{self.control:.2f}",
        }


def control_seconds(n_jobs: int) -> float:
    """The time of matrix products that share nothing, to show what the machine allows just now."""
    matrix, start = np.ones((600, 600)), time.perf_counter()
    parallel_map(lambda _: matrix.dot(matrix)[0, 0], range(60), n_jobs)
    return time.perf_counter() - start


def scaling(bench, name: str, size: tuple[int, int], settings: dict) -> Scaling:
    """One thread and two take turns, and each side's quickest run counts."""
    from tests.support.compare import assert_same_outputs
    from tests.support.examples import ACTIONS, example_call

    example_call(name)  # Loads its libraries and kernels.
    arguments, expected = bench.arguments(name) | settings, None
    runs, controls = {1: [], 2: []}, {1: [], 2: []}
    for n_jobs in (1, 2) * ROUNDS:
        start, cpu_start = time.perf_counter(), time.process_time()
        results = ACTIONS[name](**arguments, n_jobs=n_jobs)
        seconds = time.perf_counter() - start
        busy = (time.process_time() - cpu_start) / seconds
        assert busy < 1.03 * n_jobs, name
        runs[n_jobs].append((seconds, busy))
        controls[n_jobs].append(control_seconds(n_jobs))
        expected = expected or bench.keep(results)
        assert_same_outputs(dict(zip(results._fields, results, strict=True)), expected)
    (one, _), (two, busy) = min(runs[1]), min(runs[2])
    return Scaling(name, size, settings, (one, two), busy, min(controls[1]) / min(controls[2]))


def two_threads(*sizes: tuple[int, int]) -> list[Scaling]:
    from benchmarks.scale.workbench import Workbench

    lines = []
    for size in sizes:
        bench = Workbench.simulated(*size)
        for name, settings in RUNS[size].items():
            if settings is None:
                bench.run(name)
            else:
                lines.append(scaling(bench, name, size, settings))
                print(lines[-1], flush=True)
    return lines


@case
def threads_on_many_samples() -> list[Scaling]:
    return two_threads((20_000, 1000), (10_000, 3000), (5000, 3000))


@case
def threads_on_2000_samples() -> list[Scaling]:
    return two_threads((2000, 5000))


@case
def threads_on_600_samples() -> list[Scaling]:
    return two_threads((600, 1000))
