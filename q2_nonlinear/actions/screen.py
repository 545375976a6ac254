"""`screen-metadata`: from a table and its whole metadata file to the command to run next."""

from dataclasses import replace

import biom
import qiime2
from qiime2.plugin import Bool, Metadata, Str, Visualization

from q2_nonlinear.analyses.screen import ColumnScreen
from q2_nonlinear.artifacts.screen import MetadataColumnScreen
from q2_nonlinear.examples import screen as examples
from q2_nonlinear.reports import screen as report
from q2_patterns.data.kinds import fitting_normalization
from q2_patterns.plugin.parameters import SHARED, Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.shared_work import shared_work
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset


def screen_metadata(  # type: ignore[no-untyped-def]
    ctx,
    table,
    metadata,
    subjects=None,
    outcome=None,
    table_kind="auto",
    depth="match",
    independent_samples=False,
):
    (columns,) = ctx.get_action("nonlinear", "_screen_columns")(
        table=table,
        metadata=metadata,
        subjects=subjects,
        outcome=outcome,
        table_kind=table_kind,
        depth=depth,
        independent_samples=independent_samples,
    )
    (page,) = ctx.get_action("nonlinear", "_plot_screen")(columns=columns)
    return columns, page


@single_blas_thread
def _screen_columns(
    table: biom.Table,
    metadata: qiime2.Metadata,
    subjects: qiime2.MetadataColumn = None,
    outcome: str = None,
    table_kind: str = "auto",
    depth: str = "match",
    independent_samples: bool = False,
) -> ColumnScreen:
    from q2_nonlinear.actions.screen_advice import next_step
    from q2_nonlinear.analyses import screening

    dataset = Dataset.of(table, table_kind)
    given = screening.WholeFile(
        dataset=dataset,
        normalization=fitting_normalization("relative", dataset.counts, table.type, table_kind),
        depth=depth,
        metadata=metadata.to_dataframe(),
        subjects=None if subjects is None else subjects.to_series(),
        outcome=outcome,
        independent_samples=independent_samples,
    )
    screen, groups = screening.screen_columns(given)
    with shared_work():
        return replace(screen, next_step=next_step(screen, given, groups, table_kind))


def _plot_screen(output_dir: str, columns: ColumnScreen) -> None:
    title = "Which metadata columns matter"
    write_report(output_dir, title, report.finding(columns), plugin="nonlinear")


ARGUMENTS = {
    "metadata": Argument(
        Metadata,
        "The whole metadata file, as it is. Columns that cannot be tested are set aside, and "
        "samples that it lacks are left out; the report names both.",
    ),
    "subjects": Argument(
        SHARED["subjects"].type,
        "The column that names each sample's person, animal or plot. By default it is looked for. "
        "A level above it, such as the family or cage, is looked for either way.",
    ),
    "outcome": Argument(
        Str,
        "The name of the column that your study is about. The report then says which others are "
        "entangled with it, and gives a file of confounders.",
    ),
    "depth": Argument(
        SHARED["depth"].type,
        "'match' thins the samples to one depth for the tests, if deeper ones detect more "
        "features; 'keep' uses every read.",
    ),
    "independent_samples": Argument(
        Bool, "Say that nothing joins the samples beyond `subjects`, so that nothing is looked for."
    ),
}
COLUMNS = Argument(MetadataColumnScreen, "Each column's role, its p-value and q-value, and its R².")
CITATIONS = ["anderson2001"]


def register(registry: Registry) -> None:
    registry.pipeline(
        screen_metadata,
        name="First step: which metadata columns matter, and which are confounders",
        description=(
            "Tests every column of a metadata file against the whole community, as PERMANOVA or "
            "envfit would one by one, while allowing for repeated subjects and read depth. One "
            "report names the subjects and any cages or families, ranks the columns, lists failed "
            "libraries, blanks and duplicates, and gives the `explore` command for your study."
        ),
        arguments=ARGUMENTS,
        outputs={"columns": COLUMNS, "visualization": Argument(Visualization, "The report.")},
        citations=CITATIONS,
        examples=[examples.screen_a_metadata_file],
    )
    registry.method(
        _screen_columns,
        name="Test every metadata column",
        description="The analysis of `screen-metadata`, without its report.",
        arguments=ARGUMENTS,
        outputs={"columns": COLUMNS},
        citations=CITATIONS,
        examples=[examples.screen_without_a_report],
    )
    registry.visualizer(
        _plot_screen,
        name="Show a screen of metadata columns",
        description="The report of `screen-metadata`.",
        arguments={"columns": COLUMNS},
        citations=CITATIONS,
        examples=[examples.show_the_screen],
    )
