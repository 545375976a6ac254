"""Each heavy action on one thread and on two, by the clock, through QIIME 2's Python API."""

import time
from dataclasses import dataclass

import numpy as np

from benchmarks.harness import case, figure, verdict
from q2_patterns.work import parallel_map

TARGET = 1.7
# By the number of samples and features: actions, with settings that take several seconds.
# None marks one that only makes an input for the next.
RUNS = {
    (20_000, 1000): {"nonlinear.mce": {}},
    (5000, 3000): {
        "nonlinear.mc_mcl": {},
        "nonlinear.compare_ordinations": {},
        "rulemine.kpca": {},
        "rulemine.kpca_groups": {"permutations": 4},
        "rulemine.cforest": {},
    },
    (2000, 5000): {
        "propembed.train_embedding": {},
        "propembed.correlate_pathways": {},
        "propembed.compare_phylogeny": {},
        "propembed.classify_samples": {"folds": 2},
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
    table = "threads"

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
            "ratio": verdict(f"{one / two:.2f}", one / two >= TARGET),
            "cores kept busy": f"{self.busy_cores:.2f}",
            "control": f"{self.control:.2f}",
        }


def control_ratio() -> float:
    """What a second thread gains just now on matrix products that share nothing."""
    matrix, seconds = np.ones((600, 600)), []
    for n_jobs in (1, 2):
        start = time.perf_counter()
        parallel_map(lambda _: matrix.dot(matrix)[0, 0], range(60), n_jobs)
        seconds.append(time.perf_counter() - start)
    return seconds[0] / seconds[1]


@case
def two_threads() -> list[Scaling]:
    from benchmarks.scale.workbench import Workbench
    from tests.support.compare import assert_same_outputs
    from tests.support.examples import example_call

    lines = []
    for size, actions in RUNS.items():
        bench = Workbench(*size)
        for name, settings in actions.items():
            if settings is None:
                bench.run(name)
                continue
            example_call(name)  # Loads its libraries and kernels.
            seconds, outputs = [], []
            for n_jobs in (1, 2):
                start, cpu_start = time.perf_counter(), time.process_time()
                outputs.append(bench.run(name, **settings, n_jobs=n_jobs))
                seconds.append(time.perf_counter() - start)
                busy = (time.process_time() - cpu_start) / seconds[-1]
                assert busy < 1.03 * n_jobs, name
            assert_same_outputs(*outputs)
            lines.append(Scaling(name, size, settings, tuple(seconds), busy, control_ratio()))
            print(lines[-1], flush=True)
    return lines
