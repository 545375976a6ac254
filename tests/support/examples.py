"""Runs the usage examples, and keeps the calls that they make for other tests to vary."""

import functools
from dataclasses import dataclass

import qiime2.sdk
from qiime2.sdk.usage import ExecutionUsage, ExecutionUsageVariable

from tests.support.build import actions

PLUGINS = ("nonlinear", "propembed", "rulemine")
ACTIONS = {
    f"{plugin}.{name}": action for plugin in PLUGINS for name, action in actions(plugin).items()
}
PIPELINES = [name for name, action in ACTIONS.items() if isinstance(action, qiime2.sdk.Pipeline)]
# Their `metadata` is a whole file, and they tell of unusable samples where others stop.
SCREENS = {"nonlinear.screen_metadata", "nonlinear._screen_columns"}


@dataclass(frozen=True)
class Call:
    action: str
    arguments: dict
    outputs: dict

    def again(self, **changes):
        results = ACTIONS[self.action](**self.arguments | changes)
        return dict(zip(results._fields, results, strict=True))


class _Variable(ExecutionUsageVariable):
    def assert_output_type(self, *args, **kwargs):
        self.use.assertions += 1
        super().assert_output_type(*args, **kwargs)

    def assert_has_line_matching(self, path, expression):
        self.use.assertions += 1
        if self.use.checks_lines:
            # Galaxy, unlike QIIME 2, wants the whole line to match.
            super().assert_has_line_matching(path, f"^{expression}$")


class Recording(ExecutionUsage):
    checks_lines = True

    def __init__(self):
        super().__init__()
        self.calls, self.assertions = [], 0

    def usage_variable(self, name, factory, var_type):
        return _Variable(name, factory, var_type, self)

    def merge_metadata(self, *args):
        raise AssertionError("Galaxy cannot take a column from merged metadata.")

    def action(self, action, inputs, outputs):
        variables = super().action(action, inputs, outputs)
        arguments = inputs.map_variables(lambda variable: variable.execute())
        results = {name: getattr(variables, name).execute() for name in variables._fields}
        self.calls.append(Call(f"{action.plugin_id}.{action.action_id}", dict(arguments), results))
        return variables


@functools.cache
def recorded(action, example):
    use = Recording()
    ACTIONS[action].examples[example](use)
    return use


def example_call(action):
    """The call of `action` in its first example."""
    calls = recorded(action, next(iter(ACTIONS[action].examples))).calls
    return [call for call in calls if call.action == action][-1]


def taking(*names):
    """The actions that have all these inputs or parameters."""
    return [
        name
        for name, action in ACTIONS.items()
        if set(names) <= {*action.signature.inputs, *action.signature.parameters}
    ]
