"""What the actions that fit models, and those that apply them, have in common."""

import warnings
from typing import Any

import qiime2.core.exceptions
from qiime2 import Metadata

from q2_patterns.plugin.sharding import run_shards
from q2_patterns.runtime.messages import some_of
from q2_patterns.runtime.shared_work import shared_work
from q2_patterns.study import Record
from q2_propembed.analyses.classifier import FittedModel

# The only kind of warning that the command line shows, in the releases that have it.
VisibleWarning = getattr(qiime2.core.exceptions, "RachisWarning", UserWarning)


def warn_of(record: Record) -> None:
    """Repeats the cautions, for actions whose user may never open a page."""
    for caution in record.cautions:
        warnings.warn(caution, VisibleWarning, stacklevel=2)


def covariates_of(fitted: FittedModel, covariates: Metadata | None) -> list[str]:
    """The names of the model's own columns, which the file must hold."""
    names = [covariate.name for covariate in fitted.intake.covariates]
    lacking = [name for name in names if covariates is None or name not in covariates.columns]
    if lacking:
        raise ValueError(
            f"The model needs the covariates {some_of(lacking)}. Give `covariates` a metadata file "
            "with those columns."
        )
    if covariates is not None and not names:
        raise ValueError("The model was fitted without covariates. Leave `covariates` out.")
    return names


def fit_and_validate(
    ctx: Any, fit: str, outcome_type: str, folds: int | None, n_shards: int, **shared: Any
) -> tuple[Any, Any]:
    """The artifacts of the action `fit` and of its validation, which both take `shared`."""
    validate = ctx.get_action("propembed", "_validation_shard")
    with shared_work():
        shards = run_shards(validate, n_shards, folds=folds, outcome_type=outcome_type, **shared)
        (fitted,) = ctx.get_action("propembed", fit)(**shared)
    (scores,) = ctx.get_action("propembed", "_merge_validation")(shards=shards)
    return fitted, scores
