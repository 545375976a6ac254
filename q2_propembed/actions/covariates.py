"""Metadata columns as further columns of a model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.study import Study
from q2_propembed.analyses.classifier import Covariate

MAX_LEVELS = 50


def describe_covariates(study: Study) -> tuple[Covariate, ...]:
    """Refuses a column that would hand the model its answer."""
    if study.variables is None:
        return ()
    if study.variables.columns.empty:
        raise ValueError("The file of `covariates` has no columns beside the ids.")
    roles = {labels.column: role for role, labels in study.labels.items()}
    covariates = []
    for name, values in study.variables.items():
        levels = () if values.dtype.kind == "f" else tuple(sorted(set(values)))
        problem = None
        if name in roles:
            problem = f"is the column of {roles[name]}"
        elif len(levels) > MAX_LEVELS:
            problem = f"has {len(levels):,} different texts, and the limit is {MAX_LEVELS}"
        elif _gives_away(values, study.classes.codes):
            problem = f"gives away the class: each of its values has one {study.classes.column!r}"
        if problem:
            raise ValueError(
                f"The covariate {name!r} {problem}. Every column of `covariates` is a predictor, "
                "so give a file without this one."
            )
        covariates.append(Covariate(name, levels))
    return tuple(covariates)


def _gives_away(values: pd.Series, classes: np.ndarray) -> bool:
    # A measurement takes a new value in nearly every sample or subject, and that is no leak.
    is_code = values.dtype.kind != "f" or values.nunique() <= classes.max() + 1
    return is_code and pd.Series(classes).groupby(values.to_numpy()).nunique().max() == 1


def covariate_values(study: Study, covariates: Sequence[Covariate]) -> np.ndarray:
    """Numbers as they are, and a 0/1 column for each level of the others."""
    columns = [np.empty((study.sample_ids.size, 0))]
    for covariate in covariates:
        assert study.variables is not None
        values = study.variables[covariate.name]
        if not covariate.levels:
            if values.dtype.kind != "f":
                raise ValueError(
                    f"The covariate {covariate.name!r} was a number in training, and here holds "
                    f"text ({some_of(values.unique())}). Check its cells and the `#q2:types` row."
                )
            columns.append(values.to_numpy()[:, None])
            continue
        unknown = sorted(set(values) - set(covariate.levels))
        if unknown:
            raise ValueError(
                f"The covariate {covariate.name!r} has {counted(len(unknown), 'value')} that the "
                f"classifier never saw: {some_of(unknown)}. It knows {some_of(covariate.levels)}, "
                "as text. Recode them, or mark the column 'categorical' in a `#q2:types` row."
            )
        columns.append(values.to_numpy()[:, None] == np.array(covariate.levels, dtype=object))
    return np.hstack(columns)
