"""What every action must offer to the command line and to Python."""

import itertools
import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import biom
import pytest
import qiime2.sdk
from qiime2.sdk.util import is_collection_type, is_metadata_type

from tests.support.examples import ACTIONS, PLUGINS, example_call, recorded, taking
from tests.support.pages import download_svg

EXAMPLES = [(name, example) for name, action in ACTIONS.items() for example in action.examples]
VISUALIZERS = [name for name, a in ACTIONS.items() if isinstance(a, qiime2.sdk.Visualizer)]
SHARED_DEFAULTS = {"random_state": 0, "n_jobs": 1, "missing_samples": "error", "n_shards": 1}


@pytest.mark.parametrize("name", ACTIONS)
def test_has_help_citations_and_an_example(name):
    action, signature = ACTIONS[name], ACTIONS[name].signature
    described = {**signature.inputs, **signature.parameters}
    if name not in VISUALIZERS:
        described |= {f"output {key}": spec for key, spec in signature.outputs.items()}
    assert [key for key, spec in described.items() if not spec.description.endswith(".")] == []
    assert action.name and action.description.endswith(".") and action.examples
    assert action.citations
    for citation in action.citations:
        assert re.fullmatch(r"10\.\d{4,}/\S+", citation.fields["doi"])


@pytest.mark.parametrize("name", ACTIONS)
def test_parameters_have_defaults(name):
    signature = ACTIONS[name].signature
    for key, spec in signature.parameters.items():
        assert spec.has_default() or is_metadata_type(spec.qiime_type), key
        if key in SHARED_DEFAULTS:
            assert spec.default == SHARED_DEFAULTS[key], key


@pytest.mark.parametrize("name", ACTIONS)
def test_no_table_is_read_by_biom_which_fails_on_ids_that_are_not_ascii(name):
    assert biom.Table not in [spec.view_type for spec in ACTIONS[name].signature.inputs.values()]


@pytest.mark.parametrize("plugin", PLUGINS)
def test_the_help_names_the_commands_to_start_with(plugin):
    description = qiime2.sdk.PluginManager().plugins[plugin].description
    commands = re.findall("`([a-z-]+)`", description)
    assert len(commands) >= 2
    assert all(f"{plugin}.{command.replace('-', '_')}" in ACTIONS for command in commands)


@pytest.mark.parametrize("name", ACTIONS)
def test_an_internal_step_is_hidden_and_says_once_that_it_is_one(name):
    action = ACTIONS[name]
    steps = r"_shard$|merge_|plot_mined_rules|_relations$|_screen(_columns)?$"
    is_internal = bool(re.search(steps, name))
    assert action.id.startswith("_") == action.name.startswith("Internal step: ") == is_internal
    assert f"{action.name} {action.description}".lower().count("internal") == is_internal


def test_no_two_actions_share_a_title():
    titles = Counter(action.name for action in ACTIONS.values())
    assert [title for title, count in titles.items() if count > 1] == []


@pytest.mark.parametrize("name", ACTIONS)
def test_no_output_is_named_like_an_argument(name):
    # The command line would take it for a second input.
    signature = ACTIONS[name].signature
    assert not signature.outputs.keys() & {*signature.inputs, *signature.parameters}


@pytest.mark.parametrize("name", taking("shard"))
def test_a_shard_can_be_found_in_the_cache_and_needs_its_classes(name):
    signature = ACTIONS[name].signature
    assert list(signature.signature_order)[: len(signature.inputs)] == list(signature.inputs)
    with pytest.raises((ValueError, TypeError), match="metadata"):
        example_call(name).again(metadata=None)


@pytest.mark.parametrize(("name", "example"), EXAMPLES)
def test_example_runs_asserts_and_gives_valid_artifacts(name, example):
    use = recorded(name, example)
    assert use.assertions > 0
    own_calls = [call for call in use.calls if call.action == name]
    assert own_calls
    for result in own_calls[-1].outputs.values():
        result.validate("max")


@pytest.mark.parametrize("name", VISUALIZERS)
def test_page_works_offline(name, open_page):
    page = open_page(example_call(name).outputs["visualization"])
    assert page.locator("section").first.locator(".answer").count() == 1
    assert not re.search(r"\b(nan|None|undefined)\b(?! given| of)", page.inner_text("main"))
    for select in page.locator("select:visible").all():
        select.select_option(index=select.locator("option").count() - 1)
    if page.locator("button.svg").count():
        assert ElementTree.fromstring(download_svg(page)).find(".//{*}text") is not None


@pytest.mark.parametrize("plugin", PLUGINS)
def test_every_type_that_an_action_gives_can_be_shown_or_merged(plugin):
    own = qiime2.sdk.PluginManager().plugins[plugin].artifact_classes
    specs = [spec for name in ACTIONS for spec in ACTIONS[name].signature.outputs.values()]
    given = {spec.qiime_type for spec in specs if str(spec.qiime_type) in own}
    readers = [name for name in ACTIONS if name in VISUALIZERS or "._merge_" in name]
    accepted = [
        spec.qiime_type.fields[0] if is_collection_type(spec.qiime_type) else spec.qiime_type
        for name in readers
        for spec in ACTIONS[name].signature.inputs.values()
    ]
    assert given
    assert [kind for kind in given if not any(kind <= other for other in accepted)] == []


@pytest.mark.parametrize("plugin", PLUGINS)
def test_the_index_lists_every_module_that_registers_something(plugin):
    package = Path(__file__).parents[1] / f"q2_{plugin}"
    registering = [p.stem for p in package.glob("*/*.py") if "\ndef register(" in p.read_text()]
    listed = re.findall(r'"(\w+)",?[\s)]', (package / "plugin_setup.py").read_text())
    assert registering and not Counter(registering) - Counter(listed)


def test_results_of_different_types_merge_as_metadata():
    manager = qiime2.sdk.PluginManager()
    as_metadata = {
        kind
        for plugin in PLUGINS
        for kind, record in manager.plugins[plugin].artifact_classes.items()
        if qiime2.Metadata in manager.transformers[record.format]
    }
    views = [
        (str(spec.qiime_type), example_call(name).outputs[key].view(qiime2.Metadata))
        for name, action in ACTIONS.items()
        for key, spec in action.signature.outputs.items()
        if str(spec.qiime_type) in as_metadata
    ]
    shared = {
        (kind, other_kind): set(view.columns) & set(other.columns)
        for (kind, view), (other_kind, other) in itertools.combinations(views, 2)
        if kind != other_kind and set(view.ids) & set(other.ids)
    }
    assert len(shared) > 30
    assert {pair: names for pair, names in shared.items() if names} == {}
