"""How much each representation's score depends on the forest's settings and on its size."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import biom
import numpy as np
import pandas as pd
from q2_types.feature_data import FeatureData
from qiime2 import MetadataColumn
from qiime2.plugin import Int, List, Range

from q2_patterns.plugin.parameters import Argument, Count, Positive
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.work import single_blas_thread
from q2_propembed.actions.arguments import MODEL_ARGUMENTS
from q2_propembed.actions.training import Training, open_training
from q2_propembed.algorithms.experiments import grid_aurocs
from q2_propembed.algorithms.representations import ColumnGroup
from q2_propembed.algorithms.tuning import ROBUSTNESS_GRID, Grid
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.experiments import GRID_COLUMNS, Robustness
from q2_propembed.artifacts.embedding import PropertyEmbedding
from q2_propembed.artifacts.experiments import PropertyRobustness
from q2_propembed.examples import classification as examples
from q2_propembed.reports.experiments import robustness_sections

DEFAULT_DIMENSIONS = (50, 100)


@dataclass(frozen=True)
class _Scanned:
    representation: str
    dimensions: int  # 0 for counts.
    aurocs: np.ndarray

    @property
    def name(self) -> str:
        return f"{self.representation} {self.dimensions}" if self.dimensions else "counts"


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
    folds: int = 5,
    normalization: str = "asinh-relative",
    identity: float = 0.99,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
) -> Robustness:
    opened = functools.partial(
        open_training,
        table,
        metadata,
        sequences=sequences,
        subjects=subjects,
        positive_class=positive_class,
        normalization=normalization,
        identity=identity,
        missing_samples=missing_samples,
        n_jobs=n_jobs,
    )
    sources = _sources(opened, embeddings, dimensions)
    grid = Grid(
        _distinct(max_depths or ROBUSTNESS_GRID.depths),
        _distinct(tree_counts or ROBUSTNESS_GRID.tree_counts),
        _distinct(case_weights or ROBUSTNESS_GRID.case_weights),
    )
    first = next(iter(sources.values()))[0]
    splits, scheme = first.splits(folds, random_state)
    scanned = [
        _Scanned(
            name, size, grid_aurocs(part.data, splits, name, source, grid, random_state, n_jobs)
        )
        for name, sized in (("embedding", sources), ("PCA", sources), ("counts", {0: (first, 0)}))
        for size, (part, source) in sized.items()
    ]
    settings = {"positive class": first.positive_class, "seed": random_state}
    if embeddings:
        settings["embedding"] = " | ".join(
            t.record.settings["embedding"] for t, _ in sources.values()
        )
    cautions = [c for part, _ in list(sources.values())[1:] for c in part.record.cautions]
    record = first.record.noting(settings, validation=scheme, cautions=cautions)
    return Robustness(_grid_table(scanned, grid), _means(scanned), _differences(scanned), record)


def _distinct(values: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(sorted(set(values)))


def _sources(
    opened: Any, embeddings: Any, dimensions: list[int] | None
) -> dict[int, tuple[Training, ColumnGroup | int]]:
    """By number of dimensions: the matched samples, and their embedding or the size to learn."""
    if not embeddings:
        training = opened(None)
        return {size: (training, size) for size in _distinct(dimensions or DEFAULT_DIMENSIONS)}
    if dimensions:
        raise ValueError("Give either `embeddings`, or the `dimensions` to learn, and not both.")
    by_size = {len(embedding.properties): embedding for embedding in embeddings}
    if len(by_size) < len(embeddings):
        raise ValueError("Two of the `embeddings` have the same number of properties. Give one.")
    parts = {size: opened(by_size[size]) for size in sorted(by_size)}
    if len({tuple(part.study.sample_ids) for part in parts.values()}) > 1:
        raise ValueError(
            "Some samples match one of the `embeddings` and not another, so their scores cannot "
            "be paired. Give embeddings with the same features."
        )
    return {size: (part, part.embedding) for size, part in parts.items()}


def _grid_table(scanned: list[_Scanned], grid: Grid) -> pd.DataFrame:
    rows = [
        (one.representation, one.dimensions or np.nan, *point, auroc)
        for one in scanned
        for point, auroc in zip(grid.points, one.aurocs[:, 0], strict=True)
    ]
    return pd.DataFrame(rows, columns=list(GRID_COLUMNS))


def _interval(aurocs: np.ndarray) -> tuple[float, ...]:
    means = aurocs.mean(axis=0)
    return means[0], *np.nanpercentile(means[1:], [2.5, 97.5])


def _means(scanned: list[_Scanned]) -> pd.DataFrame:
    rows = [(one.name, *_interval(one.aurocs)) for one in scanned]
    return pd.DataFrame(rows, columns=["model", "value", "lower", "upper"])


def _differences(scanned: list[_Scanned]) -> pd.DataFrame:
    rows = [
        (one.name, other.name, *_interval(one.aurocs - other.aurocs))
        for one in scanned
        for other in scanned
        if one.representation == "embedding" != other.representation
        and other.dimensions in (0, one.dimensions)
    ]
    return pd.DataFrame(rows, columns=["model", "baseline", "value", "lower", "upper"])


def plot_robustness(output_dir: str, scan: Robustness) -> None:
    write_page(output_dir, "Robustness to settings", robustness_sections(scan))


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
        "folds": Argument(Int % Range(2, None), "The number of folds."),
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
