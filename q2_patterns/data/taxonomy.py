"""The names that a taxonomy gives to features, and the taxa that it sums them into."""

import hashlib
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.lineage import RANKS, Lineage, read_lineage
from q2_patterns.data.respelling import find_respelling

# A name this long still fits on one line beside a chart.
MAX_NAME_LENGTH = 60
SUMMED_RANKS = ("genus", "family", "order", "phylum")

_SEQUENCE = re.compile(r"[ACGTUN]{30,}", re.IGNORECASE)
_HASH = re.compile(r"[0-9a-f]{32,}")


def named_ranks(text: str) -> dict[str, str]:
    """The names in a lineage by rank, from the top. Text that is no lineage has none.

    Parameters
    ----------
    text
        A cell of a taxonomy, or a feature's id.

    Returns
    -------
    dict
    """
    lineage = read_lineage(text)
    return lineage.ranks if lineage else {}


def lineages(feature_ids: Iterable[str], taxonomy: pd.Series | None) -> pd.Series:
    """Each feature's text in the taxonomy or, failing that, its id, which may be a lineage.

    Parameters
    ----------
    feature_ids
        An id that a program respelled, as R does, is found all the same.
    taxonomy
        Lineages by feature id.

    Returns
    -------
    pandas.Series
        By feature id.
    """
    ids = pd.Index(list(feature_ids), dtype=object, name="id")
    own = pd.Series(ids, index=ids, dtype=object)
    if taxonomy is None:
        return own
    respelled = None if ids.isin(taxonomy.index).all() else find_respelling(ids, taxonomy.index)
    spellings = ids if respelled is None else [respelled.pairs.get(one, one) for one in ids]
    listed = taxonomy.reindex(spellings).astype(object).set_axis(ids)
    return listed.where(listed.notna() & (listed != ""), own)


def rank_table(feature_ids: Iterable[str], taxonomy: pd.Series | None) -> pd.DataFrame:
    """A column for each rank, from phylum to genus, that names any of the features.

    Parameters
    ----------
    feature_ids, taxonomy
        As for `lineages`.

    Returns
    -------
    pandas.DataFrame
        By feature id.
    """
    text = lineages(feature_ids, taxonomy)
    table = pd.DataFrame([named_ranks(t) for t in text], index=text.index, columns=RANKS[1:-1])
    return table.dropna(axis="columns", how="all")


def taxon_members(
    feature_ids: Iterable[str], taxonomy: pd.Series | None, ranks: Sequence[str] = SUMMED_RANKS
) -> tuple[np.ndarray, sparse.csr_matrix]:
    """The taxa's sorted ids, and features x taxa with a 1 for a member: sum by `counts @ members`.

    Parameters
    ----------
    feature_ids, taxonomy
        As for `lineages`.
    ranks
        Those to sum at.

    Returns
    -------
    taxa : numpy.ndarray
        Names such as 'Blautia (genus)', which mean the same in another study's taxonomy.
    members : scipy.sparse.csr_matrix
    """
    text = lineages(feature_ids, taxonomy)
    pairs = [
        (row, f"{name} ({rank})")
        for row, lineage in enumerate(text)
        for rank, name in named_ranks(lineage).items()
        if rank in ranks
    ]
    rows = np.array([row for row, _ in pairs], dtype=np.intp)
    taxa, columns = np.unique(np.array([taxon for _, taxon in pairs], object), return_inverse=True)
    return taxa, sparse.csr_matrix((np.ones(rows.size), (rows, columns)), (text.size, taxa.size))


def feature_names(feature_ids: Iterable[str], taxonomy: pd.Series | None) -> pd.Series:
    """A short, distinct name for each distinct id, such as 'Blautia [3fa2c1d0]'.

    Parameters
    ----------
    feature_ids, taxonomy
        As for `lineages`.

    Returns
    -------
    pandas.Series
        By feature id.
    """
    text = lineages(dict.fromkeys(feature_ids), taxonomy)
    # Judging by the whole taxonomy keeps a feature's name the same in every part of a page.
    known = text if taxonomy is None else taxonomy.dropna()
    finest = _finest_level(known.unique())
    names = pd.Series([_name(lineage, finest) for lineage in text], index=text.index, dtype=object)
    unclear = names.duplicated(keep=False) | text.isin(known[known.duplicated()].unique())
    names[unclear] = [f"{name} [{_tag(feature)}]" for feature, name in names[unclear].items()]
    clashing = names.duplicated(keep=False)
    names[clashing] = [f"{name} {feature}" for feature, name in names[clashing].items()]
    return names


def _finest_level(texts: Iterable[str]) -> int:
    """The place in `RANKS` of the finest rank that is named, looking no further than the genus."""
    finest = 0
    for text in texts:
        finest = max([finest, *map(RANKS.index, named_ranks(text))])
        if finest >= RANKS.index("genus"):
            break
    return finest


def _name(text: str, finest: int) -> str:
    if lineage := read_lineage(text):
        return _shortened(_taxon_name(lineage, finest))
    function, _, carrier = text.partition("|")
    if lineage := read_lineage(carrier):  # HUMAnN's share of one species in a function.
        return f"{_shortened(function)} ({_taxon_name(lineage, finest)})"
    return _tag(text) if _is_opaque(text) else _shortened(text)


def _taxon_name(lineage: Lineage, finest: int) -> str:
    if not lineage.taxa:
        return "Unassigned"
    names = dict(lineage.taxa)
    if name := names.get("species") or names.get("genus"):
        strain = names.get("strain", "").replace("_", " ")
        return name if strain in name else f"{name} {strain}"
    rank, name = lineage.taxa[-1]
    # Only in a table that was summed to this rank is the feature the whole taxon.
    is_whole = rank in RANKS[finest:] and not lineage.ends_unnamed
    return f"{name} ({rank})" if is_whole else f"unclassified {name}"


def _is_opaque(feature_id: str) -> bool:
    return bool(_HASH.fullmatch(feature_id) or _SEQUENCE.fullmatch(feature_id))


def _tag(feature_id: str) -> str:
    """A short id. A sequence gets the start of its MD5, which is its usual id in QIIME 2."""
    if len(feature_id) <= 16:
        return feature_id
    if _HASH.fullmatch(feature_id):
        return feature_id[:8]
    return hashlib.md5(feature_id.encode(), usedforsecurity=False).hexdigest()[:8]


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_NAME_LENGTH else text[: MAX_NAME_LENGTH - 1] + "…"
