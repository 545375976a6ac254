"""Columns of labels: their spellings, their natural order, and what classes need."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.data.dates import MONTHS
from q2_patterns.data.numerals import DAYS_IN, time_unit
from q2_patterns.data.placeholders import may_be_placeholder
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.stored import stored

# More than this is a column of ids, given by mistake.
MAX_CLASSES = 100
# Codebooks and rating scales seldom have more levels, and measures seldom fewer.
MOST_CODED_CLASSES = 10
# The columns of groups that our actions make from a table, and what their labels look like.
MADE_GROUPS = {"sign_group": r".+", "cluster": r"C\d+"}

# Words that have an order, from the least. Those of one step are parted by slashes.
_STEPS = (
    "screening baseline/before/pre none/never/no rarely/former occasionally/sometimes "
    "low/mild/early/small/young medium/mid/middle/moderate/intermediate/during "
    "often/regularly/current high/severe/late/large/old/after/post always/daily "
    f"spring summer autumn/fall winter {' '.join(MONTHS)}"
)
_STEP_OF = {word: step for step, words in enumerate(_STEPS.split()) for word in words.split("/")}
_TOKEN = re.compile(r"(?:(?<![^\s_])-)?\d+(?:\.\d+)?|[^\W\d_]+|[<≤]")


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

    @property
    def display_order(self) -> tuple[int, ...]:
        """The codes, in the `natural_order` of their names."""
        return tuple(map(self.names.index, natural_order(self.names)))

    def code_of(self, name: str, parameter: str) -> int:
        """The code of a class that the user named in `parameter`.

        Parameters
        ----------
        name, parameter
            What the user gave, and where. An unknown name is an error that lists the known
            ones.

        Returns
        -------
        int
        """
        if name not in self.names:
            raise ValueError(
                f"`{parameter}` names {name!r}, which is not in the column {self.column!r}. "
                f"Name one of {some_of(self.names)}."
            )
        return self.names.index(name)


def made_by_us(classes: Labels) -> bool:
    """Whether the classes are groups that one of our actions made from a table.

    That is known by name and labels, which still hold once they are exported to a metadata file.

    Parameters
    ----------
    classes
        An outcome.

    Returns
    -------
    bool
    """
    pattern = MADE_GROUPS.get(classes.column)
    return pattern is not None and all(re.fullmatch(pattern, name) for name in classes.names)


def read_labels(values: pd.Series) -> Labels:
    """Codes a column.

    Parameters
    ----------
    values
        Text without blanks, as `columns.py` gives it.

    Returns
    -------
    Labels
    """
    names, codes = np.unique(values.to_numpy(dtype=object), return_inverse=True)
    return Labels(str(values.name), tuple(names), codes.astype(np.int64))


def natural_order(names: Iterable[str]) -> list[str]:
    """Sorts labels as a reader would: week 2 before week 10, and low, medium, high.

    Parameters
    ----------
    names
        The classes or levels of one column.

    Returns
    -------
    list of str
    """
    return sorted(names, key=lambda name: (_place(name), name))


def _place(name: str) -> list[tuple[int, float, str]]:
    """Words that have an order come first, then numbers, then other words."""
    tokens = _TOKEN.findall(name.casefold())
    numbers = [float(token) for token in tokens if token[-1].isdecimal()]
    units = [unit for token in tokens if (unit := time_unit(token))]
    if len(tokens) == 2 and numbers and units:
        return [(1, numbers[0] * DAYS_IN[units[0]], "")]
    if numbers and tokens[0] in "<≤":
        return [(1, -np.inf, "")]
    return [_place_of_token(token) for token in tokens]


def _place_of_token(token: str) -> tuple[int, float, str]:
    if token[-1].isdecimal():
        return 1, float(token), ""
    return (0, _STEP_OF[token], "") if token in _STEP_OF else (2, 0, token)


def usual_spellings(sizes: pd.Series) -> dict[str, str]:
    """Joins labels that differ only in letter case or white space.

    Parameters
    ----------
    sizes
        How often each label occurs.

    Returns
    -------
    dict
        For each label, the commonest of its spellings.
    """
    # A space between digits parts two numbers.
    plain = {name: re.sub(r"(?<!\d)\s+|\s+(?!\d)", "", name).casefold() for name in sizes.index}
    # Case is all that tells 'Aa' from 'aa', or the two labels of a column from each other.
    are_genotypes = all(re.fullmatch(r"(([a-z])/?\2)+", name) for name in plain.values())
    if are_genotypes or (len(set(plain.values())) == 1 and len(next(iter(plain))) == 1):
        return {name: name for name in plain}
    usual: dict[str, str] = {}
    for name, _ in sorted(sizes.items(), key=lambda item: (-item[1], item[0])):
        usual.setdefault(plain[name], name)
    return {name: usual[key] for name, key in plain.items()}


def spelled_as(names: Iterable[str], known: Collection[str]) -> tuple[str, ...]:
    """A study's labels as a model spells them, where only letter case or white space differs.

    Parameters
    ----------
    names, known
        The study's labels, and the model's.

    Returns
    -------
    tuple of str
        In the order of `names`. One that the model lacks stays as it is.
    """
    own = dict.fromkeys(names, 0)
    usual = usual_spellings(pd.Series(own | dict.fromkeys(known, 1)))
    spelled = tuple(name if name in known else usual[name] for name in own)
    return spelled if len(set(spelled)) == len(own) else tuple(own)


def require_classes(classes: Labels, smallest_class: int) -> None:
    """Stops unless there are 2 to `MAX_CLASSES` classes of `smallest_class` samples or more.

    Parameters
    ----------
    classes
        The outcome.
    smallest_class
        The fewest samples that a class may have.
    """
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
            f"Each class needs at least {smallest_class} samples. Merge smaller ones with another "
            "class, or remove them with `qiime feature-table filter-samples`. In the column "
            f"{classes.column!r} these have only {counted(max(small.values()), 'sample')}: "
            f"{some_of(small)}."
        )


def label_cautions(labels: Labels) -> Iterable[str]:
    """A sentence for each label, such as 'NA' or the 99 beside 0 and 1, that may mean no value.

    Parameters
    ----------
    labels
        Any column of groups.

    Returns
    -------
    Iterable of str
    """
    are_digits = sum(len(name) == 1 and name.isdecimal() for name in labels.names)
    are_codes = 2 <= are_digits == len(labels.names) - 1
    for name in labels.names:
        if may_be_placeholder(name) or (are_codes and re.fullmatch(r"-9+|99+|88+", name)):
            yield (
                f"{name!r} in the column {labels.column!r} looks like a placeholder, but was taken "
                "as a group of its own. To leave those samples out, blank their cells and set "
                "missing_samples to 'ignore'."
            )
