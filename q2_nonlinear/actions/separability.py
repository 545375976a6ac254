"""Scores how well one ordination separates classes, and shows any such scores."""

from dataclasses import replace
from typing import Any

import biom
import numpy as np
import pandas as pd
from q2_types.ordination import PCoAResults
from qiime2 import MetadataColumn
from qiime2.plugin import List, Str
from skbio import OrdinationResults

from q2_nonlinear.actions.ordination import example_ordination
from q2_nonlinear.actions.scoring import Scorer, pair_rows, summarize
from q2_nonlinear.artifacts.scan import Scored, Trial
from q2_nonlinear.artifacts.separability import Separability, SeparabilityScores
from q2_nonlinear.reports import separability as report
from q2_patterns.linalg.ordination import axis_shares, coordinates_of
from q2_patterns.linalg.spectra import Axes
from q2_patterns.plugin.examples import example_metadata, run_example, show_example
from q2_patterns.plugin.parameters import Argument, Count, Table
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.report.scatter import MAX_AXES
from q2_patterns.runtime.messages import some_of
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Samples, Study, open_samples, open_study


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
    dimensions = min(number_of_dimensions, points.shape[1])
    scorer = Scorer(samples, positive_classes, permutations, random_state, n_jobs)
    trial = scorer.trial(samples.record, "roc", dimensions)

    shown = points[:, :MAX_AXES]
    axes = Axes(shown, (shown**2).sum(axis=0), axis_shares(pcoa)[:MAX_AXES])
    scored = Scored("ordination", "given", scorer.score(points[:, :dimensions]), axes)
    _require_lines(scored, trial)
    references = scorer.references(samples, normalization) if isinstance(samples, Study) else []
    return summarize(trial, [scored, *references])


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


def _require_lines(scored: Scored, trial: Trial) -> None:
    flat = np.flatnonzero(scored.separation.same_medians)
    if flat.size:
        pair = pair_rows(scored, trial).loc[flat[0], ["positive", "negative"]]
        raise ValueError(
            f"The classes {some_of(pair)} have the same median on every scored axis, so there is "
            "no line to project them on. Raise `number_of_dimensions`, or use another ordination."
        )


def _example_scores(use: Any) -> Any:
    metadata = example_metadata(use)
    return run_example(
        use,
        "nonlinear",
        "separability",
        "scores",
        pcoa=example_ordination(use),
        metadata=use.get_metadata_column("group", "group", metadata),
        subjects=use.get_metadata_column("subject", "subject", metadata),
    )[0]


def score_an_ordination(use: Any) -> None:
    scores = _example_scores(use)
    scores.assert_output_type("SeparabilityScores")
    scores.assert_has_line_matching("scores.tsv", r"ordination\troc\t(0\.9|1\.0).*")


def show_scores(use: Any) -> None:
    show_example(use, "nonlinear", "plot_separability", scores=_example_scores(use))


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
        examples=[score_an_ordination],
    )
    registry.visualizer(
        plot_separability,
        name="Show separability scores",
        description="The best ordinations side by side, their ranking, and what chance reaches.",
        arguments={
            "scores": Argument(SeparabilityScores, "From `separability` or `compare-ordinations`.")
        },
        citations=["duran2021"],
        examples=[show_scores],
    )
