"""What q2galaxy needs to write a tool for each action, and a test for each usage example."""

import importlib.metadata
import inspect

import pytest
import qiime2.sdk
from qiime2.sdk.usage import DiagnosticUsage, UsageVariable
from qiime2.sdk.util import is_collection_type, is_union

from tests.support.examples import ACTIONS, PLUGINS, taking

EXAMPLES = [(name, example) for name, action in ACTIONS.items() for example in action.examples]


@pytest.mark.parametrize("plugin", PLUGINS)
def test_the_project_is_an_installed_distribution(plugin):
    name = qiime2.sdk.PluginManager().plugins[plugin].project_name
    entry_points = importlib.metadata.distribution(name).entry_points
    assert f"q2_{plugin}.plugin_setup:plugin" in [entry.value for entry in entry_points]


class Outline(DiagnosticUsage):
    """Notes an example's files and calls, and runs nothing."""

    def __init__(self):
        super().__init__()
        self.files, self.calls, self.file_of = set(), [], {}

    def init_artifact(self, name, factory):
        self.files.add(name)
        return super().init_artifact(name, factory)

    def init_metadata(self, name, factory):
        self.files.add(name)
        return super().init_metadata(name, factory)

    def get_metadata_column(self, name, column_name, variable):
        self.file_of[name] = self.file_of.get(variable.name, variable.name)
        return super().get_metadata_column(name, column_name, variable)

    def view_as_metadata(self, name, variable):
        self.file_of[name] = variable.name
        return super().view_as_metadata(name, variable)

    def action(self, action, inputs, outputs):
        lists = (value if isinstance(value, list) else [value] for _, value in inputs.items())
        given = [item.name for items in lists for item in items if isinstance(item, UsageVariable)]
        files = {self.file_of.get(name, name) for name in given}
        self.calls.append((f"{action.plugin_id}.{action.action_id}", files))
        return super().action(action, inputs, outputs)


@pytest.mark.parametrize(("name", "example"), EXAMPLES)
def test_an_example_runs_only_its_own_action_on_the_files_that_it_makes(name, example):
    use = Outline()
    ACTIONS[name].examples[example](use)
    assert use.calls == [(name, use.files)]


@pytest.mark.parametrize("name", ACTIONS)
def test_no_argument_is_a_union_of_lists(name):
    signature = ACTIONS[name].signature
    for key, spec in {**signature.inputs, **signature.parameters}.items():
        members = spec.qiime_type.members if is_union(spec.qiime_type) else ()
        assert not any(map(is_collection_type, members)), key


@pytest.mark.parametrize("name", ACTIONS)
def test_no_menu_is_of_the_plain_kind_whose_help_galaxy_drops(name):
    for key, spec in ACTIONS[name].signature.parameters.items():
        if spec.qiime_type.name == "Str" and spec.qiime_type.predicate is not None:
            assert is_union(spec.qiime_type.predicate), key


@pytest.mark.parametrize("name", taking("subjects", "confounders"))
def test_a_form_asks_for_the_design_first_and_python_keeps_its_order(name):
    signature = ACTIONS[name].signature
    on_form = [key for key in signature.parameters if key != "metadata"]
    assert on_form[:3] == ["subjects", "confounders", "confounder_columns"]
    in_python = list(inspect.signature(ACTIONS[name].__call__).parameters)
    assert in_python == list(signature.signature_order)


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("differential abundance", ["explore", "associate", "kruskal_wallis"]),
        ("beta diversity", ["associate"]),
        ("PERMANOVA", ["associate"]),
        ("ordination", ["explore", "compare_ordinations", "ordinate"]),
        ("enterotypes", ["mc_mcl"]),
        ("correlation network", ["pc_corr"]),
        ("co-occurrence", ["association_rules"]),
        ("machine learning", ["classify_samples", "regress_samples"]),
        ("cross-validation", ["classify_samples", "regress_samples"]),
        ("regression", ["regress_samples"]),
        ("biomarkers", ["scorecard"]),
        ("feature selection", ["mcfs"]),
    ],
)
def test_the_usual_words_find_their_tools(words, wanted):
    texts = {action.id: f"{action.name} {action.description}" for action in ACTIONS.values()}
    assert [tool for tool in wanted if words.lower() not in texts[tool].lower()] == []


def test_the_titles_of_actions_with_like_names_say_how_they_differ():
    subjects = {
        "nonlinear.associate": "differential abundance",
        "rulemine.association_rules": "go together",
        "propembed.score_associations": "embedding",
        "propembed.predict": "classifier",
        "rulemine.predict": "scorecard",
    }
    for name, words in subjects.items():
        assert [other for other in subjects if words in ACTIONS[other].name] == [name]
