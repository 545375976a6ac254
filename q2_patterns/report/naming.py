"""Sentences that name features and say where they are higher."""

from collections.abc import Iterable

import pandas as pd

from q2_patterns.data.taxonomy import taxonomy_gap
from q2_patterns.report.blocks import Block, Text
from q2_patterns.runtime.messages import listed


def from_each_side(higher_in: pd.Series, count: int) -> pd.Series:
    """The first few of ranked features, with every side named even if the first all lie on one.

    Parameters
    ----------
    higher_in
        Where each feature is higher, the clearest first.
    count
        How many to give.

    Returns
    -------
    pandas.Series
        Rows of `higher_in`.
    """
    places = higher_in.groupby(higher_in, sort=False).cumcount()
    return higher_in.loc[places.sort_values(kind="stable").index[:count]]


def gap_note(feature_ids: Iterable[str], taxonomy: pd.Series | None) -> list[Block]:
    """A line on the features that the taxonomy lacks, if it lacks any.

    Parameters
    ----------
    feature_ids
        Those that the page names.
    taxonomy
        Lineages by feature id.

    Returns
    -------
    list of Block
    """
    gap = taxonomy_gap(feature_ids, taxonomy)
    return [Text(gap)] if gap else []


def where_higher(higher_in: pd.Series, names: pd.Series, n_classes: int) -> str:
    """As in 'A and B are higher in cases; C in controls'.

    Parameters
    ----------
    higher_in, names
        By feature id.
    n_classes
        Zero for a number.

    Returns
    -------
    str
    """
    word, preposition = "highest" if n_classes > 2 else "higher", "in" if n_classes else "at"
    clauses: list[str] = []
    for place, own in higher_in.groupby(higher_in, sort=False):
        verb = "" if clauses else f"{'is' if len(own) == 1 else 'are'} {word} "
        clauses.append(f"{listed(names[own.index])} {verb}{preposition} {place}")
    return "; ".join(clauses) if len(higher_in) > len(clauses) else listed(clauses)
