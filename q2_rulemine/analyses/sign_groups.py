"""Groups of samples from an ordination."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.design.codes import averaging
from q2_patterns.inference.modality import Modality
from q2_patterns.linalg.ordination import orient
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record
from q2_rulemine.algorithms import orthants
from q2_rulemine.algorithms.clusters import Cut
from q2_rulemine.analyses.group_links import GroupLinks
from q2_rulemine.analyses.kernel_pca import DIMENSIONS, Projection, Sweep

# The column's name also tells later steps that the classes were made from the data.
GROUP = "sign_group"
# Hennig's (2007) mean Jaccard index for a stable cluster.
STABLE = 0.75


@stored
@dataclass(frozen=True)
class GroupChecks:
    """What needs the table, and not only its ordination."""

    # A row per shuffled table, if any were made: pc1_share, significant_share, highest_statistic.
    null: pd.DataFrame | None
    # Of the first axis's share.
    p_value: float | None
    pca: Projection
    sweep: Sweep | None
    # Whether there are groups at all, and the same when the confounders are ignored.
    modality: Modality | None = None
    unadjusted: Modality | None = None

    def __post_init__(self) -> None:
        if self.null is not None:
            measures = "pc1_share", "significant_share", "highest_statistic"
            require_columns(self.null, "shuffles", *measures)


@stored
@dataclass(frozen=True)
class Grouping:
    samples: pd.DataFrame  # By id: sign_group.
    groups: pd.DataFrame  # By group, empty ones too: signs, samples, tiny and perhaps stability.
    n_axes: int
    evenness: float
    projection: Projection
    checks: GroupChecks | None
    record: Record
    # Whether the groups are clusters. Their `signs` are then those of their centres.
    clustered: bool = False
    links: GroupLinks | None = None
    colorings: pd.DataFrame | None = None  # By sample id.

    def __post_init__(self) -> None:
        require_columns(self.samples, "samples", GROUP)
        require_columns(self.groups, "groups", "signs", "samples", "tiny")
        if self.samples.index.has_duplicates or not self.labels.isin(self.groups.index).all():
            raise ValueError("Every sample must be in exactly one of the listed groups.")

    @property
    def labels(self) -> pd.Series:
        return self.samples[GROUP]

    @property
    def in_tiny_groups(self) -> pd.Index:
        return self.samples.index[self.labels.map(self.groups["tiny"])]

    @property
    def modality(self) -> Modality | None:
        return None if self.checks is None else self.checks.modality


@dataclass(frozen=True)
class GroupParameters:
    """Of a grouping that has `checks`."""

    kernel: str  # In words.
    autoscale: bool
    resamples: int


def group_by_signs(
    coordinates: pd.DataFrame, shares: np.ndarray, n_axes: int | str, min_size: int
) -> Grouping:
    points = orient(coordinates.to_numpy(dtype=float)[:, :DIMENSIONS])
    shown = Projection.of("The ordination", coordinates.index, points, shares[:DIMENSIONS])
    cut = Cut(orthants.automatic_axes(points) if n_axes == "auto" else int(n_axes))
    return group_samples(shown, cut, min_size, Record(len(points)))


def group_samples(shown: Projection, cut: Cut, min_size: int, record: Record) -> Grouping:
    coordinates = shown.coordinates.to_numpy()
    if cut.n_axes > coordinates.shape[1]:
        raise ValueError(
            f"The ordination has only {counted(coordinates.shape[1], 'axis', 'axes')}. Lower "
            "`number_of_dimensions`."
        )
    codes, signs = cut.codes(coordinates), orthants.orthant_signs(cut.n_axes)
    names = [orthants.orthant_name(sign) for sign in signs]
    if cut.n_clusters is not None:
        centers = averaging(codes) @ coordinates[:, : cut.n_axes]
        signs = [signs[code] for code in orthants.orthant_codes(centers)]
        names = [f"C{number}" for number in range(1, len(signs) + 1)]
    index, sizes = pd.Index(names, name="group"), np.bincount(codes, minlength=len(names))
    columns = {
        "signs": [f"({', '.join(sign)})" for sign in signs],
        "samples": sizes,
        "tiny": (sizes > 0) & (sizes < min_size),
    }
    groups = pd.DataFrame(columns, index).sort_index()
    return Grouping(
        samples=pd.DataFrame({GROUP: index[codes]}, shown.coordinates.index),
        groups=groups,
        n_axes=cut.n_axes,
        evenness=orthants.evenness(sizes),
        projection=shown,
        checks=None,
        record=record.noting(
            {"axes that make the groups": cut.n_axes}, cautions=_size_cautions(groups, min_size)
        ),
        clustered=cut.n_clusters is not None,
    )


def _size_cautions(groups: pd.DataFrame, min_size: int) -> list[str]:
    found = {
        "Empty groups": groups.index[groups["samples"] == 0],
        f"Tiny groups, with fewer than {min_size} samples": groups.index[groups["tiny"]],
    }
    return [
        f"{kind}: {some_of(names)}. Too many axes, or an axis that a few outlying samples make, "
        "can cause this."
        for kind, names in found.items()
        if len(names)
    ]
