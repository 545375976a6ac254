"""Keeps a dataclass of settings in a record as plain values, and gives it back typed."""

import ast
import dataclasses
import typing
from collections.abc import Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np

Value: TypeAlias = bool | int | float | str | None
Settings = TypeVar("Settings")


def as_values(settings: Any) -> dict[str, Value]:
    """The fields of a dataclass. A tuple of words is kept as one text."""
    return {name: _plain(value) for name, value in vars(settings).items()}


def from_values(kind: type[Settings], values: Mapping[str, Value]) -> Settings:
    """The dataclass `kind`, from those of `values` that are its fields."""
    hints = typing.get_type_hints(kind)
    names = [field.name for field in dataclasses.fields(kind) if field.name in values]  # type: ignore[arg-type]
    return kind(**{name: _typed(values[name], hints[name]) for name in names})


def _plain(value: Any) -> Value:
    if isinstance(value, tuple | list):
        return " ".join(map(str, value))
    return value.item() if isinstance(value, np.generic) else value


def _typed(value: Value, kind: Any) -> Any:
    if not isinstance(value, str) or kind is str:
        return value
    if typing.get_origin(kind) is tuple:
        return tuple(value.split())
    if typing.get_args(kind) == (str, type(None)):
        return value
    # Artifacts of 0.2.0 and before hold numbers, booleans and None as text.
    try:
        return ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return value
