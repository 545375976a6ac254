"""Scores how well one ordination separates classes, and shows any such scores."""

from dataclasses import replace

import biom
import pandas as pd
from q2_types.ordination import PCoAResults
from qiime2 import Metadata, MetadataColumn
from qiime2.plugin import List, Str
from skbio import OrdinationResults

from q2_nonlinear.analyses.scorer import ScoreSettings
from q2_nonlinear.analyses.separability import Separability, score_ordination
from q2_nonlinear.artifacts.separability import SeparabilityScores
from q2_nonlinear.examples import ordination as examples
from q2_nonlinear.reports import separability as report
from q2_patterns.linalg.ordination import axis_shares, coordinates_of
from q2_patterns.plugin.parameters import Argument, Column, Count, Table
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question, Samples, open_samples, open_study


@single_blas_thread
def separability(
    pcoa: OrdinationResults,
    metadata: MetadataColumn,
    table: biom.Table = None,
    subjects: MetadataColumn = None,
    positive_classes: list = None,
    number_of_dimensions: int = 2,
    normalization: str = "log-relative",
    permutations: int = 1000,
    random_state: int = 0,
    missing_samples: str = "error",
    n_jobs: int = 1,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    outcome_type: str = "auto",
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
) -> Separability:
    question = Question(
        metadata=metadata,
        outcome_type=outcome_type,
        reference_class=reference_class,
        subjects=subjects,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        missing_samples=missing_samples,
    )
    coordinates = coordinates_of(pcoa)
    samples = _join(coordinates.index, table, table_kind, question, normalization)
    points = coordinates.loc[samples.index].to_numpy(dtype=float)
    scoring = ScoreSettings(
        positive_classes, "roc", number_of_dimensions, permutations, random_state
    )
    return score_ordination(samples, points, axis_shares(pcoa), normalization, scoring, n_jobs)


def plot_separability(output_dir: str, scores: Separability) -> None:
    title = f"Ordinations and {scores.record.column}"
    write_report(output_dir, title, report.finding(scores), plugin="nonlinear")


def _join(
    sample_ids: pd.Index,
    table: biom.Table | None,
    table_kind: str,
    question: Question,
    normalization: str,
) -> Samples:
    """The ordination's samples; the table, like the metadata, may hold others too."""
    if table is None:
        return open_samples(sample_ids, question)
    samples = open_samples(sample_ids, question, also_in={"the table": table.ids()})
    dataset = Dataset.of(table.filter(set(samples.sample_ids), inplace=False), table_kind)
    study = open_study(dataset, question, normalization)
    settings = {"normalisation of the whole table": normalization}
    return replace(study, record=study.record.noting(settings, left_out=samples.record.left_out))


ARGUMENTS = {
    "metadata": Argument(
        Column, "The column of classes, or of numbers such as pH. It may hold other samples too."
    ),
    "positive_classes": Argument(
        List[Str],
        "Of two classes, the one listed first is the positive one, which matters only for PSI-PR. "
        "Unlisted classes follow in alphabetical order, with the largest last.",
    ),
    "number_of_dimensions": Argument(Count, "How many of the first axes are scored."),
}


def register(registry: Registry) -> None:
    registry.method(
        separability,
        name="Score how well an ordination shows classes or a number",
        description=(
            "The projection separability index (PSI-ROC, PR, MCC and P), for each pair of classes "
            "and overall, or R² for a number, with its chance level and a permutation p-value. To "
            "choose among several ordinations use `compare-ordinations`, whose p-values allow for "
            "the choice."
        ),
        arguments=ARGUMENTS
        | {
            "pcoa": Argument(PCoAResults, "An ordination from this or any other plugin."),
            "table": Argument(
                Table,
                "The table behind the ordination. Give it so that read depth and repeated "
                "subjects are checked: if depth follows the outcome, it is taken as a confounder. "
                "It may hold other samples too.",
            ),
        },
        outputs={"scores": Argument(SeparabilityScores, "The scores; see `plot-separability`.")},
        citations=["duran2021"],
        examples=[examples.score_an_ordination],
    )
    registry.visualizer(
        plot_separability,
        name="Show separability scores",
        description="The best ordinations side by side, their ranking, and what chance reaches.",
        arguments={
            "scores": Argument(SeparabilityScores, "From `separability` or `compare-ordinations`.")
        },
        citations=["duran2021"],
        examples=[examples.show_scores],
    )
