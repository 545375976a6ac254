"""The base of our scikit-learn estimators, which hides how its releases differ."""

from collections.abc import Collection
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import validation

from q2_patterns.data.normalization import NORMALIZATIONS, Matrix, sample_totals
from q2_patterns.runtime.work import thread_count

Seed = int | np.random.RandomState | None

# It was a method before scikit-learn 1.6.
_validate_data = getattr(validation, "validate_data", None) or BaseEstimator._validate_data


class TableEstimator(BaseEstimator):
    """Takes samples x features as an array, a sparse matrix or a DataFrame."""

    # Whether negative values are refused.
    _needs_abundances = False

    def _checked(self, X: Any, y: Any = "no_validation", **checks: Any) -> Any:
        """`X` as an array or CSR matrix, with `y` if given. After `fit`, pass `reset=False`."""
        checked = _validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, **checks)
        if self._needs_abundances:
            table = checked[0] if isinstance(checked, tuple) else checked
            validation.check_non_negative(table, type(self).__name__)
        return checked

    def _seed(self) -> int:
        """`random_state` as a whole number. From None or a `RandomState`, each call draws one."""
        given = self.random_state
        if isinstance(given, Integral):
            return int(validation.check_scalar(given, "random_state", Integral, min_val=0))
        return int(validation.check_random_state(given).randint(2**31 - 1))

    def _threads(self) -> int:
        """`n_jobs` as scikit-learn reads it: None is one, -1 every core, and -2 all but one."""
        if self.n_jobs is None:
            return 1
        if isinstance(self.n_jobs, Integral) and self.n_jobs < 0:
            return max(1, thread_count("auto") + 1 + int(self.n_jobs))
        return thread_count(self.n_jobs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = self._needs_abundances
        return tags

    def _more_tags(self) -> dict[str, bool]:
        return {"requires_positive_X": self._needs_abundances}


def require_abundances(X: Matrix, normalization: str) -> None:
    """Stops if the normalisation cannot take these values.

    Parameters
    ----------
    X, normalization
        An estimator's input, and its setting.
    """
    if NORMALIZATIONS[normalization].allows_negatives:
        return
    if X.min() < 0 or not sample_totals(X).all():
        raise ValueError(
            f"The normalization {normalization!r} needs abundances, and X has negative values or "
            "an empty sample. For transformed values, set it to 'none'."
        )


def require_one_of(parameter: str, value: str, choices: Collection[str]) -> None:
    """Stops unless a setting is one of its choices.

    Parameters
    ----------
    parameter, value
        An estimator's setting, and what it was given.
    choices
        What it may be.
    """
    if value not in choices:
        raise ValueError(f"`{parameter}` is {value!r}, and must be one of {', '.join(choices)}.")
