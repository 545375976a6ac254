"""Calls an action as its plugin registered it."""

import functools
from typing import Any

import biom
import qiime2
from qiime2.sdk import PluginManager


@functools.cache
def action_named(name: str) -> Any:
    """Such as 'nonlinear associate'."""
    plugin, action = name.replace("-", "_").split()
    return PluginManager().plugins[plugin].actions[action]


def as_artifact(table: biom.Table, table_type: str = "Frequency") -> qiime2.Artifact:
    return qiime2.Artifact.import_data(f"FeatureTable[{table_type}]", table)


def call(name: str, **given: Any) -> Any:
    """A pipeline gives its artifacts, and a method the results that it would have stored.

    Storing them, with their provenance, takes longer than most methods do on a small study. An
    input may be an artifact, a table of counts, or a result of an earlier call.
    """
    action = action_named(name)
    given = {
        key: as_artifact(value) if isinstance(value, biom.Table) else value
        for key, value in given.items()
    }
    if action.type == "pipeline":
        return action(**given)
    inputs = action.signature.inputs
    arguments = {
        key: spec.default
        for key, spec in (inputs | action.signature.parameters).items()
        if spec.has_default()
    }
    for key, value in given.items():
        is_viewed = isinstance(value, qiime2.Artifact) and inputs[key].has_view_type()
        arguments[key] = value.view(inputs[key].view_type) if is_viewed else value
    return action._callable(**arguments)


def stored_result(artifact: qiime2.Artifact) -> Any:
    return artifact.view(artifact.format).read()
