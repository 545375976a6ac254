"""What was guessed about the data, and what was set aside. Pages and methods are worded from it."""

from dataclasses import dataclass

from q2_patterns.runtime.stored import stored


@stored
@dataclass(frozen=True)
class Decision:
    """One line of a page's "How your data were read"."""

    # For code: 'table', 'column', 'reference', 'subjects', 'sampling', 'thinning' and so on.
    topic: str
    about: str  # As in "The column 'age'".
    reading: str  # Follows `about` and a colon, as in "a number".
    reason: str  # A whole sentence.
    overruled_by: str = ""  # As in "`table_kind`".
    # A whole sentence for a paper's methods, if the decision belongs there.
    method: str = ""


def about_column(name: str) -> str:
    """What the decision on a column of the metadata is about.

    Parameters
    ----------
    name
        The column's.

    Returns
    -------
    str
    """
    return f"The column {name!r}"


@stored
@dataclass(frozen=True)
class LeftOut:
    noun: str  # "sample", "feature", ...
    reason: str  # Follows "3 samples", as in "with no reads".
    ids: tuple[str, ...]
