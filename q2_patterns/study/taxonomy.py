"""Lineages, and the readable names that they give to features."""

import hashlib
import re
from collections.abc import Iterable

import pandas as pd

RANKS = ("kingdom", "phylum", "class", "order", "family", "genus", "species")
MAX_NAME_LENGTH = 60

_RANK_OF_PREFIX = {"d": "kingdom", **{rank[0]: rank for rank in RANKS}}
_RANK_OF_PREFIX |= {f"d_{level}": rank for level, rank in enumerate(RANKS)}
_PREFIXED = re.compile(r"([a-z]|d_\d+)__(.*)", re.IGNORECASE | re.DOTALL)
_UNNAMED = re.compile(
    r"|_+|other|na|sp\.?|metagenome|(uncultured|unidentified|unclassified|unassigned|unknown).*",
    re.IGNORECASE,
)
_SEQUENCE = re.compile(r"[ACGTUN]{30,}", re.IGNORECASE)
_HASH = re.compile(r"[0-9a-f]{32,}")
_CANDIDATUS = re.compile(r"^candidatus[ _]", re.IGNORECASE)


def without_candidatus(name: str) -> str:
    return _CANDIDATUS.sub("", name)


def genus_of_species(name: str) -> str:
    return re.split(r"\s|_(?=[a-z])", without_candidatus(name))[0]


def named_ranks(lineage: str) -> dict[str, str]:
    """The names in a lineage by rank, from the top. Text that is no lineage has none."""
    parts = [part.strip() for part in re.split(r"[;|]", lineage)]
    named = {}
    for level, part in enumerate(parts):
        if prefixed := _PREFIXED.fullmatch(part):
            rank, name = _RANK_OF_PREFIX.get(prefixed[1].lower()), prefixed[2].strip()
        else:
            rank, name = RANKS[level] if len(parts) > 1 and level < len(RANKS) else None, part
        if rank and not _UNNAMED.fullmatch(name):
            named[rank] = name
    return named


def lineages(feature_ids: Iterable[str], taxonomy: pd.Series | None) -> pd.Series:
    """Each feature's text in the taxonomy or, failing that, its id, which may be a lineage."""
    ids = pd.Index(list(feature_ids), dtype=object, name="id")
    own = pd.Series(ids, index=ids, dtype=object)
    return own if taxonomy is None else taxonomy.reindex(ids).astype(object).fillna(own)


def rank_table(feature_ids: Iterable[str], taxonomy: pd.Series | None) -> pd.DataFrame:
    """A column for each rank, from phylum to genus, that names any of the features."""
    text = lineages(feature_ids, taxonomy)
    table = pd.DataFrame([named_ranks(t) for t in text], index=text.index, columns=RANKS[1:-1])
    return table.dropna(axis="columns", how="all")


def feature_names(feature_ids: Iterable[str], taxonomy: pd.Series | None) -> pd.Series:
    """A short, distinct name for each distinct id, such as 'Blautia [3fa2c1d0]'."""
    text = lineages(dict.fromkeys(feature_ids), taxonomy)
    names = pd.Series([_name(lineage) for lineage in text], index=text.index, dtype=object)
    # Judging by the whole taxonomy keeps a feature's name the same in every part of a page.
    repeated = [] if taxonomy is None else taxonomy[taxonomy.duplicated()].unique()
    unclear = names.duplicated(keep=False) | text.isin(repeated)
    names[unclear] = [f"{name} [{_tag(feature)}]" for feature, name in names[unclear].items()]
    clashing = names.duplicated(keep=False)
    names[clashing] = [f"{name} {feature}" for feature, name in names[clashing].items()]
    return names


def _name(lineage: str) -> str:
    ranks = named_ranks(lineage)
    if not ranks:
        return _tag(lineage) if _is_opaque(lineage) else _shortened(lineage)
    rank, name = list(ranks.items())[-1]
    genus = ranks.get("genus", "")
    if rank == "species":
        name = name.replace("_", " ")
        return _shortened(name if not name[0].islower() else f"{genus} {name}".strip())
    return _shortened(name if rank == "genus" else f"{name} ({rank})")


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
