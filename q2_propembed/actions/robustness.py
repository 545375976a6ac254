"""How much each representation's score depends on the forest's settings and on its size."""

from collections.abc import Sequence
from typing import Any

import biom
import pandas as pd
from q2_types.feature_data import FeatureData
from qiime2 import Metadata, MetadataColumn
from qiime2.plugin import Int, List, Range

from q2_patterns.plugin.parameters import Argument, Count, Positive
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question
from q2_propembed.actions.arguments import MODEL_ARGUMENTS
from q2_propembed.algorithms.tuning import ROBUSTNESS_GRID, Grid
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.given import GivenStudy
from q2_propembed.analyses.robustness import Robustness, scan_grid
from q2_propembed.analyses.training import TrainingSet, prepare_training
from q2_propembed.artifacts.embedding import PropertyEmbedding
from q2_propembed.artifacts.experiments import PropertyRobustness
from q2_propembed.examples import classification as examples
from q2_propembed.reports.robustness import robustness_finding

DEFAULT_DIMENSIONS = (50, 100)


@single_blas_thread
def robustness(
    table: biom.Table,
    metadata: MetadataColumn,
    embeddings: Embedding = None,
    sequences: pd.Series = None,
    subjects: MetadataColumn = None,
    dimensions: list = None,
    max_depths: list = None,
    tree_counts: list = None,
    case_weights: list = None,
    positive_class: str = None,
    folds: int = None,
    normalization: str = "asinh-relative",
    identity: float = 0.99,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    same_feature_ids: bool = False,
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
) -> Robustness:
    question = Question(
        metadata=metadata,
        reference_class=reference_class,
        positive_class=positive_class,
        subjects=subjects,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        missing_samples=missing_samples,
    )
    given = GivenStudy(
        Dataset.of(table, table_kind),
        question,
        sequences=sequences,
        same_feature_ids=same_feature_ids,
        n_jobs=n_jobs,
    )
    trainings = _by_dimensions(given, embeddings, dimensions, normalization, identity)
    grid = Grid(
        _distinct(max_depths or ROBUSTNESS_GRID.depths),
        _distinct(tree_counts or ROBUSTNESS_GRID.tree_counts),
        _distinct(case_weights or ROBUSTNESS_GRID.case_weights),
    )
    return scan_grid(trainings, grid, folds, random_state, n_jobs)


def _distinct(values: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(sorted(set(values)))


def _by_dimensions(
    given: GivenStudy,
    embeddings: Any,
    dimensions: list[int] | None,
    normalization: str,
    identity: float,
) -> dict[int, TrainingSet]:
    if not embeddings:
        training = prepare_training(given, None, normalization, identity)
        return dict.fromkeys(_distinct(dimensions or DEFAULT_DIMENSIONS), training)
    if dimensions:
        raise ValueError("Give either `embeddings`, or the `dimensions` to learn, and not both.")
    by_size = {len(embedding.properties): embedding for embedding in embeddings}
    if len(by_size) < len(embeddings):
        raise ValueError("Two of the `embeddings` have the same number of properties. Give one.")
    trainings = {
        size: prepare_training(given, by_size[size], normalization, identity)
        for size in sorted(by_size)
    }
    if len({tuple(training.study.sample_ids) for training in trainings.values()}) > 1:
        raise ValueError(
            "Some samples match one of the `embeddings` and not another, so their scores cannot "
            "be paired. Give embeddings with the same features."
        )
    return trainings


def plot_robustness(output_dir: str, scan: Robustness) -> None:
    write_report(output_dir, "Robustness to settings", robustness_finding(scan), plugin="propembed")


def register(registry: Registry) -> None:
    scan = Argument(PropertyRobustness, "The held-out AUROC at each setting.")
    arguments = MODEL_ARGUMENTS | {
        "embeddings": Argument(
            List[FeatureData[PropertyEmbedding]],
            "Embeddings with different numbers of properties; PCA is tried at each number too. "
            "Without any, they are learned from the training samples of each fold.",
        ),
        "dimensions": Argument(
            List[Count],
            "The numbers of properties to learn, without `embeddings`. By default 50 and 100.",
        ),
        "max_depths": Argument(List[Count], "Depths of trees. By default the paper's, 2 to 15."),
        "tree_counts": Argument(
            List[Count], "Numbers of trees. By default the paper's, 50 to 200."
        ),
        "case_weights": Argument(
            List[Positive], "Weights of the positive class. By default the paper's, 1 to 30."
        ),
        "folds": Argument(
            Int % Range(2, None),
            "The number of folds. By default 5, or as many as the classes allow, and 3 from 500 "
            "subjects up.",
        ),
    }
    registry.method(
        robustness,
        name="Robustness to the forest's settings",
        description=(
            "Cross-validates a random forest at every point of a grid of settings, on counts and "
            "on embeddings and PCA of several sizes, and compares their means on the same folds."
        ),
        arguments=arguments,
        outputs={"scan": scan},
        citations=["tataru2020", "breiman2001"],
        examples=[examples.scan_eight_forests],
    )
    registry.visualizer(
        plot_robustness,
        name="Show robustness to settings",
        description="Shows each representation's spread over the grid, and paired differences.",
        arguments={"scan": scan},
        citations=["tataru2020"],
        examples=[examples.show_robustness],
    )
