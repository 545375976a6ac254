"""Splits a pipeline's heaviest step into actions that QIIME 2 can spread over a cluster."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

Task = TypeVar("Task")


def run_shards(action: Callable[..., Any], n_shards: int, **arguments: Any) -> list[Any]:
    """The first output of every shard of `action`, ready to be merged."""
    # All are started before any is awaited.
    return awaited([action(shard=n, n_shards=n_shards, **arguments)[0] for n in range(n_shards)])


def awaited(results: list[Any]) -> list[Any]:
    """On QIIME 2 2024.10, a list of unresolved results deadlocks a run with worker processes."""
    return [result.result() if hasattr(result, "result") else result for result in results]


def require_classes(metadata: object) -> None:
    """For a shard with optional inputs, where `metadata` must follow them and so needs a default.

    QIIME 2 finds a finished step in its cache only if its inputs come before its parameters.
    """
    if metadata is None:
        raise ValueError("Give `metadata`, the column of classes.")


def tasks_of_shard(tasks: Sequence[Task], shard: int, n_shards: int) -> list[Task]:
    """Every `n_shards`-th task; none if there are more shards than tasks."""
    if shard >= n_shards:
        raise ValueError(f"`shard` counts from 0, so it must be below `n_shards` ({n_shards}).")
    return list(tasks[shard::n_shards])


def require_all_shards(parts: Iterable[tuple[int, int, str]]) -> None:
    """Stops unless the parts, as (shard, n_shards, fingerprint of the run), make one whole."""
    shards, counts, fingerprints = zip(*parts, strict=True)
    if len(set(counts)) > 1 or len(set(fingerprints)) > 1:
        raise ValueError("The shards come from runs with different inputs or parameters.")
    if sorted(shards) != list(range(counts[0])):
        raise ValueError(
            f"Each of the shards 0 to {counts[0] - 1} is needed once, and these were given: "
            f"{sorted(shards)}."
        )
