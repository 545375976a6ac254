"""No page contradicts itself, another page of its study, or what was run."""

from dataclasses import replace

import pandas as pd
import pytest

from q2_patterns.data.decisions import Decision
from q2_patterns.report import Facts, Figure, Finding, Section, Stat, Table, plots
from q2_patterns.report.blocks import Readings
from q2_patterns.study import Record
from tests.support import embedding_page_runs, page_checks
from tests.support.examples import ACTIONS
from tests.support.page_runs import (
    QUICK,
    STUDIES,
    VISUALIZERS,
    Page,
    RealStudy,
    example_page,
    real_pages,
    run_with_pages,
)


def faults_of(pages, checks=page_checks.CHECKS):
    return list(dict.fromkeys(fault for check in checks for fault in check(pages)))


@pytest.mark.parametrize("check", page_checks.CHECKS)
@pytest.mark.parametrize("study", STUDIES)
def test_the_pages_of_a_real_study_tell_one_story(shared, study, check):
    pages = real_pages(study)
    assert len(pages) >= len(STUDIES[study].actions)
    assert faults_of(pages, [check]) == []


def test_a_step_that_finds_other_subjects_than_the_first_is_named(shared):
    page = real_pages("no labels, and subjects that are not named")[0]
    lines = [line.about for line in page.blocks(Readings)[0].decisions if line.topic == "subjects"]
    assert lines == ["Subjects", "Subjects, for the forest and the tests"]


def cancer_study(name):
    rows = f"study == '{name}'"
    return RealStudy("crc-species-multistudy", {"metadata": "crc"}, (), rows, 160, 150).arguments()


def test_the_pages_of_combined_networks_tell_one_story(shared):
    names = ["ZellerG_2014", "FengQ_2015"]
    networks = [run_with_pages("nonlinear.pc_corr", QUICK | cancer_study(n))[0][0] for n in names]
    pages = []
    for action in ("nonlinear.unite_networks", "nonlinear.conserve_networks"):
        (network,), _ = run_with_pages(action, QUICK | {"networks": networks, "names": names})
        pages += run_with_pages("nonlinear.plot_network", {"network": network})[1]
    assert faults_of(pages) == []
    union, conserved = ({s.label: s.value for s in page.findings[0].stats} for page in pages)
    assert union["Features in every network"] == conserved["Features"] != union["Features"]


def test_the_page_of_a_model_with_a_prior_tells_one_story(shared):
    (prior,), _ = run_with_pages("propembed.fit_classifier", cancer_study("ZellerG_2014"))
    given = QUICK | cancer_study("FengQ_2015") | {"prior": prior}
    _, pages = run_with_pages("propembed.classify_samples", given)
    assert faults_of(pages) == []
    assert "rests on most beyond its prior" in pages[0].findings[0].answer


@pytest.mark.parametrize("study", embedding_page_runs.STUDIES)
def test_the_pages_of_a_real_embedding_tell_one_story(shared, study):
    pages = embedding_page_runs.embedding_pages(study)
    assert len(pages) == embedding_page_runs.STUDIES[study][1]
    assert faults_of(pages) == []


@pytest.mark.parametrize("visualizer", VISUALIZERS)
def test_the_page_of_an_example_tells_one_story(visualizer):
    assert faults_of([example_page(visualizer)]) == []


RECORD = Record(column="group", class_sizes={"ill": 9, "well": 9}, reference_class="well")
EFFECTS = pd.DataFrame(
    {"name": ["Dorea", "Blautia"], "higher_in": ["ill", "well"], "effect": [1.234, -0.5]}
).assign(q_value=0.01)
VERDICT = "It predicts group {}better than chance: AUROC 1.23 ({} to 1.23), where chance is 0.5."


def effects(values=EFFECTS["effect"], groups=EFFECTS["higher_in"], **options):
    plot = plots.ranked_points(EFFECTS["name"], values, "effect", groups=groups, **options)
    return [Figure(name="effects", title="Effects", data=EFFECTS, plot=plot)]


