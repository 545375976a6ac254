"""Scores how well one ordination separates classes, and shows any such scores."""

from dataclasses import replace

import biom
import pandas as pd
from q2_types.ordination import PCoAResults
from qiime2 import MetadataColumn
from qiime2.plugin import List, Str
from skbio import OrdinationResults

from q2_nonlinear.analyses.scoring import Scoring, score_ordination
from q2_nonlinear.analyses.separability import Separability
from q2_nonlinear.artifacts.separability import SeparabilityScores
from q2_nonlinear.examples import ordination as examples
from q2_nonlinear.reports import separability as report
from q2_patterns.linalg.ordination import axis_shares, coordinates_of
from q2_patterns.plugin.parameters import Argument, Count, Table
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Samples, open_samples, open_study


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
) -> Separability:
    coordinates = coordinates_of(pcoa)
    samples = _join(coordinates.index, table, metadata, subjects, normalization, missing_samples)
    points = coordinates.loc[samples.index].to_numpy(dtype=float)
    scoring = Scoring(positive_classes, "roc", number_of_dimensions, permutations, random_state)
    return score_ordination(samples, points, axis_shares(pcoa), normalization, scoring, n_jobs)


def plot_separability(output_dir: str, scores: Separability) -> None:
    write_page(output_dir, "Separability of the classes", report.page(scores))


def _join(
    sample_ids: pd.Index,
    table: biom.Table | None,
    metadata: MetadataColumn,
    subjects: MetadataColumn | None,
    normalization: str,
    missing_samples: str,
) -> Samples:
    """The ordination's samples; the table, like the metadata, may hold others too."""
    also_in = None if table is None else {"the table": table.ids()}
    samples = open_samples(
        sample_ids, metadata, subjects, missing_samples=missing_samples, also_in=also_in
    )
    if table is None:
        unchecked = "not checked, since no table was given"
        return replace(samples, record=samples.record.noting({"read depth alone": unchecked}))
    kept = table.filter(set(samples.sample_ids), inplace=False)
    study = open_study(
        kept, metadata, subjects, normalization=normalization, missing_samples=missing_samples
    )
    settings = {"normalisation of the whole table": normalization}
    return replace(study, record=study.record.noting(settings, left_out=samples.record.left_out))


ARGUMENTS = {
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
        name="Score how well an ordination separates classes",
        description=(
            "The projection separability index (PSI-ROC, PR, MCC and P), for each pair of classes "
            "and overall, with its chance level and a permutation p-value. To choose among "
            "several ordinations use `compare-ordinations`, whose p-values allow for the choice."
        ),
        arguments=ARGUMENTS
        | {
            "pcoa": Argument(PCoAResults, "An ordination from this or any other plugin."),
            "table": Argument(
                Table,
                "The table behind the ordination, to score all its features (HD) and read depth "
                "alone as references. It may hold other samples too.",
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
