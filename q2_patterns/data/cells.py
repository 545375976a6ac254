"""What the cells of a column show, whatever its role. `columns.py` decides from it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtr

from q2_patterns.data.dates import are_dates, date_of, read_dates, spelled_as_dates
from q2_patterns.data.decisions import Decision, about_column
from q2_patterns.data.headings import Heading
from q2_patterns.data.labels import MOST_CODED_CLASSES, usual_spellings
from q2_patterns.data.numerals import (
    DAYS_IN,
    UnclearCells,
    are_plain_numbers,
    is_limit,
    is_numeral,
    read_numerals,
)
from q2_patterns.data.placeholders import missing_codes, without_placeholders
from q2_patterns.runtime.messages import counted, listed, some_of

# Groups fit any shape of effect, and with five subjects in each they cost little power. Past 30, a
# curve is the better use of a measure.
MOST_LEVELS, SUBJECTS_PER_LEVEL = 30, 5
# A curve through more visits or doses than this has fewer than half the terms that groups need.
MOST_VISITS = 8


class UnreadableColumn(ValueError):
    """A column that cannot be read in its role. `problem` follows its name, with the remedy."""

    def __init__(self, column: str, problem: str) -> None:
        super().__init__(column, problem)
        self.column, self.problem = column, problem

    def __str__(self) -> str:
        return f"The column {self.column!r} {self.problem}"


@dataclass(frozen=True)
class Column:
    """A column as it was read: `values` are floats for a number, and text for groups."""

    values: pd.Series
    decision: Decision

    @property
    def is_number(self) -> bool:
        return is_number(self.values)


def is_number(values: pd.Series) -> bool:
    """Whether the values of a column that has been read are a number, and not groups.

    Parameters
    ----------
    values
        As a reader of `data.columns` gave them.

    Returns
    -------
    bool
    """
    return values.dtype.kind in "iuf"


@dataclass(frozen=True)
class Cells:
    """A column without its placeholders. A `why_` method gives a reason, or '' if none holds."""

    values: pd.Series
    subjects: np.ndarray | None

    @classmethod
    def of(cls, values: pd.Series, subjects: np.ndarray | None) -> "Cells":
        values = without_placeholders(values)
        return cls(values.astype(float) if is_number(values) else values, subjects)

    @property
    def name(self) -> str:
        return str(self.values.name)

    @cached_property
    def heading(self) -> Heading:
        return Heading.of(self.name)

    @cached_property
    def labels(self) -> np.ndarray:
        """The different cells, sorted."""
        return np.sort(self.values.dropna().unique())

    @property
    def are_dates(self) -> bool:
        return self._dates is not None

    @property
    def are_whole(self) -> bool:
        """Past 2^53 a float no longer holds every whole number, so labels may have merged."""
        if not is_number(self.values):
            return False
        return bool(((self.labels % 1 == 0) & (abs(self.labels) < 2**53)).all())

    @property
    def held(self) -> str:
        """As in '12 different dates'."""
        return counted(len(self.labels), f"different {'date' if self.are_dates else 'number'}")

    @cached_property
    def is_quantity(self) -> bool:
        """Whether the cells are numbers or dates, however they are typed."""
        if is_number(self.values) or self.are_dates:
            return True
        if self.heading.names_groups or are_plain_numbers(self.labels):
            return False
        # Wells and cages such as '12D' and '3G' are no days and grams.
        if len({label[-1] for label in self.labels if re.fullmatch(r"\d+[A-Z]", label)}) > 2:
            return False
        # A few doses such as '5 mg' are groups, unless nearly each sample has its own.
        numerals = sum(is_numeral(label) or is_limit(label) for label in self.labels)
        are_many = numerals > min(MOST_CODED_CLASSES, max(3, self.values.count() / 2))
        return are_many and 2 * numerals > len(self.labels)

    @property
    def why_text(self) -> str:
        if are_plain_numbers(self.labels):
            return "Its numbers are marked as categorical."
        return "It holds text."

    def why_named_codes(self) -> str:
        if self.heading.names_groups and self.are_whole:
            return "Its name says that its numbers are labels, which have no order."
        # With fewer than three samples on two days, most would have none to be compared with.
        if self.heading.names_lab_days and self.labels.size and self._sizes.mean() >= 1.5:
            return "Its name says that these are days of laboratory work, so each is a batch."
        return ""

    def why_codes(self) -> str:
        """Why the values name groups, such as batches or families, and measure nothing."""
        if reason := self.why_named_codes():
            return reason
        if self.heading.names_a_measure or len(self.labels) <= MOST_VISITS:
            return ""
        if self.are_dealt_evenly():
            return f"Its {self.held} recur in groups of equal size, as batches or pairs do."
        recurs = 2 * (self._sizes > 1).sum() > self._sizes.size and self._sizes.mean() >= 2
        if self.are_dates:
            # Dates of collection coincide too, but seldom three to a day.
            are_runs = recurs and self._sizes.mean() >= 3
            return f"Its {self.held} are each shared by several samples." if are_runs else ""
        if not self.are_whole:
            return ""
        # A measure thins out towards its ends, and fills the range between them.
        steps = np.diff(self.labels).astype(np.int64)
        filled = steps.size / (steps.sum() / np.gcd.reduce(steps))
        if self.labels[0] % 100 == 1 and filled >= 0.8 and self._sizes.mean() >= 1.2:
            return f"Its {self.held} count up from the first and recur, as those of batches do."
        if recurs and filled < 0.25:
            return f"Its {self.held} recur and lie far apart, as the codes of batches do."
        return ""

    def why_few(self) -> str:
        """Why the values are few enough for each to be a group."""
        most = min(MOST_LEVELS, self._sizes.sum() // SUBJECTS_PER_LEVEL)
        if self.heading.names_a_measure:
            most = min(most, MOST_VISITS)
        if len(self.labels) > max(3, most):
            return ""
        return f"It holds only {self.held}, so samples with the same one can be compared."

    def are_dealt_evenly(self) -> bool:
        """Whether the values recur more equally than one in a hundred sets of measures would."""
        sizes = self._sizes
        if sizes.mean() < 1.5 or (is_number(self.values) and not self.are_whole):
            return False
        # Sizes start at one, so it is the further samples of each value that fall by chance.
        scatter = ((sizes - sizes.mean()) ** 2).sum() / (sizes.mean() - 1)
        return bool(chdtr(sizes.size - 1, scatter) < 0.01)

    def as_groups(self, reason: str) -> Column:
        if is_number(self.values):
            names = {n: np.format_float_positional(n + 0.0, trim="-") for n in self.labels}
        else:
            names = usual_spellings(self.values.value_counts())
            # No label is quoted, since a stored model keeps the reason, and must name no subject.
            if joined := sum(label != usual for label, usual in names.items()):
                reason += (
                    " Labels that differ only in letter case or spaces were joined, which concerns "
                    f"{counted(joined, 'spelling')}. If they differ, give them different names."
                )
        values = self.values.map(names).astype(object)
        return self._column(values, counted(values.nunique(), "group"), reason)

    def as_number(self, reason: str = "", in_years: bool = False) -> Column:
        """Dates become days since a New Year, or with `in_years` numbers such as 2021.17."""
        reason = reason or f"It holds {self.held}."
        if self._dates is not None:
            with self._naming_the_column():
                days = self.values.map(self._dates).map(read_dates(set(self._dates.values())))
            if in_years:
                return self._column(1900 + (days - 2) / DAYS_IN["year"], "dates, in years", reason)
            # From New Year, since a stored model must not keep one person's date.
            first = date_of(days.min())
            start = np.floor(days.min()) - first.timetuple().tm_yday + 1
            return self._column(days - start, f"days since 1 January {first.year}", reason)
        values, reading = self.values, "a number"
        if not is_number(values):
            with self._naming_the_column():
                numbers, unit = read_numerals(self.labels)
            values = values.map(numbers).astype(float)
            reading += f" ({unit})" if unit else ""
            if commas := [label for label in self.labels if "," in label]:
                parts_thousands = abs(numbers[commas[0]]) >= 1000 and re.search(
                    r",\d{3}", commas[0]
                )
                marks = "marks between thousands" if parts_thousands else "decimal points"
                reason += f" Its commas were read as {marks}."
        if codes := missing_codes(self._once_a_subject(values).to_numpy(), self.heading):
            raise UnreadableColumn(
                self.name,
                f"holds {listed(f'{code:.15g}' for code in codes)}, which looks like a code for a "
                "missing value. Leave those cells blank, and set `missing_samples` to 'ignore'. "
                f"The samples are {some_of(values.index[values.isin(codes)])}. If the value is "
                f"real, write it as {codes[0] + 0.001:.3f}.",
            )
        return self._column(values, reading, reason)

    @cached_property
    def _dates(self) -> dict | None:
        """Each different cell as text that `read_dates` takes, if the column holds dates."""
        if is_number(self.values):
            return spelled_as_dates(self.labels, self.heading) if self.labels.size else None
        return {label: label for label in self.labels} if are_dates(self.labels) else None

    @cached_property
    def _sizes(self) -> np.ndarray:
        """How many subjects have each value."""
        return self._once_a_subject(self.values).value_counts().to_numpy()

    def _once_a_subject(self, values: pd.Series) -> pd.Series:
        """An age that is copied to each of a subject's samples does not recur."""
        if self.subjects is not None:
            pairs = pd.DataFrame({"subject": self.subjects, "value": values.to_numpy()})
            values = values[~pairs.duplicated().to_numpy()]
        return values.dropna()

    def _column(self, values: pd.Series, reading: str, reason: str) -> Column:
        return Column(values, Decision("column", about_column(self.name), reading, reason))

    @contextmanager
    def _naming_the_column(self) -> Iterator[None]:
        try:
            yield
        except UnclearCells as error:
            raise UnreadableColumn(self.name, str(error)) from None
