"""Makes tables dense only where there is room, and refuses at once a step that cannot fit."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import sparse

GB = 1e9
# Features in more than this share of the samples are quicker to multiply as a dense table.
DENSE_PREVALENCE = 0.1


def require_memory(needed: float, step: str, fix: str) -> None:
    """Stops at once if a step needs more memory than is left.

    Parameters
    ----------
    needed : float
        In bytes.
    step : str
        The subject of the error's first sentence.
    fix : str
        A sentence that says what shrinks it.
    """
    available = available_memory()
    if needed > available:
        raise MemoryError(
            f"{step} needs about {needed / GB:,.1f} GB of memory, and this machine or job has "
            f"{max(available, 0) / GB:,.1f} GB left. {fix}"
        )


def dense(matrix: np.ndarray | sparse.spmatrix, copies: float = 1) -> np.ndarray:
    """Makes a matrix dense, if there is room.

    Parameters
    ----------
    matrix : ndarray or sparse matrix
    copies : float
        How many arrays of that size the caller will hold at once.

    Returns
    -------
    ndarray
        `matrix` itself, if it is one already.
    """
    if not sparse.issparse(matrix):
        return np.asarray(matrix)
    require_dense(matrix.shape, copies * matrix.dtype.itemsize)
    return matrix.toarray()  # type: ignore[union-attr]


def common_and_rare(table: sparse.csr_matrix) -> tuple[np.ndarray, sparse.csr_matrix]:
    """Parts a table's features by the form in which they are quicker to multiply.

    Parameters
    ----------
    table : csr_matrix
        Samples x features.

    Returns
    -------
    common : ndarray
        A new array of the features in more than `DENSE_PREVALENCE` of the samples.
    rare : csr_matrix
        The others.
    """
    is_common = table.getnnz(axis=0) > DENSE_PREVALENCE * table.shape[0]
    return dense(table if is_common.all() else table[:, is_common]), table[:, ~is_common]


def require_dense(shape: tuple[int, ...], bytes_per_value: float) -> None:
    samples, features = shape
    require_memory(
        bytes_per_value * samples * features,
        f"A dense table of {samples:,} samples by {features:,} features",
        "Remove rare features with `qiime feature-table filter-features --p-min-samples`.",
    )


def available_memory() -> float:
    """Bytes left under the tightest of the machine's, the job's and the process's limits."""
    page = os.sysconf("SC_PAGE_SIZE")
    mapped = resident = 0
    with suppress(OSError):  # Only Linux has /proc.
        mapped, resident = (int(n) * page for n in Path("/proc/self/statm").read_text().split()[:2])
    left = [limit - resident for limit in (os.sysconf("SC_PHYS_PAGES") * page, *_job_limits())]
    for kind, used in ((resource.RLIMIT_AS, mapped), (resource.RLIMIT_DATA, resident)):
        limit = resource.getrlimit(kind)[0]
        if limit != resource.RLIM_INFINITY:
            left.append(limit - used)
    return min(left)


def _job_limits() -> Iterator[int]:
    megabytes = int(os.environ.get("SLURM_MEM_PER_NODE", 0)) or int(
        os.environ.get("SLURM_MEM_PER_CPU", 0)
    ) * int(os.environ.get("SLURM_CPUS_ON_NODE", 1))
    if megabytes:
        yield megabytes * 2**20
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if controllers in ("", "memory"):
                limit_file = "memory.limit_in_bytes" if controllers else "memory.max"
                group = Path(name.lstrip("/"))
                for folder in (group, *group.parents):
                    path = Path("/sys/fs/cgroup", controllers, folder, limit_file)
                    if path.exists() and (limit := path.read_text().strip()).isdigit():
                        yield int(limit)
