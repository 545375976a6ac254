"""Writes the reference: a page for each action from its registration, and one of the estimators."""

from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import qiime2.sdk
from q2cli.core.usage import CLIUsage
from qiime2.sdk.util import is_metadata_column_type, is_metadata_type

PLUGINS = ("nonlinear", "propembed", "rulemine")


class Option(NamedTuple):
    flags: str
    default: str
    help: str
    type: str


def write_reference(templates: Path, folder: Path) -> None:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(templates),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    pages.filters["dashed"] = _dashed

    def write(page: str, template: str, **values: Any) -> None:
        path = folder / f"{page}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(pages.get_template(f"{template}.md.jinja").render(values), encoding="utf-8")

    write("estimators", "estimators", plugins=PLUGINS)
    for name in PLUGINS:
        plugin = qiime2.sdk.PluginManager().plugins[name]
        actions = [action for key, action in sorted(plugin.actions.items()) if key[0] != "_"]
        write(name, "plugin", plugin=plugin, actions=actions)
        for action in actions:
            write(
                f"{name}/{_dashed(action.id)}",
                "action",
                plugin=plugin,
                action=action,
                sections=_options(action.signature),
                examples=[_as_command(example) for example in action.examples.values()],
            )


def _dashed(name: str) -> str:
    return name.replace("_", "-")


def _options(signature: Any) -> dict[str, list[Option]]:
    return {
        "Inputs": [_option("i", name, spec) for name, spec in signature.inputs.items()],
        "Parameters": [_option("p", name, spec) for name, spec in signature.parameters.items()],
        "Outputs": [_option("o", name, spec) for name, spec in signature.outputs.items()],
    }


def _option(role: str, name: str, spec: Any) -> Option:
    name = _dashed(name)
    if is_metadata_column_type(spec.qiime_type):
        flags = f"--m-{name}-file, --m-{name}-column"
    elif is_metadata_type(spec.qiime_type):
        flags = f"--m-{name}-file"
    elif spec.qiime_type.name == "Bool":
        flags = f"--p-{name}, --p-no-{name}"
    else:
        flags = f"--{role}-{name}"

    if not spec.has_default():
        default = "required"
    elif spec.default is None:
        default = "optional"
    else:
        default = f"default: `{spec.default}`"
    # A menu is registered in two parts for Galaxy's sake.
    kind = str(spec.qiime_type).replace(") | Choices(", ", ")
    return Option(flags, default, spec.description if spec.has_description() else "The page.", kind)


def _as_command(example: Any) -> str:
    use = CLIUsage()
    example(use)
    return use.render()
