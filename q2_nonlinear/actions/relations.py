"""`relate-tables`: microbes against metabolites, diet or any second table."""

import biom
import pandas as pd
from q2_types.feature_data import FeatureData
from qiime2 import Metadata, MetadataColumn
from qiime2.plugin import Bool, List, Str, Visualization
from qiime2.plugin import Metadata as MetadataFile

from q2_nonlinear.analyses.other_table import with_other_table
from q2_nonlinear.analyses.related_pairs import MOST_KEPT, RelatedPairs
from q2_nonlinear.analyses.relations import Predictability, RelationTests, relate
from q2_nonlinear.analyses.variables import with_variables
from q2_nonlinear.artifacts.metabolite_files import MicrobeMetaboliteInteractions
from q2_nonlinear.artifacts.relations import (
    TablePredictability,
    TableRelationPairs,
    TableRelationTests,
)
from q2_nonlinear.examples import relations as examples
from q2_nonlinear.reports import relations as report
from q2_patterns.plugin.parameters import SHARED, Argument, Column, Table, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Question, require_same_study


def relate_tables(  # type: ignore[no-untyped-def]
    ctx,
    table,
    other_table=None,
    taxonomy=None,
    interactions=None,
    variables=None,
    variable_columns=None,
    subjects=None,
    time=None,
    confounders=None,
    confounder_columns=None,
    normalization="relative",
    table_kind="auto",
    other_table_kind="auto",
    depth="match",
    read_depths=None,
    independent_samples=False,
    ignore_time=False,
    missing_samples="error",
    random_state=0,
    n_jobs=1,
):
    tests, pairs, predictability = ctx.get_action("nonlinear", "_find_relations")(
        table=table,
        other_table=other_table,
        taxonomy=None if interactions is None else taxonomy,
        interactions=interactions,
        variables=variables,
        variable_columns=variable_columns,
        subjects=subjects,
        time=time,
        confounders=confounders,
        confounder_columns=confounder_columns,
        normalization=normalization,
        table_kind=table_kind,
        other_table_kind=other_table_kind,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        ignore_time=ignore_time,
        missing_samples=missing_samples,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    (page,) = ctx.get_action("nonlinear", "_plot_relations")(
        tests=tests, pairs=pairs, predictability=predictability, taxonomy=taxonomy
    )
    return tests, pairs, predictability, page


@single_blas_thread
def _find_relations(
    table: biom.Table,
    other_table: biom.Table = None,
    taxonomy: pd.Series = None,
    interactions: pd.DataFrame = None,
    variables: Metadata = None,
    variable_columns: list = None,
    subjects: MetadataColumn = None,
    time: MetadataColumn = None,
    confounders: Metadata = None,
    confounder_columns: list = None,
    normalization: str = "relative",
    table_kind: str = "auto",
    other_table_kind: str = "auto",
    depth: str = "match",
    read_depths: MetadataColumn = None,
    independent_samples: bool = False,
    ignore_time: bool = False,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
) -> (RelationTests, RelatedPairs, Predictability):  # type: ignore[syntax]
    if (other_table is None) == (variables is None):
        raise ValueError("Give either `other_table` or `variables`, to relate the table to.")
    if variable_columns and variables is None:
        raise ValueError("`variable_columns` names columns of `variables`: give that too.")
    question = Question(
        subjects=subjects,
        time=time,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        missing_samples=missing_samples,
    )
    if variables is None:
        given = with_other_table(
            table, table_kind, normalization, question, other_table, other_table_kind
        )
    else:
        given = with_variables(
            table, table_kind, normalization, question, variables, variable_columns
        )
    return relate(given, interactions, taxonomy, ignore_time, random_state, n_jobs)


def _plot_relations(
    output_dir: str,
    tests: RelationTests,
    pairs: RelatedPairs,
    predictability: Predictability,
    taxonomy: pd.Series = None,
) -> None:
    require_same_study(tests=tests.record, pairs=pairs.record, predictability=predictability.record)
    findings = report.findings(tests, pairs, predictability, taxonomy)
    title = "How two tables go together"
    write_report(output_dir, title, *findings, plugin="nonlinear", taxonomy=taxonomy)


ARGUMENTS = {
    "table": Argument(Table, f"The community, usually microbes. {SHARED['table'].help}"),
    "other_table": Argument(
        Table,
        "Metabolites, nutrients, fungi or any other features of the same samples: counts, "
        "intensities or logarithms. Samples that only one table holds are left out and listed. A "
        "zero is taken as measured, so if some assays were not run, give `variables` instead.",
    ),
    "variables": Argument(
        MetadataFile,
        "Instead of `other_table`: a metadata file with a column for each metabolite, nutrient or "
        "other variable, of numbers or groups. Each is tested wherever it is not blank.",
    ),
    "variable_columns": Argument(
        List[Str],
        "The columns of `variables` to test; by default, all that have no other role.",
    ),
    "interactions": Argument(
        MicrobeMetaboliteInteractions,
        "What organisms consume and produce, such as NJC19, to mark the pairs that are known. Taxa "
        "are matched by genus, and compounds by name.",
    ),
    "time": Argument(
        Column,
        "The column of sampling times, if subjects were followed: numbers, dates, or visits such "
        "as 'week 2'. Without it, two things that both change with age pass for a link.",
    ),
    "ignore_time": Argument(
        Bool,
        "Set it if a subject's samples are of one time, as with cages, families, body sites or "
        "replicates. Otherwise links among repeated samples are only reported with `time`.",
    ),
    "confounders": Argument(
        SHARED["confounders"].type,
        "What to allow for: categories or numbers. Name the disease group here too, or else any "
        "microbe and any metabolite that both differ in it will seem to be linked.",
    ),
    "normalization": Argument(
        one_of(["relative", "none"]),
        "How the table is taken before it is ranked. 'relative' is for counts, proportions and "
        "intensities, and 'none' for values that are already transformed.",
    ),
    "other_table_kind": Argument(
        SHARED["table_kind"].type,
        "As `table_kind`, for `other_table`. 'counts' and 'profile' divide each sample by its "
        "total, and 'absolute' and 'log2' do not. 'auto' divides counts and profiles, and ranks "
        "intensities and concentrations as they are.",
    ),
    "depth": Argument(
        SHARED["depth"].type,
        "'match' thins a table of counts to one read depth if its deeper samples detect more "
        "features, since two tables can share their depth; 'keep' uses every read.",
    ),
}
OUTPUTS = {
    "tests": Argument(
        TableRelationTests, "Whether the tables go together, the overall test first."
    ),
    "pairs": Argument(
        TableRelationPairs,
        f"The pairs of features that correlate, at most {MOST_KEPT:,}, with their q-values alone "
        "and beyond the community. They also view as a graph.",
    ),
    "predictability": Argument(
        FeatureData[TablePredictability],
        "How well the table predicts each other feature in held-out subjects. It also serves as "
        "feature metadata.",
    ),
}
CITATIONS = ["kang2010", "benjamini1995"]


def register(registry: Registry) -> None:
    registry.pipeline(
        relate_tables,
        name="Relate microbes to metabolites, diet or any second table (multi-omics)",
        description=(
            "One report says whether two tables go together, as a Mantel test or Procrustes "
            "analysis would, which metabolites the microbes predict, and which pairs of a microbe "
            "and a metabolite correlate. It allows for subjects, time, confounders and read depth."
        ),
        arguments=ARGUMENTS,
        outputs=OUTPUTS | {"visualization": Argument(Visualization, "The report.")},
        citations=CITATIONS,
        examples=[examples.microbes_and_metabolites, examples.microbes_and_metadata_columns],
    )
    registry.method(
        _find_relations,
        name="Test how two tables go together",
        description="`relate-tables` runs this for its tests, pairs and predictions.",
        arguments=ARGUMENTS,
        outputs=OUTPUTS,
        citations=CITATIONS,
        examples=[examples.find_the_relations],
    )
    registry.visualizer(
        _plot_relations,
        name="Show how two tables go together",
        description="`relate-tables` runs this for its report.",
        arguments=OUTPUTS,
        citations=CITATIONS,
        examples=[examples.show_the_relations],
    )
