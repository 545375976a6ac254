"""Splits a pipeline's heaviest step into actions that QIIME 2 can spread over a cluster."""

from collections.abc import Callable
from typing import Any


def run_shards(action: Callable[..., Any], n_shards: int, **arguments: Any) -> list[Any]:
    """Runs every shard of an action.

    Parameters
    ----------
    action : function
        From `ctx.get_action`. It takes `shard` and `n_shards`.
    n_shards : int
    **arguments
        Its other arguments.

    Returns
    -------
    list
        The first output of each shard, ready to be merged.
    """
    # All are started before any is awaited.
    return awaited([action(shard=n, n_shards=n_shards, **arguments)[0] for n in range(n_shards)])


def awaited(results: list[Any]) -> list[Any]:
    """Waits for results. On QIIME 2 2024.10, passing on a list of unresolved ones deadlocks.

    Parameters
    ----------
    results : list
        Artifacts, or promises of them in a parallel run.

    Returns
    -------
    list
        The artifacts.
    """
    return [result.result() if hasattr(result, "result") else result for result in results]


def require_classes(metadata: object) -> None:
    """For a shard with optional inputs, where `metadata` must follow them and so needs a default.

    QIIME 2 finds a finished step in its cache only if its inputs come before its parameters.

    Parameters
    ----------
    metadata : object
        The shard's argument, which must not be None.
    """
    if metadata is None:
        raise ValueError("Give `metadata`, the column of classes.")
