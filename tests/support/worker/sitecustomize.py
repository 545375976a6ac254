"""Copied onto the path of parsl's workers: logs each shard, and can kill the worker in one."""

import os
import signal
from pathlib import Path

from q2_patterns.runtime import shards

FOLDER = Path(__file__).parent
tasks_of_shard = shards.tasks_of_shard


def watched(tasks, shard, n_shards):
    with (FOLDER / "shards.log").open("a") as log:
        print(shard, os.getpid(), file=log)
    order = FOLDER / f"die-in-shard-{shard}"
    if order.exists():
        order.unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    return tasks_of_shard(tasks, shard, n_shards)


shards.tasks_of_shard = watched
