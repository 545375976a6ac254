"""Splits a pipeline's heaviest step into actions that QIIME 2 can spread over a cluster."""

from collections.abc import Callable
from typing import Any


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
