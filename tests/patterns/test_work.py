import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

from q2_patterns.runtime.memory import dense, require_memory
from q2_patterns.runtime.shards import require_all_shards, tasks_of_shard
from q2_patterns.runtime.work import (
    parallel_map,
    seeded,
    single_blas_thread,
    thread_count,
)


def test_each_task_has_its_own_repeatable_stream():
    draws = [seeded(*key).random() for key in [(0, "a", 1), (0, "a", 2), (0, "b", 1), (1, "a", 1)]]
    assert len(set(draws)) == 4
    assert seeded(0, "a", 1).random() == draws[0]


def test_zero_and_auto_mean_every_core():
    assert thread_count(0) == thread_count("auto") == len(os.sched_getaffinity(0))
    assert thread_count(3) == 3


@pytest.mark.parametrize("n_jobs", [1, 2, 5])
def test_nested_maps_keep_order_and_never_run_more_than_n_jobs_at_once(n_jobs):
    running, crowds = set(), []

    def inner(value):
        running.add(threading.get_ident())
        threading.Event().wait(0.001)
        crowds.append(len(running))
        running.remove(threading.get_ident())
        return value

    result = parallel_map(lambda row: parallel_map(inner, range(row), n_jobs), range(20), n_jobs)
    assert result == [list(range(row)) for row in range(20)]
    assert max(crowds) <= n_jobs


def test_a_lone_task_leaves_the_threads_to_its_own_map():
    all_three = threading.Barrier(3, timeout=30)
    (arrivals,) = parallel_map(lambda _: parallel_map(lambda _: all_three.wait(), "abc", 3), "a", 3)
    assert sorted(arrivals) == [0, 1, 2]


def test_the_error_is_the_first_items_whichever_thread_fails_first():
    second_failed = threading.Event()

    def task(name):
        if name == "first":
            second_failed.wait(30)
        second_failed.set()
        raise ValueError(name)

    with pytest.raises(ValueError, match="first"):
        parallel_map(task, ["first", "second"], 2)


def test_an_error_that_a_task_catches_stops_no_other_task():
    def task(number):
        try:
            return sum(parallel_map(lambda other: 6 // (number * other), [1, 2, 3]))
        except ZeroDivisionError:
            return None

    assert parallel_map(task, [0, 1, 0, 2], 3) == [None, 11, None, 5]
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda number: 1 / number, range(-50, 50), 3)


def test_a_forked_process_gets_threads_of_its_own():
    code = (
        "import os, signal, threading; from q2_patterns.runtime.work import parallel_map\n"
        "both = threading.Barrier(2); meet = lambda: parallel_map(lambda _: both.wait(), 'ab', 2)\n"
        "meet()\n"
        "if not os.fork(): signal.alarm(30); print(sorted(meet()), flush=True); os._exit(0)\n"
        "os.wait()"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[0, 1]\n"


def test_blas_has_one_thread_inside_an_action_and_gets_its_own_back():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    single_blas_thread(counts)()  # Loads the libraries.
    with threadpool_limits(2):
        assert single_blas_thread(lambda: parallel_map(lambda _: counts(), "ab", 2))() == [{1}] * 2
        assert 2 in counts()


def test_a_step_too_large_is_refused_with_its_fix():
    with pytest.raises(MemoryError, match="80,000.0 GB.*filter-features"):
        dense(sparse.csr_matrix((10**5, 10**8)))
    assert dense(sparse.eye(2).tocsr()).tolist() == np.eye(2).tolist()


def test_a_jobs_allocation_is_a_limit(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1000")
    with pytest.raises(MemoryError, match="Lower `k`"):
        require_memory(1.1e9, "This step", "Lower `k`.")


def test_ulimit_is_a_limit():
    code = (
        "import resource; from q2_patterns.runtime.memory import available_memory;"
        "resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9,) * 2); print(available_memory())"
    )
    assert 0 < float(subprocess.check_output([sys.executable, "-c", code])) < 3e9


def test_shards_cover_each_task_once_and_only_a_whole_run_merges():
    assert [tasks_of_shard("abc", shard, 4) for shard in range(4)] == [["a"], ["b"], ["c"], []]
    require_all_shards([(1, 2, "run"), (0, 2, "run")])
    with pytest.raises(ValueError, match="needed once"):
        require_all_shards([(0, 2, "run"), (0, 2, "run")])
    with pytest.raises(ValueError, match="different inputs"):
        require_all_shards([(0, 2, "run"), (1, 2, "another")])