SOUND = Finding(
    answer="Two stand out: Dorea is higher in ill; Blautia in well.",
    record=RECORD,
    stats=[Stat("Largest effect", "1.23", "q = 0.01")],
    lead=effects(),
)
SUBJECTS = Decision("subjects", "Subjects", "6 subjects", "They look alike.")
OPPOSITE = Table(name="other", title="Other", data=EFFECTS.assign(higher_in="ill"))
BY_CLASS = pd.DataFrame({"recall": [0.9, 0.8]}, pd.Index(["ill", "well"], name="class"))
# By check, changes to a sound finding that it must notice, on a second page of the study.
FAULTS = {
    page_checks.headline_numbers_are_in_a_table: [
        {"stats": [Stat("Largest effect", "1.24")]},
        {"answer": "It explains 12% of the variation."},
    ],
    page_checks.drawn_points_are_in_the_figures_table: [{"lead": effects([1.234, -0.6])}],
    page_checks.a_taxon_has_one_direction: [
        {"answer": "Two stand out: Dorea and Blautia are higher in ill."},
        {"lead": effects(groups=["ill", "ill"], legend="higher in")},
        {"answer": "", "lead": [OPPOSITE]},
    ],
    page_checks.a_verdict_agrees_with_its_interval: [
        {"answer": VERDICT.format("", "0.50")},
        {"answer": VERDICT.format("no ", "0.51")},
    ],
    page_checks.the_methods_say_what_was_done: [
        {"methods": "Samples were thinned."},
        {"methods": "Subjects were the independent units."},
        {"methods": "The analysis allowed for age."},
    ],
    page_checks.a_guess_has_one_reading: [
        {"record": RECORD.noting(decisions=[SUBJECTS, replace(SUBJECTS, reading="9 subjects")])}
    ],
    page_checks.a_column_is_in_percent_in_every_table_or_in_none: [
        {"lead": [OPPOSITE, replace(OPPOSITE, formats={"effect": "{:.0%}".format})]}
    ],
    page_checks.a_class_has_one_colour: [
        {"record": replace(RECORD, reference_class="ill")},
        {"lead": effects(colors={"ill": plots.BLUE})},
    ],
    page_checks.the_classes_have_one_order: [
        {"lead": [Table(name="rows", title="Rows", data=BY_CLASS)]},
        {"lead": [Table(name="columns", title="Columns", data=BY_CLASS.T.add_prefix("mean in "))]},
        {"lead": [replace(OPPOSITE, title=f"Points towards {name}") for name in ("ill", "well")]},
        {"lead": [Facts({"Median reads": "900 for ill, 1400 for well"})]},
    ],
    page_checks.no_two_exhibits_have_one_title: [
        {"details": [Section("More", [replace(OPPOSITE, title="Effects")])]}
    ],
}


@pytest.mark.parametrize("check", FAULTS)
def test_each_check_notices_its_faults(check):
    first = Page("first", (SOUND,), "nonlinear")
    assert faults_of([first, first], [check]) == []
    for change in FAULTS[check]:
        second = Page("second", (replace(SOUND, **change),), "nonlinear")
        assert faults_of([first, second], [check]), change


def test_a_taxonomy_that_does_not_reach_the_page_is_noticed():
    assert faults_of([Page("first", (SOUND,), "nonlinear")]) == []
    assert len(faults_of([Page("first", (SOUND,), "nonlinear", lacks_lineages=True)])) == 1


def test_a_contrast_is_not_taken_for_the_highest_class():
    """Dorea is above the reference in ill, and higher still in worse."""
    record = replace(RECORD, class_sizes={"ill": 9, "well": 9, "worse": 9})

    def page(name, **columns):
        data = pd.DataFrame({"name": ["Dorea"], "q_value": 0.01, **columns})
        table = Table(name="taxa", title="Taxa", data=data, headers={"higher_in": "higher in"})
        return Page(name, (Finding(answer="", record=record, lead=[table]),), "nonlinear")

    highest, check = page("first", higher_in="worse"), [page_checks.a_taxon_has_one_direction]
    for side, is_sound in (("worse", True), ("well", False)):
        of_the_pair = {"higher_in:worse": side, "p_value:worse": 0.01}
        second = page("second", higher_in="worse", contrast="ill", **of_the_pair)
        assert (faults_of([highest, second], check) == []) == is_sound
    assert faults_of([highest, page("second", higher_in="ill", contrast="ill")], check)
    assert faults_of([highest], [page_checks.the_highest_of_three_classes_is_called_so])


def test_two_plugins_name_the_same_highest_of_four_classes(shared):
    """The two palms are nearly tied, and one of them is the reference."""
    study = {
        "table": shared.table_artifact("moving-pictures"),
        "metadata": shared.column("moving-pictures", "body-site"),
        "independent_samples": True,
        "permutations": 99,
    }
    effects = ACTIONS["nonlinear.associate"](**study).effects.view(pd.DataFrame)
    ranked = ACTIONS["rulemine.kruskal_wallis"](**study)[0].view(pd.DataFrame)
    clear = effects[effects["q_value"] <= 0.05]
    is_another = (clear["higher_in"] != clear["contrast"]) & (clear["higher_in"] != "right palm")
    assert is_another.sum() > 5
    assert clear["higher_in"].to_dict() == ranked["higher_in"][clear.index].to_dict()
