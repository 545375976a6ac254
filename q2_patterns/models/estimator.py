"""The base of our scikit-learn estimators, which hides how its releases differ."""

from collections.abc import Collection
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import validation

from q2_patterns.data.normalization import NORMALIZATIONS, Matrix, sample_totals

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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = self._needs_abundances
        return tags

    def _more_tags(self) -> dict[str, bool]:
        return {"requires_positive_X": self._needs_abundances}


def require_abundances(X: Matrix, normalization: str) -> None:
    """Stops if the normalisation cannot take these values."""
    if NORMALIZATIONS[normalization].allows_negatives:
        return
    if X.min() < 0 or not sample_totals(X).all():
        raise ValueError(
            f"The normalization {normalization!r} needs abundances, and X has negative values or "
            "an empty sample. For transformed values, set it to 'none'."
        )


def require_one_of(parameter: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"`{parameter}` is {value!r}, and must be one of {', '.join(choices)}.")
