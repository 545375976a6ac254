"""Deals tasks to shards, and checks that shards make one whole."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

Task = TypeVar("Task")


def tasks_of_shard(tasks: Sequence[Task], shard: int, n_shards: int) -> list[Task]:
    """Deals a shard its tasks.

    Parameters
    ----------
    tasks : sequence
        Those of the whole run.
    shard, n_shards : int
        Which part, counted from 0, of how many.

    Returns
    -------
    list
        Every `n_shards`-th task. It is empty for a shard beyond the last task.
    """
    if shard >= n_shards:
        raise ValueError(f"`shard` counts from 0, so it must be below `n_shards` ({n_shards}).")
    return list(tasks[shard::n_shards])


def require_all_shards(parts: Iterable[tuple[int, int, str]]) -> None:
    """Stops unless the parts make one whole run.

    Parameters
    ----------
    parts : iterable of tuple
        Each part's `shard`, `n_shards` and fingerprint of its run.
    """
    shards, counts, fingerprints = zip(*parts, strict=True)
    if len(set(counts)) > 1 or len(set(fingerprints)) > 1:
        raise ValueError("The shards come from runs with different inputs or parameters.")
    if sorted(shards) != list(range(counts[0])):
        raise ValueError(
            f"Each of the shards 0 to {counts[0] - 1} is needed once, and these were given: "
            f"{sorted(shards)}."
        )
