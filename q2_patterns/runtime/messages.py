"""Wording that error messages and reports share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

# Enough to see how ids are spelled, and to tell sequences apart, without filling the screen.
MAX_EXAMPLES = 5
MAX_EXAMPLE_LENGTH = 120


def some_of(ids: Iterable[object]) -> str:
    """Lists a few ids for a message. They can be long, so put them after the remedy.

    Parameters
    ----------
    ids : iterable

    Returns
    -------
    str
        At most five, quoted, and how many more there are.
    """
    names = [str(name) for name in ids]
    shown = ", ".join(
        repr(name if len(name) <= MAX_EXAMPLE_LENGTH else name[:MAX_EXAMPLE_LENGTH] + "...")
        for name in names[:MAX_EXAMPLES]
    )
    more = len(names) - MAX_EXAMPLES
    return f"{shown} and {more:,} more" if more > 0 else shown


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Words a count with its noun.

    Parameters
    ----------
    count : int
    noun : str
    plural : str, optional
        By default the noun with an s.

    Returns
    -------
    str
        Such as '1 sample' or '2,000 samples'.
    """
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
    """Turns an `UnusableSamples` inside the block into an error that names the samples.

    Parameters
    ----------
    sample_ids : sequence of str
        The id of each row.
    """
    try:
        yield
    except UnusableSamples as error:
        raise ValueError(error.message(sample_ids[row] for row in error.rows)) from None


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    """Joins words as a sentence would.

    Parameters
    ----------
    words : iterable of str
        At least one.
    conjunction : str

    Returns
    -------
    str
        Such as 'a, b and c'.
    """
    *most, last = words
    return f"{', '.join(most)} {conjunction} {last}" if most else last
