"""Wording that error messages and reports share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

MAX_EXAMPLES = 5
MAX_EXAMPLE_LENGTH = 120


def some_of(ids: Iterable[object]) -> str:
    """At most five ids, quoted, and how many more there are."""
    names = [str(name) for name in ids]
    shown = ", ".join(
        repr(name if len(name) <= MAX_EXAMPLE_LENGTH else name[:MAX_EXAMPLE_LENGTH] + "...")
        for name in names[:MAX_EXAMPLES]
    )
    more = len(names) - MAX_EXAMPLES
    return f"{shown} and {more:,} more" if more > 0 else shown


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """'1 sample', '2,000 samples'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


class UnusableSamples(ValueError):
    """Raised by code that knows samples only as rows; `naming_samples` puts in their ids."""

    def __init__(self, rows: np.ndarray, problem: str, fix: str) -> None:
        super().__init__(rows, problem, fix)
        self.rows, self.problem, self.fix = rows, problem, fix

    def message(self, names: Iterable[object]) -> str:
        return f"{self.problem}. {self.fix} ({counted(len(self.rows), 'sample')}: {some_of(names)})"

    def __str__(self) -> str:
        return self.message(f"row {row}" for row in self.rows)


@contextmanager
def naming_samples(sample_ids: Sequence[str] | np.ndarray) -> Iterator[None]:
    try:
        yield
    except UnusableSamples as error:
        raise ValueError(error.message(sample_ids[row] for row in error.rows)) from None


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    """'a, b and c'."""
    *most, last = words
    return f"{', '.join(most)} {conjunction} {last}" if most else last
