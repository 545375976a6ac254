"""From an action's arguments to a study, for the actions that fit models and that apply them."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

from qiime2 import Metadata

from q2_patterns.plugin.sharding import run_shards
from q2_patterns.runtime.messages import some_of
from q2_patterns.runtime.shared_work import shared_work
from q2_patterns.study import Dataset, Question, open_study
from q2_propembed.analyses.classifier import FittedModel
from q2_propembed.analyses.prediction import Cohort
from q2_propembed.analyses.recipes import ModelSettings
from q2_propembed.analyses.training import Training, prepare_training

_OF_MATCHING = "embedding", "sequences", "taxonomy", "same_feature_ids", "n_jobs"


def open_training(arguments: Mapping[str, Any]) -> Training:
    """`arguments` are an action's `locals()`, here and below."""
    reopen = functools.partial(
        open_study,
        Dataset.of(arguments["table"], arguments.get("table_kind", "auto")),
        Question(**_those(arguments, *(field.name for field in dataclasses.fields(Question)))),
        normalization=arguments["normalization"],
        variables=arguments.get("covariates"),
    )
    names = *_OF_MATCHING, "normalization", "identity"
    return prepare_training(reopen, **_those(arguments, *names))


def model_settings(arguments: Mapping[str, Any]) -> ModelSettings:
    names = (field.name for field in dataclasses.fields(ModelSettings))
    return ModelSettings(**_those(arguments, *names))


def open_cohort(arguments: Mapping[str, Any], fitted: FittedModel) -> Cohort:
    """With the model's covariates; other columns of the file are ignored."""
    covariates, names = arguments["covariates"], [c.name for c in fitted.intake.covariates]
    lacking = [name for name in names if covariates is None or name not in covariates.columns]
    if lacking:
        raise ValueError(
            f"The model needs the covariates {some_of(lacking)}. Give `covariates` a metadata file "
            "with those columns."
        )
    if covariates is not None and not names:
        raise ValueError("The model was fitted without covariates. Leave `covariates` out.")
    reopen = functools.partial(
        open_study,
        Dataset.of(arguments["table"], arguments.get("table_kind", "auto")),
        Question(**_those(arguments, *(field.name for field in dataclasses.fields(Question)))),
        normalization=fitted.intake.normalization,
        variables=None if covariates is None else Metadata(covariates.to_dataframe()[names]),
        training=False,
    )
    return Cohort(reopen, **_those(arguments, *_OF_MATCHING, "missing_features"))


def fit_and_validate(arguments: Mapping[str, Any], fit: str, outcome_type: str) -> tuple[Any, Any]:
    """The steps that both pipelines share. They give the model that `fit` fits, and its scores."""
    fitting = dict(arguments)
    ctx, folds, n_shards = (fitting.pop(name) for name in ("ctx", "folds", "n_shards"))
    validate = ctx.get_action("propembed", "_validation_shard")
    with shared_work():
        shards = run_shards(validate, n_shards, folds=folds, outcome_type=outcome_type, **fitting)
        (fitted,) = ctx.get_action("propembed", fit)(**fitting)
    (scores,) = ctx.get_action("propembed", "_merge_validation")(shards=shards)
    return fitted, scores


def _those(arguments: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: arguments[name] for name in names if name in arguments}
