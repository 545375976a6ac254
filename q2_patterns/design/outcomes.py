"""The kinds of outcome. Each says how it is split, shuffled and turned into columns."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.stats import rankdata

from q2_patterns.runtime.stored import stored


@stored
@dataclass(frozen=True)
class Classes:
    """Sample i is of the class `names[codes[i]]`."""

    names: tuple[str, ...]
    codes: np.ndarray
    # The codes as they count as positive, so with the reference last. Empty for classes that came
    # without names, such as an estimator's.
    order: tuple[int, ...] = ()

    @property
    def positive_order(self) -> tuple[int, ...]:
        """`order`, or else from the smallest class to the largest."""
        sizes = np.bincount(self.codes, minlength=len(self.names))
        return self.order or tuple(np.argsort(-sizes, kind="stable")[::-1].tolist())

    @property
    def positive(self) -> int:
        return self.positive_order[0]

    @property
    def reference(self) -> int:
        return self.positive_order[-1]

    @property
    def labels(self) -> np.ndarray:
        return self.codes

    @property
    def groups(self) -> np.ndarray:
        """The codes that folds and subsamples spread evenly, and whose depths are matched."""
        return self.codes

    @property
    def group_names(self) -> tuple[str, ...]:
        return self.names

    @property
    def targets(self) -> np.ndarray:
        """What a linear model is fitted to: samples x classes, of zeros and ones."""
        return np.eye(len(self.names))[self.codes]

    def with_positive(self, code: int) -> "Classes":
        """For classes that a stored model has already put in order.

        Parameters
        ----------
        code
            The class that counts as the cases.

        Returns
        -------
        Classes
        """
        others = (other for other in self.positive_order if other != code)
        return Classes(self.names, self.codes, (code, *others))

    def with_labels(self, labels: np.ndarray) -> "Classes":
        """The same classes, for other samples.

        Parameters
        ----------
        labels
            A code for each of the new samples.

        Returns
        -------
        Classes
        """
        return Classes(self.names, labels.astype(np.int64), self.order)

    @property
    def columns(self) -> np.ndarray:
        """Samples x columns to regress on: an indicator of each class but the first."""
        return (self.codes[:, None] == np.arange(1, len(self.names))).astype(np.float64)


@stored
@dataclass(frozen=True)
class Numbers:
    values: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        return self.values

    @property
    def groups(self) -> np.ndarray:
        return quartiles(self.values)

    @property
    def group_names(self) -> tuple[str, ...]:
        return quartile_names(self.values)

    @property
    def targets(self) -> np.ndarray:
        return self.values[:, None]

    def with_labels(self, labels: np.ndarray) -> "Numbers":
        """The outcome of other samples.

        Parameters
        ----------
        labels
            A number for each of the new samples.

        Returns
        -------
        Numbers
        """
        return Numbers(labels.astype(np.float64))

    @property
    def columns(self) -> np.ndarray:
        return places(self.values)[:, None]


Outcome: TypeAlias = Classes | Numbers


def places(values: np.ndarray) -> np.ndarray:
    """Mid-ranks on a scale from -1 to 1, along the first axis.

    Parameters
    ----------
    values
        A vector, or samples x columns.

    Returns
    -------
    np.ndarray
    """
    return 2 * rankdata(values, axis=0) / (len(values) + 1) - 1


def quartiles(values: np.ndarray) -> np.ndarray:
    """Codes from 0 without gaps. Equal values share a code, so there may be fewer than four.

    Parameters
    ----------
    values
        One for each sample.

    Returns
    -------
    np.ndarray
    """
    quarter = (4 * (rankdata(values) - 0.5) / values.size).astype(np.int64)
    return np.unique(quarter, return_inverse=True)[1]


def quartile_names(values: np.ndarray) -> tuple[str, ...]:
    """Names each of `quartiles` by its range, as in '20 to 35'.

    Parameters
    ----------
    values
        One for each sample.

    Returns
    -------
    tuple of str
    """
    codes = quartiles(values)
    ends = [(part.min(), part.max()) for c in np.unique(codes) for part in [values[codes == c]]]
    distinct = np.unique(ends)
    # Four digits, or as many as it takes to write the whole part and to tell the ends apart.
    for digits in range(np.clip(len(f"{np.abs(distinct).max():.0f}"), 4, 17), 18):
        written = {end: f"{end:.{digits}g}" for end in distinct}
        if len(set(written.values())) == distinct.size:
            break
    return tuple(written[low] + f" to {written[high]}" * bool(high > low) for low, high in ends)
