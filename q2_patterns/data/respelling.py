"""Ids that a program changed on the way, so that two files no longer spell them alike."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

# What MZmine, Compound Discoverer, HUMAnN, MetaPhlAn, Bracken, CoverM and Illumina add to a name.
_FILE_ENDING = re.compile(
    r"^area: |(\.(mz[x]?ml|raw|d|bam|sorted|f(ast)?q|gz|txt|tsv|bracken)| peak (area|height)"
    r"| \(f\d+\)|_(abundance(-\w+)?|profile|metaphlan|kneaddata|num|s\d+_l\d{3}\w*|r1(_001)?)"
    r"| (relative abundance \(%\)|read count|mean|tpm|rpkm))+$",
    re.IGNORECASE,
)


def _as_in_r(name: str) -> str:
    return re.sub(r"^(?=[\d_])", "X", re.sub(r"[^\w.]", ".", name))


def _as_a_number(name: str) -> str:
    is_number = re.fullmatch(r"\d{1,15}(\.\d{1,15})?", name)
    return f"{float(name):.15g}" if is_number else name


_CAUSES: dict[str, Callable[[str], str]] = {
    "R puts an X before a leading digit, and dots for dashes, unless check.names=FALSE": _as_in_r,
    "a spreadsheet read them as numbers and dropped zeros": _as_a_number,
    "they differ in letter case or punctuation": lambda name: re.sub(r"[\W_]+", ".", name).lower(),
    "a program kept its files' endings": lambda name: _FILE_ENDING.sub("", name),
}


@dataclass(frozen=True)
class Respelling:
    """Ids of one file, each with its spelling in another, and a clause on why they differ."""

    pairs: dict[str, str]
    cause: str

    @property
    def example(self) -> str:
        own, other = min(self.pairs.items())
        return f"{own!r} is {other!r}"


def find_respelling(ids: Iterable[str], other_ids: Iterable[str]) -> Respelling | None:
    """Looks for one cause behind most of the ids that another file lacks.

    Parameters
    ----------
    ids, other_ids
        All the ids of each file.

    Returns
    -------
    Respelling or None
        Only ids that pair off one to one are in it.
    """
    own, other = set(map(str, ids)), set(map(str, other_ids))
    lacking, spare = own - other, other - own
    if not lacking:
        return None
    for cause, respell in _CAUSES.items():
        ours, theirs = _by_spelling(lacking, respell), _by_spelling(spare, respell)
        pairs = {name: theirs[key] for key, name in ours.items() if key in theirs}
        if 2 * len(pairs) >= len(lacking):
            return Respelling(pairs, cause)
    return None


def _by_spelling(ids: set[str], respell: Callable[[str], str]) -> dict[str, str]:
    keys = {name: respell(name) for name in ids}
    counts = Counter(keys.values())
    return {key: name for name, key in keys.items() if counts[key] == 1}
