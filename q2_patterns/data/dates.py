"""Dates as clinics, spreadsheets and sequence archives write them."""

import functools
import re
from collections.abc import Collection
from datetime import datetime, timedelta

import numpy as np

from q2_patterns.data.headings import Heading
from q2_patterns.data.numerals import UnclearCells
from q2_patterns.runtime.messages import some_of

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
EPOCH = datetime(1899, 12, 30)  # Day 0 of Excel, so that its serial numbers are days as they are.

_CLOCK = re.compile(r"[t\s_:]+(\d\d?):(\d\d)(?::[\d.]+)?\s*([ap]m)?\s*(z|utc|gmt|[-+][\d:]+)?$")
_MONTH = re.compile(
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?"
)
# By the shape of a date's parts: Y is four digits, n one or two, and b a month's name.
_ORDERS = {
    "Ynn": "Ymd", "Yn": "Ym", "nY": "mY", "Ybn": "Ymd", "Yb": "Ym", "bY": "mY",
    "nbY": "dmY", "bnY": "mdY", "nbn": "dmy", "bnn": "mdy", "bn": "my",
}  # fmt: skip
_EITHER_ORDER = {"nnY": ("dmY", "mdY"), "nnn": ("dmy", "mdy")}
# Excel's serial numbers from 1954 to 2064.
_SERIALS = range(20_000, 60_000)
# What programs write for no date: the first and last days of their calendars.
_YEARS = range(1901, 2099)
_UNIX_ZERO = float((datetime(1970, 1, 1) - EPOCH).days)


def are_dates(labels: Collection[str]) -> bool:
    """Whether at least four in five of a column's different cells are written as dates."""
    dated = sum(_day(label, True) is not None or _day(label, False) is not None for label in labels)
    return 0 < 5 * dated >= 4 * len(labels)


def spelled_as_dates(numbers: np.ndarray, heading: Heading) -> dict[float, str] | None:
    """Text that `read_dates` takes for each number, if they are like 20210304 or Excel's days."""
    if heading.names_dates and all(int(number) in _SERIALS for number in numbers):
        return {number: f"{number:.15g}" for number in numbers}
    digits = {number: f"{number:08.0f}" for number in numbers}
    if (numbers % 1).any() or any(len(text) != 8 for text in digits.values()):
        return None
    cuts = [(4, 6), (2, 4)] if heading.names_dates else [(4, 6)]
    for first, second in cuts:
        spelled = {n: f"{t[:first]}-{t[first:second]}-{t[second:]}" for n, t in digits.items()}
        real = [text for text in spelled.values() if text[:2] in ("19", "20") or first == 2]
        if 2 * len(real) > len(spelled) and are_dates(real):
            return spelled
    return None


def read_dates(labels: Collection[str]) -> dict[str, float]:
    """Reads the dates of one column together, since one '31/01' settles the order of all.

    Parameters
    ----------
    labels
        The column's different cells. A month without a day counts as its 15th.

    Returns
    -------
    dict
        Days since `EPOCH` by cell, with the time of day as a fraction.

    Raises
    ------
    UnclearCells
        If a cell is no date or stands for a missing one, or days and months cannot be told apart.
    """
    day_first, month_first = (
        {label: day for label in labels if (day := _day_or_serial(label, order)) is not None}
        for order in (True, False)
    )
    if others := sorted(set(labels) - set(day_first) - set(month_first)):
        raise UnclearCells(
            f"holds dates. Write one like 2021-03-04, or a blank, in place of {some_of(others)}."
        )
    complete = [days for days in (day_first, month_first) if len(days) == len(labels)]
    if not complete or complete[0] != complete[-1]:
        unclear = sorted(one for one in labels if day_first.get(one) != month_first.get(one))
        raise UnclearCells(
            "holds dates that may have the day or the month first. Write them year first, like "
            f"2021-03-04: {some_of(unclear)}."
        )
    days = complete[0]
    # 1 January 1970 is a real birthday among others of its time.
    is_alone = sum(abs(day - _UNIX_ZERO) < 3652 for day in days.values()) == 1
    if codes := sorted(
        label
        for label, day in days.items()
        if date_of(day).year not in _YEARS or (day == _UNIX_ZERO and is_alone)
    ):
        raise UnclearCells(
            f"holds what looks like a code for a missing date. Leave these blank: {some_of(codes)}."
        )
    return days


def date_of(day: float) -> datetime:
    """The date of one of `read_dates`' days."""
    return EPOCH + timedelta(days=day)


def _day_or_serial(label: str, day_first: bool) -> float | None:
    # Excel leaves serial numbers among the dates where some cells lost their format.
    if re.fullmatch(r"\d{5}(\.\d+)?", label) and int(label[:5]) in _SERIALS:
        return float(label)
    return _day(label, day_first)


@functools.lru_cache(maxsize=2**16)
def _day(label: str, day_first: bool) -> float | None:
    text, fraction = label.casefold(), 0.0
    if clock := _CLOCK.search(text):
        hour = int(clock[1]) % 12 + 12 * (clock[3] == "pm") if clock[3] else int(clock[1])
        text, fraction = text[: clock.start()], (hour + int(clock[2]) / 60) / 24
    # '2021.3' is a number, and a date has no other marks.
    if re.fullmatch(r"\d+[.,]\d+", text) or not re.fullmatch(r"\w[\w\s,./-]*", text):
        return None
    parts = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    shape = "".join(map(_shape, parts))
    order = _EITHER_ORDER[shape][not day_first] if shape in _EITHER_ORDER else _ORDERS.get(shape)
    if order is None:
        return None
    numbers = [part if part.isdigit() else str(MONTHS.index(part[:3]) + 1) for part in parts]
    try:
        date = datetime.strptime(" ".join(numbers), " ".join(f"%{code}" for code in order))
    except ValueError:
        return None
    if "y" in order and date.year > 2040:  # Two digits: '55' is a birth year.
        date = date.replace(year=date.year - 100)
    if "d" not in order and date.year not in _YEARS:  # '1042-03' is a subject's visit.
        return None
    return (date - EPOCH).days + (0 if "d" in order else 14) + fraction


def _shape(part: str) -> str:
    if part.isdigit():
        return {1: "n", 2: "n", 4: "Y"}.get(len(part), "?")
    return "b" if _MONTH.fullmatch(part) else "?"
