"""What a page is made of. Every string in a block is plain text; the page escapes it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import pandas as pd

from q2_patterns.data.decisions import Decision


class Block:
    """Drawn by the macro of `assets/blocks.html` that has its class's name."""


@dataclass(frozen=True)
class Answer(Block):
    """The finding, in a sentence or two. A page opens with one."""

    text: str


@dataclass(frozen=True)
class Text(Block):
    text: str


@dataclass(frozen=True)
class Caution(Block):
    text: str


@dataclass(frozen=True)
class Command(Block):
    """Lines for a shell. One click selects them all."""

    lines: str


@dataclass(frozen=True)
class Stat:
    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Stats(Block):
    """Headline figures, side by side."""

    stats: Sequence[Stat]


@dataclass(frozen=True)
class Facts(Block):
    facts: Mapping[str, str]


@dataclass(frozen=True)
class Methods(Block):
    paragraphs: Sequence[tuple[str, str]]  # Each with its title, which may be empty.
    references: Sequence[str]


@dataclass(frozen=True)
class Readings(Block):
    """What was guessed about the data, a line for each guess."""

    decisions: Sequence[Decision]


@dataclass(frozen=True, kw_only=True)
class Exhibit(Block):
    """A block whose numbers can be downloaded as `<name>.tsv`.

    `meanings` explains each column of `data` that `tables.COMMON_MEANINGS` does not; the key "*"
    stands for all others. A named index counts as a column.
    """

    name: str
    title: str
    data: pd.DataFrame
    caption: str = ""
    meanings: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Table(Exhibit):
    """Paged, sortable and searchable. These options change the page, never the TSV.

    `shown` picks columns, and `headers` renames them. `hover` maps a column to its tooltip's,
    which holds ids or lineages unless `headers` names it. `formats` gives a column's writer, such
    as `text.percent`. `intervals` maps a column to those of its two ends, to read
    "0.69 (0.53 to 0.85)".

    The page puts classes in the order of its figures, which the reader can change. `class_columns`
    holds what stands before the class in the names of columns that come one for each, such as
    "mean:". Where rows come one for each, `class_rows` names their key, with the class's column
    last: ("study", "class") orders the classes within each study.
    """

    shown: Sequence[str] | None = None
    hover: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    formats: Mapping[str, Callable[[Any], str]] = field(default_factory=dict)
    intervals: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    class_columns: Sequence[str] = ()
    class_rows: Sequence[str] = ()


@dataclass(frozen=True)
class Plot:
    """plotly.js traces and layout. Strings are escaped, apart from `Markup` and the templates.

    So users' text reaches a hover or text template only through `text` or `customdata`. A trace's
    `meta` heads the TSV's column of its `customdata` or, for a heatmap, of its `z`.
    """

    traces: Sequence[Mapping[str, Any]]
    layout: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Figure(Exhibit):
    """Its TSV button saves what is drawn, which the page reads off `plot`.

    `data` is offered beside it as the full table, and must hold every value that is drawn.
    """

    plot: Plot


@dataclass(frozen=True, kw_only=True)
class Widget(Exhibit):
    """A figure with controls, drawn by the scripts in `assets/<script>/` from `content`."""

    script: str
    content: Mapping[str, Any]
    downloads: Sequence["Download"] = ()
    # Whether its viewer gives a TSV of what is drawn, so that `data` is the full table behind it.
    saves_what_is_drawn: bool = False


@dataclass(frozen=True)
class Download(Block):
    """A further file. A table is written as TSV, safe to open in a spreadsheet."""

    filename: str
    label: str
    content: str | pd.DataFrame


@dataclass(frozen=True)
class Row(Block):
    """Blocks side by side, at most two or, if `narrow`, three to a line."""

    blocks: Sequence[Block]
    narrow: bool = False


@dataclass(frozen=True)
class Card(Block):
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Details(Block):
    """Folded away until the reader opens it."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def every_block(parts: Iterable[Block | Section]) -> Iterator[Block]:
    """The blocks of a page in their order, those within others too.

    Parameters
    ----------
    parts
        Sections or blocks.

    Returns
    -------
    iterator of Block
    """
    for part in parts:
        if isinstance(part, Block):
            yield part
        if isinstance(part, Section | Row | Card | Details):
            yield from every_block(part.blocks)


Part = TypeVar("Part", bound=Block | Section)


def retitled(parts: Iterable[Part], ending: str) -> list[Part]:
    """Parts that a page holds several of, told apart by the titles of their tables and figures.

    Parameters
    ----------
    parts
        Sections or blocks.
    ending
        It is added to each title, as in ', in the first cohort'.

    Returns
    -------
    list
    """

    def with_ending(part: Any) -> Any:
        if isinstance(part, Exhibit):
            return replace(part, title=part.title + ending)
        if isinstance(part, Section | Row | Card | Details):
            return replace(part, blocks=retitled(part.blocks, ending))
        return part

    return list(map(with_ending, parts))
