"""Pipelines on parsl's worker processes, all on the loopback address."""

import os
import pickle
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import qiime2

from tests.support.compare import assert_same_outputs
from tests.support.examples import ACTIONS, PIPELINES, PLUGINS, example_call, taking

parallel_config = pytest.importorskip(
    "qiime2.sdk.parallel_config", reason="this release of QIIME 2 runs pipelines serially"
)
parsl = pytest.importorskip("parsl")

SHARDED = [name for name in taking("n_shards") if name in PIPELINES]


def in_parallel(call, folder, **changes):
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    executor = parsl.executors.HighThroughputExecutor(
        label="default",
        address="127.0.0.1",
        max_workers_per_node=2,
        heartbeat_period=1,
        # Older releases of parsl copy the environment when they are imported.
        provider=parsl.providers.LocalProvider(
            worker_init=f"export PYTHONPATH={shlex.quote(path)}"
        ),
    )
    config = parsl.Config(
        executors=[executor], strategy="none", usage_tracking=False, run_dir=str(folder / "runs")
    )
    with parallel_config.ParallelConfig(parallel_config=config):
        results = ACTIONS[call.action].parallel(**call.arguments | changes)._result()
    return dict(zip(results._fields, results, strict=True))


@pytest.fixture
def workers(tmp_path):
    """A folder in which workers log each shard that they start; see support/worker."""
    shutil.copy(Path(__file__).parent / "support/worker/sitecustomize.py", tmp_path)
    return tmp_path


def started_shards(folder):
    """And the processes that started them. Empties the log."""
    lines = [line.split() for line in (folder / "shards.log").read_text().splitlines()]
    (folder / "shards.log").unlink()
    return sorted({int(shard) for shard, _ in lines}), {int(pid) for _, pid in lines}


def test_the_three_heavy_pipelines_are_sharded():
    assert set(SHARDED) >= {
        "nonlinear.explore",
        "propembed.classify_samples",
        "rulemine.mine_rules",
    }


@pytest.mark.parametrize("name", SHARDED)
def test_a_run_that_lost_a_worker_resumes_and_equals_the_serial_one(name, workers):
    call = example_call(name)
    cache = qiime2.Cache(workers / "cache")
    (workers / "die-in-shard-2").touch()
    with cache, cache.create_pool("run", reuse=True), pytest.raises(Exception, match="worker"):
        in_parallel(call, workers, n_shards=3)
    shards, processes = started_shards(workers)
    assert shards == [0, 1, 2]
    assert os.getpid() not in processes

    with cache, cache.create_pool("run", reuse=True):
        resumed = in_parallel(call, workers, n_shards=3)
    assert started_shards(workers)[0] == [2]
    assert_same_outputs(resumed, call.outputs)


@pytest.mark.parametrize("plugin", PLUGINS)
def test_a_worker_that_has_loaded_no_plugin_knows_every_action_by_its_id(plugin):
    # A worker unpacks its first task before it loads the plugins, and any step may come first.
    actions = [action for action in ACTIONS.values() if action.plugin_id == plugin]
    worker = (
        "import pickle, sys; import qiime2\n"
        "print(*(action.id for action in pickle.load(sys.stdin.buffer)))\n"
        f"assert 'q2_{plugin}.plugin_setup' not in sys.modules"
    )
    unpacked = subprocess.run(
        [sys.executable, "-c", worker],
        input=pickle.dumps(actions),
        stdout=subprocess.PIPE,
        check=True,
    )
    assert unpacked.stdout.decode().split() == [action.id for action in actions]
