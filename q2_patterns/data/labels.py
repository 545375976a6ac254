"""Reads a metadata column as labels or as numbers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.data.placeholders import may_be_placeholder
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.stored import stored

MAX_CLASSES = 100
MOST_CODED_CLASSES = 10
# The columns of groups that our actions make from a table, and what their labels look like.
MADE_GROUPS = {"sign_group": r".+", "cluster": r"C\d+"}


@stored
@dataclass(frozen=True)
class Labels:
    """A column of text: sample i has the label `names[codes[i]]`. Names are sorted."""

    column: str
    names: tuple[str, ...]
    codes: np.ndarray

    @property
    def values(self) -> np.ndarray:
        return np.array(self.names, dtype=object)[self.codes]

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.names, np.bincount(self.codes).tolist(), strict=True))

    def code_of(self, name: str, parameter: str) -> int:
        """The code of a class that the user named in `parameter`."""
        if name not in self.names:
            raise ValueError(
                f"`{parameter}` names {name!r}, which is not in the column {self.column!r}. "
                f"Its values are {some_of(self.names)}."
            )
        return self.names.index(name)


def made_by_us(classes: Labels) -> bool:
    """By name and labels, which still hold once the groups are exported to a metadata file."""
    pattern = MADE_GROUPS.get(classes.column)
    return pattern is not None and all(re.fullmatch(pattern, name) for name in classes.names)


def read_labels(values: pd.Series) -> Labels:
    """Of a column of text without blanks."""
    names, codes = np.unique(values.to_numpy(dtype=object), return_inverse=True)
    return Labels(str(values.name), tuple(names), codes.astype(np.int64))


def read_numbers(values: pd.Series) -> np.ndarray:
    if values.dtype.kind != "f":
        raise ValueError(
            f"The column {values.name!r} holds text ({some_of(values.unique())}), and numbers are "
            "needed. Leave cells without a number blank, and check the `#q2:types` row."
        )
    if values.nunique() < 2:
        raise ValueError(f"The column {values.name!r} has the same value for every sample.")
    return values.to_numpy()


def require_classes(classes: Labels, smallest_class: int) -> None:
    if len(classes.names) < 2:
        raise ValueError(
            f"At least two classes are needed, and every sample has {classes.names[0]!r} in the "
            f"column {classes.column!r}. Choose another column."
        )
    if len(classes.names) > MAX_CLASSES:
        raise ValueError(
            f"The column {classes.column!r} has {len(classes.names):,} different values, and the "
            f"limit is {MAX_CLASSES} classes. Choose another column, or group its values."
        )
    small = {name: size for name, size in classes.sizes.items() if size < smallest_class}
    if small:
        raise ValueError(
            f"Each class needs at least {smallest_class} samples, and in the column "
            f"{classes.column!r} these have only {counted(max(small.values()), 'sample')}: "
            f"{some_of(small)}. Merge them with another class, or remove them with "
            "`qiime feature-table filter-samples`."
        )


def label_cautions(labels: Labels) -> Iterable[str]:
    spellings: dict[str, list[str]] = {}
    for name in labels.names:
        spellings.setdefault(name.casefold(), []).append(name)
    for plain, names in spellings.items():
        if may_be_placeholder(plain):
            yield (
                f"{some_of(names)} in the column {labels.column!r} looks like a placeholder, but "
                "was taken as a group of its own. To leave those samples out, blank their cells "
                "and set missing_samples to 'ignore'."
            )
        elif len(names) > 1:
            yield (
                f"{some_of(names)} in the column {labels.column!r} differ only in letter case, "
                "and were taken as different groups."
            )
