"""Words that stand for a missing value in metadata."""

import re

import pandas as pd

from q2_patterns.runtime.messages import some_of

# The terms of INSDC and Qiita, and a spreadsheet's errors.
_MISSING = re.compile(
    r"not[ _-]?(applicable|available|collected|provided|recorded|reported|specified)"
    r"|missing(:.*)?|no[ _]data|restricted[ _]access|unspecified|#(n/a|value!|div/0!|ref!|num!)",
    re.IGNORECASE,
)
# Among labels these may be real: NA is North America, and none is a treatment.
_MISSING_AMONG_NUMBERS = re.compile(
    r"n[./]?[ad]\.?|nan|null|none|unk(nown)?|not[ _](determined|measured|done)|[-–—?.]+",
    re.IGNORECASE,
)
_ALMOST_A_NUMBER = re.compile(r"[<>≤≥~]=?\s*[\d.]+|[\d.]+\s*[+%]|[+-]?\d+,\d+")
# A column with more different numbers than this is a measurement, not a set of levels.
_MOST_LEVELS = 10


def may_be_placeholder(label: str) -> bool:
    return bool(_MISSING_AMONG_NUMBERS.fullmatch(label))


def without_placeholders(column: pd.Series, keep_text: bool = False) -> pd.Series:
    """Blanks cells such as 'not provided', and gives numbers if only they made the column text.

    `keep_text` is for names, such as those of subjects, which must stay as they are spelled.
    """
    if column.dtype.kind in "biuf":
        return column
    labels = pd.Series(column.dropna().unique(), dtype=object)
    is_missing = labels.str.fullmatch(_MISSING).astype(bool)
    is_doubtful = labels.str.fullmatch(_MISSING_AMONG_NUMBERS).astype(bool)
    rest = labels[~is_missing & ~is_doubtful]
    is_number = pd.to_numeric(rest, errors="coerce").abs() < float("inf")
    # A leading zero marks a code, and 'none' beside a few numbers is a dose.
    is_dose = rest.size <= _MOST_LEVELS and labels.str.casefold().eq("none").any()
    if rest.empty or not is_number.all() or is_dose or rest.str.match(r"0\d").any():
        if not keep_text:
            _refuse_mistyped_numbers(column.name, rest, is_number)
        return column.mask(column.isin(labels[is_missing]))
    blanked = column.where(column.isin(rest))
    # With no placeholder, it is text because the user said so.
    return blanked if keep_text or rest.size == labels.size else blanked.astype(float)


def _refuse_mistyped_numbers(name: object, labels: pd.Series, is_number: pd.Series) -> None:
    others = labels[~is_number]
    if others.size and labels.size > _MOST_LEVELS and others.str.fullmatch(_ALMOST_A_NUMBER).all():
        raise ValueError(
            f"The column {name!r} holds measurements, but {some_of(others)} cannot be read as "
            "numbers. Write plain numbers with a decimal point, or leave those cells blank."
        )
