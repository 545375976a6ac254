"""The colours of every page. A class has one colour and one place on all its study's pages."""

import colorsys
import itertools
import re
from collections.abc import Iterable, Sequence

import pandas as pd

from q2_patterns.data.labels import MADE_GROUPS, natural_order, read_labels
from q2_patterns.data.reference import order_classes
from q2_patterns.study import Record

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
BLUE, VERMILION = PALETTE[:2]
INK = "#222222"
# For what belongs to no class. It is light, so that it is not taken for the reference class.
GREY = "#AEB3B9"
REFERENCE = "#5F6368"


def _further_color(place: int) -> str:
    """Golden-angle steps of hue, at three lightnesses, keep successive colours far apart."""
    channels = colorsys.hls_to_rgb((0.78 + 0.381966 * place) % 1, (0.3, 0.68, 0.45)[place % 3], 0.6)
    return "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)


# One for each of the most classes that a column may have.
COLORS = (*PALETTE, *map(_further_color, range(100 - len(PALETTE))))
# Vermilion stands out most from the reference's dark grey, and black would pass for it.
_BESIDE_REFERENCE = (VERMILION, BLUE, *(color for color in COLORS[2:] if color != "#000000"))


class GroupColor(str):
    """A colour that remembers its group, so that the page and its reader can choose another.

    Two hexadecimal digits of opacity may be added to it, as to any colour.
    """

    group: str
    among: tuple[str, ...]

    def __new__(cls, color: str, group: str = "", among: tuple[str, ...] = ()) -> "GroupColor":
        made = super().__new__(cls, color)
        made.group, made.among = group, among
        return made

    def __add__(self, opacity: str) -> "GroupColor":
        return GroupColor(f"{self}{opacity}", self.group, self.among)

    @property
    def opacity(self) -> str:
        return self[len("#RRGGBB") :]


def class_colors(names: Iterable[str]) -> dict[str, str]:
    """Colours to draw groups with, which a reader can rename, reorder and recolour.

    Parameters
    ----------
    names
        They may repeat. If they are classes of the page's study, the page draws them in
        `study_colors`.

    Returns
    -------
    dict
        By name, in their natural order.
    """
    by_text = {str(name): name for name in names}
    return group_colors([by_text[text] for text in natural_order(by_text)])


def group_colors(names: Sequence[str]) -> dict[str, str]:
    """As `class_colors`, for different names that have an order of their own.

    Parameters
    ----------
    names
        In the order in which they take the palette's colours.

    Returns
    -------
    dict
        By name.
    """
    among = tuple(map(str, names))
    return {
        name: GroupColor(COLORS[place % len(COLORS)], among[place], among)
        for place, name in enumerate(names)
    }


def _has_control(record: Record) -> bool:
    return record.reference_class is not None and record.column not in MADE_GROUPS


def class_order(record: Record) -> list[str]:
    """The one order in which a page's figures, tables and lists give a study's classes.

    Parameters
    ----------
    record
        Of the run.

    Returns
    -------
    list of str
        The reference, and then the others in their natural order. A numbered series, such as weeks
        or doses, keeps its reference in its place.
    """
    names = natural_order(record.class_sizes)
    if not _has_control(record) or all(re.search(r"\d", name) for name in names):
        return names
    return sorted(names, key=lambda name: name != record.reference_class)


def study_colors(record: Record) -> dict[str, str]:
    """The colours of a study's classes, with a quiet one for the reference class.

    Parameters
    ----------
    record
        Groups that an action made have no control among them, and keep the colours that they
        had where they were made.

    Returns
    -------
    dict
        By class, in `class_order`.
    """
    names = class_order(record)
    if not _has_control(record):
        return {name: f"{color}" for name, color in group_colors(names).items()}
    vivid = itertools.cycle(_BESIDE_REFERENCE)
    return {name: REFERENCE if name == record.reference_class else next(vivid) for name in names}


def column_colors(values: pd.Series) -> dict[str, str]:
    """The colours that a column's groups would have if it were a study's outcome.

    Parameters
    ----------
    values
        Text without blanks, with at least two different values.

    Returns
    -------
    dict
        By group, as `study_colors` gives them under the default reference class.
    """
    labels = read_labels(values)
    order, _ = order_classes(labels)
    reference = labels.names[order[-1]]
    return study_colors(
        Record(column=labels.column, class_sizes=labels.sizes, reference_class=reference)
    )
