"""Metadata columns as further columns of a model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.data.cells import is_number
from q2_patterns.data.columns import read_as_trained
from q2_patterns.design.design import Design
from q2_patterns.design.privacy import fewest_described
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.stored import stored
from q2_patterns.study import Study

MAX_LEVELS = 50


@stored
@dataclass(frozen=True)
class Covariate:
    name: str
    levels: tuple[str, ...]  # Empty for a number.


def describe_covariates(study: Study) -> tuple[Covariate, ...]:
    """Refuses a column that would hand the model its answer."""
    if study.variables is None:
        return ()
    if study.variables.columns.empty:
        raise ValueError("The file of `covariates` has no columns beside the ids.")
    roles = {study.record.column: "the outcome"}
    roles |= {labels.column: role for role, labels in study.labels.items()}
    covariates = []
    for name, values in study.variables.items():
        levels = () if is_number(values) else tuple(sorted(set(values)))
        problem = None
        if name in roles:
            problem = f"is the column of {roles[name]}"
        elif len(levels) > MAX_LEVELS:
            problem = f"has {len(levels):,} different texts, and the limit is {MAX_LEVELS}"
        elif _gives_away(values, study.design):
            problem = f"gives away {study.record.column!r}, which follows from its values"
        if problem:
            raise ValueError(
                f"The covariate {name!r} {problem}. Every column of `covariates` is a predictor, "
                "so give a file without this one."
            )
        covariates.append(Covariate(name, levels))
    return tuple(covariates)


def _gives_away(values: pd.Series, design: Design) -> bool:
    labels = pd.Series(design.labels, values.index)
    if design.numeric and is_number(values):
        return values.nunique() > 1 and abs(values.corr(labels, "spearman")) > 0.9999
    # A measurement takes a new value in nearly every sample or subject, and that is no leak.
    is_code = not is_number(values) or values.nunique() <= labels.nunique()
    return is_code and labels.groupby(values.to_numpy()).nunique().max() == 1


def without_rare_values(variables: pd.DataFrame, design: Design) -> pd.DataFrame:
    """For training. A coefficient for what a few subjects have would tell their outcome.

    A rare level becomes the commonest one, and so does a number in which only a few differ.
    """
    columns = {}
    for name, values in variables.items():
        commonest = values.mode().iloc[0]
        kinds = values == commonest if is_number(values) else values
        n_subjects = pd.Series(design.subjects, values.index).groupby(kinds).transform("nunique")
        columns[name] = values.where(n_subjects >= fewest_described(design), commonest)
    return pd.DataFrame(columns, variables.index)


def covariate_values(study: Study, covariates: Sequence[Covariate]) -> np.ndarray:
    """Numbers as they are, and a 0/1 column for each level of the others."""
    columns = [np.empty((study.sample_ids.size, 0))]
    for covariate in covariates:
        assert study.variables is not None
        values = read_as_trained(study.variables[covariate.name], not covariate.levels)
        if not covariate.levels:
            columns.append(values.to_numpy()[:, None])
            continue
        unknown = sorted(set(values) - set(covariate.levels))
        if unknown:
            raise ValueError(
                f"The covariate {covariate.name!r} has {counted(len(unknown), 'value')} that the "
                "model never saw. Recode them, or mark the column 'categorical' in a `#q2:types` "
                f"row. They are {some_of(unknown)}. It knows {some_of(covariate.levels)}, as text."
            )
        columns.append(values.to_numpy()[:, None] == np.array(covariate.levels, dtype=object))
    return np.hstack(columns)
