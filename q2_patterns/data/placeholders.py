"""What people type for a value that they do not have: words, and codes such as 999."""

import re

import numpy as np
import pandas as pd

from q2_patterns.data.dates import are_dates
from q2_patterns.data.headings import Heading
from q2_patterns.data.numerals import are_plain_numbers, is_numeral

# The terms of INSDC and Qiita, and the errors of Excel and SPSS.
_MISSING = re.compile(
    r"not[ _-]?(applicable|available|collected|provided|recorded|reported|specified)"
    r"|missing(:.*)?|no[ _]data|restricted[ _]access|unspecified|<na>"
    r"|#(n/a|value!|div/0!|ref!|num!|null!|name\?)",
    re.IGNORECASE,
)
# Among labels these may be real: NA is North America, and none is a treatment.
_MISSING_AMONG_NUMBERS = re.compile(
    r"n[./]?[ad]\.?|na[nt]|null|none|unk(nown)?|not[ _](determined|measured|done|known|asked|sure)"
    r"|refused|declined|pending|tbd|(do not|don'?t) know|[-–—?.]+"
    r"|ni|nask|asku|nav|msk",  # REDCap's.
    re.IGNORECASE,
)
# With 'none' beside more different numbers than this, it is a missing measurement and no dose.
_MOST_DOSES = 10
# As survey codebooks have them: 99, 999.9, 888, 997, -9, -1.
_CODE = re.compile(r"-?(9{2,}(\.9+)?|9+[678]|8{2,}|7{2,}|6{3,})|-[1789]")
# A gap says nothing beside fewer different values.
_FEWEST_REAL_VALUES = 2


def may_be_placeholder(label: str) -> bool:
    """Whether a label such as 'NA' or 'unknown' may stand for a missing value."""
    return bool(_MISSING_AMONG_NUMBERS.fullmatch(label))


def without_placeholders(column: pd.Series, keep_text: bool = False) -> pd.Series:
    """Blanks cells such as 'not provided'. It refuses nothing.

    Parameters
    ----------
    column
        A column of metadata.
    keep_text
        For names, such as those of subjects, which must stay as they are spelled.

    Returns
    -------
    pandas.Series
        Floats if only the placeholders made the column text.
    """
    if column.dtype.kind in "biuf":
        return column
    labels = pd.Series(column.dropna().unique(), dtype=object)
    is_missing = labels.str.fullmatch(_MISSING).astype(bool)
    is_doubtful = labels.str.fullmatch(_MISSING_AMONG_NUMBERS).astype(bool)
    rest = labels[~is_missing & ~is_doubtful]
    is_dose = rest.size <= _MOST_DOSES and labels.str.casefold().eq("none").any()
    if rest.empty or is_dose or not (all(map(is_numeral, rest)) or are_dates(rest)):
        return column.mask(column.isin(labels[is_missing]))
    blanked = column.where(column.isin(rest))
    # With no placeholder, it is text because the user said so.
    if keep_text or rest.size == labels.size or not are_plain_numbers(rest):
        return blanked
    return blanked.astype(float)


def missing_codes(numbers: np.ndarray, heading: Heading) -> list[float]:
    """The values of a measurement that are codes for a missing one.

    A code is spelled like one, and also lies where the other values do not lead.

    Parameters
    ----------
    numbers
        Without blanks, and with each subject's repeats of a value counted once.
    heading
        What the column's name says.

    Returns
    -------
    list of float
    """
    values, counts = np.unique(numbers, return_counts=True)
    is_spelled = np.array([bool(_CODE.fullmatch(f"{value:.15g}")) for value in values], bool)
    plain = values[~is_spelled]
    if plain.size < _FEWEST_REAL_VALUES:
        return []
    # From the inside out, since an age of 88 is real and may be the last before 999.
    above, below = values[values > plain[-1]], values[values < plain[0]][::-1]
    real = numbers[(numbers >= plain[0]) & (numbers <= plain[-1])]
    codes = []
    for side, is_code in ((above, _is_code_above), (below, _is_code_below)):
        for place, value in enumerate(side):
            if is_code(value, counts[values == value][0] > 1, real, heading):
                codes += side[place:].tolist()
                break
            real = np.append(real, value)
    if real.min() == 0 and _is_zero_a_code(real[real > 0], heading):
        codes.append(0.0)
    return sorted(codes)


def _is_code_above(value: float, recurs: bool, real: np.ndarray, heading: Heading) -> bool:
    top = real.max()
    if value < 0 or value - top <= np.ptp(real):
        return False
    if recurs or real.min() < 0:
        return True
    if value < 99:  # 77, 88 and 98 are rarer as codes than as lone real values.
        return False
    # The top of a skewed measure, such as CRP, is far out too, but not on a scale of logarithms.
    # There the gap must be half the span of a narrow measure, and all the span of a wide one.
    low, high, own = np.log1p([np.quantile(real, 0.1), top, value])
    span = high - low
    return bool(own - high > (span / 2 if span < np.log(4) else span))


def _is_code_below(value: float, recurs: bool, real: np.ndarray, heading: Heading) -> bool:
    least = real.min()
    if value > 0:
        return False
    if least < 0 or heading.may_be_negative:
        return bool(value < -9 and least - value > np.ptp(real))
    # A scale may well run -1, 0, 1, 2, but a measure that stays off zero has no lone -1.
    return bool(value <= -9 or least > 0 or (recurs and (real % 1).any()))


def _is_zero_a_code(positive: np.ndarray, heading: Heading) -> bool:
    # Infants' ages and seedlings' weights run down to zero; those of adults stop far above it.
    stops_short = np.unique(positive).size > _MOST_DOSES and positive.min() > positive.mean() / 4
    return heading.is_never_zero and bool(stops_short)
