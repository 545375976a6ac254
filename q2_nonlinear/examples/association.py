"""The usage examples of `associate`."""

from typing import Any

from q2_patterns.plugin.examples import (
    earlier,
    example_study,
    example_taxonomy,
    run_example,
    show_example,
)


def _associated(use: Any) -> Any:
    return run_example(use, "nonlinear", "associate", "tests effects", **example_study(use))


def cases_against_controls(use: Any) -> None:
    tests, effects = _associated(use)
    tests.assert_output_type("CommunityAssociationTests")
    tests.assert_has_line_matching("rows.tsv", r"overall\t0\.001\t.*\tdiffers\t*")
    effects.assert_has_line_matching("features.tsv", r"F05\t-.*\tcontrol\t.*")


def show_the_differences(use: Any) -> None:
    tests = earlier(use, "tests", lambda use: _associated(use).tests)
    effects = earlier(use, "effects", lambda use: _associated(use).effects)
    inputs = {"tests": tests, "effects": effects, "taxonomy": example_taxonomy(use)}
    show_example(use, "nonlinear", "plot_association", **inputs)
