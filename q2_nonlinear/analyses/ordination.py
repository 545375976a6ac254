"""One ordination of a study or of a matrix of distances. No label has a say in it."""

from typing import TYPE_CHECKING

import numpy as np
import skbio
from skbio import OrdinationResults

from q2_nonlinear.algorithms.settings import METHODS, Setting
from q2_patterns.linalg.ordination import to_ordination, with_new_samples
from q2_patterns.linalg.spectra import Axes
from q2_patterns.runtime.messages import counted, naming_samples, some_of
from q2_patterns.study import Study
from q2_patterns.study.new_samples import normalized_like

if TYPE_CHECKING:
    from q2_nonlinear.algorithms.distances import Distances


def ordinate_study(
    study: Study,
    setting: Setting,
    dimensions: int,
    new: Study | None = None,
    random_state: int = 0,
    n_jobs: int = 1,
) -> OrdinationResults:
    """The study's samples, and then any `new` ones on the same axes."""
    from q2_nonlinear.algorithms.ordinations import ordinations
    from q2_nonlinear.algorithms.placement import place

    assert setting.normalization is not None
    if setting.method != "mce":
        _check_baseline(setting, study.sample_ids.size)
    if new is not None:
        _require_placing(setting)
        new_values = normalized_like(study, new, setting.normalization)
    values = study.normalized(setting.normalization)
    with naming_samples(study.sample_ids):
        (axes,) = ordinations(
            values, [setting], dimensions, random_state=random_state, n_jobs=n_jobs
        )
    ordination = as_ordination(setting.name, study.sample_ids, axes)
    if new is None:
        return ordination
    with naming_samples(np.r_[study.sample_ids, new.sample_ids]):
        placed = place(values, new_values, setting, axes, n_jobs)
    return with_new_samples(ordination, new.sample_ids, placed)


def ordinate_distances(
    matrix: skbio.DistanceMatrix, setting: Setting, dimensions: int, n_jobs: int = 1
) -> OrdinationResults:
    from q2_nonlinear.algorithms.ordinations import ordinations

    sample_ids = np.array(sorted(matrix.ids), dtype=object)
    (axes,) = ordinations(open_distances(matrix, sample_ids), [setting], dimensions, n_jobs=n_jobs)
    return as_ordination(setting.name, sample_ids, axes)


def along_the_tree(
    matrix: skbio.DistanceMatrix, transform: str, n_jobs: int = 1
) -> skbio.DistanceMatrix:
    """Each distance replaced by the length of its path in the spanning tree."""
    from q2_nonlinear.algorithms.curvilinear import curvilinear_distances
    from q2_nonlinear.algorithms.tree import spanning_tree

    sample_ids = np.array(sorted(matrix.ids), dtype=object)
    tree = spanning_tree(open_distances(matrix, sample_ids), n_jobs)
    return skbio.DistanceMatrix(curvilinear_distances(tree.transformed(transform)), sample_ids)


def open_distances(matrix: skbio.DistanceMatrix, sample_ids: np.ndarray) -> "Distances":
    """The checked distances between some of a matrix's samples."""
    from q2_nonlinear.algorithms.distances import GivenDistances

    if len(sample_ids) < 2:
        raise ValueError("The distance matrix has fewer than two samples.")
    bad = np.flatnonzero(~((matrix.data.min(axis=1) >= 0) & (matrix.data.max(axis=1) < np.inf)))
    if bad.size:
        raise ValueError(
            "The distance matrix has negative, infinite or missing distances for "
            f"{counted(bad.size, 'sample')}. Remove them with `qiime diversity "
            f"filter-distance-matrix`: {some_of(matrix.ids[row] for row in bad)}."
        )
    return GivenDistances(matrix.data, np.array([matrix.index(name) for name in sample_ids]))


def as_ordination(name: str, sample_ids: np.ndarray, axes: Axes) -> OrdinationResults:
    if not axes.eigenvalues.any():
        raise ValueError(
            f"No two samples differ in {name}, so there is nothing to map. Give samples that "
            "differ, or choose another normalisation or metric."
        )
    return to_ordination(name, sample_ids, axes.coordinates, axes.eigenvalues, axes.proportions)


def _check_baseline(setting: Setting, n_samples: int) -> None:
    if setting.method == "pca" and setting.metric != "euclidean":
        raise ValueError(f"PCA is Euclidean. For {setting.metric!r}, set `method` to 'pcoa'.")
    if setting.method != "pca" and not setting.centered:
        raise ValueError("Only PCA can be left uncentred. Set `method` to 'pca', or `centered` on.")
    parameter = {"isomap": "neighbors", "tsne": "perplexity"}.get(setting.method)
    if parameter and getattr(setting, parameter) >= n_samples:
        raise ValueError(
            f"`{parameter}` is {getattr(setting, parameter):g}, and must be below the number of "
            f"samples, {n_samples:,}. Lower it."
        )


def _require_placing(setting: Setting) -> None:
    if setting.method not in ("mce", "pca", "pcoa"):
        raise ValueError(
            f"{METHODS[setting.method]} cannot place the samples of `new_table`. Set `method` to "
            "'pca' or 'pcoa', or join the tables with `qiime feature-table merge`."
        )
