"""Examples of the screen of a metadata file."""

from typing import Any

from q2_patterns.plugin.examples import (
    earlier,
    example_metadata,
    example_table,
    run_example,
    show_example,
)


def _screened(use: Any, action: str = "_screen_columns", outputs: str = "columns") -> Any:
    arguments = {"table": example_table(use), "metadata": example_metadata(use), "outcome": "group"}
    return run_example(use, "nonlinear", action, outputs, **arguments)[0]


def screen_a_metadata_file(use: Any) -> None:
    columns = _screened(use, "screen_metadata", "columns visualization")
    columns.assert_has_line_matching("columns.tsv", r"subject\tsubject\t.*")
    columns.assert_has_line_matching("columns.tsv", r"group\toutcome\t.*")


def screen_without_a_report(use: Any) -> None:
    _screened(use).assert_output_type("MetadataColumnScreen")


def show_the_screen(use: Any) -> None:
    show_example(use, "nonlinear", "_plot_screen", columns=earlier(use, "columns", _screened))
