"""Sentences that name features and say where they are higher."""

from collections.abc import Iterable, Sequence

import pandas as pd

from q2_patterns.data.respelling import find_respelling
from q2_patterns.data.taxonomy import feature_names
from q2_patterns.report.blocks import Block, Text
from q2_patterns.runtime.messages import MAX_EXAMPLES, counted, listed, some_of

# So much of an id shows how it is spelled.
ID_START = 16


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
    ids = pd.Index(list(feature_ids), dtype=object).unique()
    if taxonomy is None or (lacking := ids[~ids.isin(taxonomy.index)]).empty:
        return []
    if respelled := find_respelling(ids, taxonomy.index):
        own, other = (_start(name) for name in min(respelled.pairs.items()))
        note = (
            f"The taxonomy lacks the ids of {counted(len(respelled.pairs), 'feature')} as the "
            f"table spells them. It seems that {respelled.cause}. They were matched to its own "
            f"spelling: {own!r} is {other!r} there."
        )
        if not (rest := lacking[~lacking.isin(list(respelled.pairs))]).empty:
            note += f" It lacks {rest.size:,} more, named by their ids: {some_features(rest)}."
    elif lacking.size == ids.size:
        # A sequence's short name is the start of its hash, and would hide just how the ids differ.
        own, other = (some_of(map(_start, names)) for names in (ids, taxonomy.index))
        note = (
            f"The taxonomy lacks every feature. Their ids are {own}, and its own are {other}. Is "
            "it this table's taxonomy?"
        )
    else:
        note = (
            f"The taxonomy lacks {lacking.size:,} of {counted(ids.size, 'feature')}, which are "
            f"named by their ids: {some_features(lacking)}."
        )
    return [Text(note)]


def some_features(feature_ids: Sequence[str]) -> str:
    """Lists a few features as a page names them, since an id may be a whole lineage or sequence.

    Parameters
    ----------
    feature_ids
        Each once. Those that are not listed are counted.

    Returns
    -------
    str
    """
    return some_of([*feature_names(feature_ids[:MAX_EXAMPLES], None), *feature_ids[MAX_EXAMPLES:]])


def _start(feature_id: str) -> str:
    return feature_id if len(feature_id) <= ID_START else f"{feature_id[:ID_START]}…"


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
