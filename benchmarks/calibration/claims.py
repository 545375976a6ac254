"""What counts as a finding, for each action that tests, ranks or scores.

`ifs` and `ripper` claim nothing, and `explore` opens with the verdict of `associate`. Settings are
the defaults, but for counts of shuffles, trees and the like, which are cut to save time.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import biom
import qiime2

from benchmarks.calibration import further_questions
from benchmarks.calibration.generator.factors import Factors
from benchmarks.calibration.generator.studies import DrawnStudy, draw_study
from benchmarks.calibration.registered import call, stored_result

CLASSES, NUMBER = ("two-classes", "three-classes"), ("number",)
SHUFFLES = 199

Arguments = dict[str, Any]


@dataclass(frozen=True)
class Calibrated:
    # The plugin and the action, as on the command line.
    action: str
    # From the arguments of a study to whether each claim was made.
    finds: Callable[[Arguments], tuple[bool, ...]]
    claims: tuple[str, ...]
    outcomes: tuple[str, ...]
    # For a question that needs more than the generator gives: its study from a seed and `planted`,
    # the further columns of that study to pass as parameters, and the studies that it suits.
    study: Callable[[int, bool], DrawnStudy] = draw_study
    columns: tuple[str, ...] = ()
    suits: Callable[[Factors], bool] = lambda _: True


ACTIONS: dict[str, Calibrated] = {}


def calibrated(
    action: str,
    outcomes: tuple[str, ...] = CLASSES + NUMBER,
    also: tuple[str, ...] = (),
    question: str = "",
    **needs: Any,
) -> Callable:
    """Registers a function that gives a verdict, and one more for each claim in `also`."""

    def register(verdicts: Callable[[Arguments], Any]) -> Callable:
        def finds(study: Arguments) -> tuple[bool, ...]:
            return tuple(map(bool, verdicts(study) if also else [verdicts(study)]))

        name = "-".join(filter(None, [action.split()[1], question]))
        ACTIONS[name] = Calibrated(action, finds, (name, *also), outcomes, **needs)
        return verdicts

    return register


def _as_variable(study: Arguments) -> Arguments:
    """The outcome, for an action that has none."""
    others = {name: value for name, value in study.items() if name != "metadata"}
    return others | {"variables": qiime2.Metadata(study["metadata"].to_dataframe())}


@calibrated("nonlinear associate", also=("associate-effects",))
def the_community_or_any_feature_differs(study: Arguments) -> tuple[bool, bool]:
    tests, effects = call("nonlinear associate", **study, permutations=SHUFFLES)
    return tests.overall["verdict"] == "differs", not effects.discoveries.empty


@calibrated("nonlinear compare-ordinations")
def some_ordination_shows_the_outcome(study: Arguments) -> bool:
    return call("nonlinear compare-ordinations", **study, permutations=SHUFFLES)[1].beats_chance


@calibrated("nonlinear separability")
def a_pcoa_of_the_unthinned_table_shows_the_outcome(study: Arguments) -> bool:
    pcoa = call("nonlinear ordinate", table=study["table"], method="pcoa")
    return call("nonlinear separability", pcoa=pcoa, **study, permutations=SHUFFLES).beats_chance


@calibrated("nonlinear mc-mcl")
def clusters_go_with_the_outcome(study: Arguments) -> bool:
    return call("nonlinear mc-mcl", **study, permutations=SHUFFLES).test.beats_chance


@calibrated("nonlinear pc-corr")
def a_component_follows_the_outcome(study: Arguments) -> bool:
    return call("nonlinear pc-corr", **study, permutations=SHUFFLES).scan.verdict == "follows"


@calibrated("nonlinear relate-tables", also=("relate-tables-pairs", "relate-tables-predictions"))
def the_table_goes_with_the_outcome(study: Arguments) -> tuple[bool, bool, bool]:
    tests, pairs, predictability = call("nonlinear _find-relations", **_as_variable(study))
    return tests.are_related, pairs.n_found > 0, not predictability.predicted.empty


SMALL_MODELS = {"n_trees": 30, "dimensions": 10}


@calibrated("propembed classify-samples", CLASSES)
def classes_are_predicted(study: Arguments) -> bool:
    scores = call("propembed classify-samples", **study, **SMALL_MODELS).scores
    return stored_result(scores).validation.verdict.beats_chance


@calibrated("propembed regress-samples", NUMBER)
def a_number_is_predicted(study: Arguments) -> bool:
    scores = call("propembed regress-samples", **study, **SMALL_MODELS).scores
    return stored_result(scores).validation.verdict.beats_chance


@calibrated("propembed score-associations", CLASSES)
def some_property_differs(study: Arguments) -> bool:
    embedded = {"representation": "embedding-and-counts"}
    classifier = call("propembed fit-classifier", **study, **embedded, **SMALL_MODELS)
    scores = call("propembed score-associations", classifier=classifier, positive_class="case")
    return scores.properties["significant"].any()


@calibrated("rulemine kruskal-wallis", CLASSES)
def some_feature_differs(study: Arguments) -> bool:
    return not call("rulemine kruskal-wallis", **study, permutations=SHUFFLES).differing.empty


@calibrated("rulemine cforest")
def the_forest_beats_chance(study: Arguments) -> bool:
    return call("rulemine cforest", **study, n_trees=100)[1].validation.verdict.beats_chance


@calibrated("rulemine association-rules")
def some_rule_holds_with_the_outcome(study: Arguments) -> bool:
    # It draws no random numbers, and so takes no seed.
    study = {name: value for name, value in study.items() if name != "random_state"}
    found, _ = call("rulemine association-rules", **_as_variable(study), between_blocks=True)
    return not found.rules.table.empty


@calibrated("rulemine kpca-groups")
def the_outcome_goes_with_the_groups(study: Arguments) -> bool:
    """This is also the verdict of `kpca-cforest`. Stability and shuffles have no part in it."""
    _, groups = call("rulemine kpca-groups", **_as_variable(study), resamples=1, permutations=0)
    return groups.links is not None and not groups.links.found.empty


@calibrated("rulemine mcfs", CLASSES)
def a_feature_stands_out(study: Arguments) -> bool:
    return not call("rulemine mcfs", **study, draws=20)[1].standing_out.empty


SMALL_SEARCH = {"draws": 10, "folds": 3, "permutations": 1, "random_subsets": 1}


@calibrated("rulemine mine-rules", CLASSES)
def rules_or_a_card_are_recommended(study: Arguments) -> bool:
    scores = call("rulemine mine-rules", **study, **SMALL_SEARCH).scores
    return stored_result(scores).recommended is not None


@calibrated("rulemine scorecard", CLASSES)
def the_card_beats_chance(study: Arguments) -> bool:
    return call("rulemine scorecard", **study)[1].beats_chance


@calibrated(
    "nonlinear associate", question="ranks", also=("associate-shannon", "associate-richness")
)
def a_taxon_of_any_rank_or_diversity_differs(study: Arguments) -> tuple[bool, bool, bool]:
    taxonomy = further_questions.lineages_of(study["table"].view(biom.Table).ids("observation"))
    tests, effects = call("nonlinear associate", **study, taxonomy=taxonomy, permutations=SHUFFLES)
    found = tests.of_kind("diversity").query("verdict == 'differs'")["measure"]
    return (
        not effects.signals().empty,
        any(found.str.contains("Shannon")),
        any(found.str.contains("features")),
    )


@calibrated(
    "nonlinear associate",
    question="modifier",
    also=("associate-modifier-effects",),
    study=further_questions.with_a_modifier,
    columns=("modifier",),
)
def the_difference_hangs_on_the_modifier(study: Arguments) -> tuple[bool, bool]:
    tests, effects = call("nonlinear associate", **study, permutations=SHUFFLES)
    differs = tests.of_kind("interaction")["verdict"].item() == "differs"
    return differs, not effects.signals("modifier_").empty


@calibrated(
    "nonlinear associate",
    question="time",
    also=("associate-time-effects",),
    study=further_questions.over_time,
    columns=("time",),
    suits=further_questions.is_followed,
)
def the_groups_change_differently(study: Arguments) -> tuple[bool, bool]:
    tests, effects = call("nonlinear associate", **study, permutations=SHUFFLES)
    return tests.of_kind("time")["verdict"].item() == "differs", not effects.signals("time_").empty


@calibrated(
    "nonlinear associate",
    question="studies",
    study=further_questions.with_studies,
    columns=("studies",),
)
def a_taxon_replicates(study: Arguments) -> bool:
    _, effects = call("nonlinear associate", **study, permutations=SHUFFLES)
    return not effects.signals("replicates_").empty
