"""Reads a lineage as the common databases and classifiers write it."""

import functools
import re
from dataclasses import dataclass

RANKS = ("kingdom", "phylum", "class", "order", "family", "genus", "species")


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.DOTALL)


# R turns separators in column names into dots, and SINTAX writes "d:Bacteria,p:Firmicutes".
_SEPARATOR = re.compile(r"[;|]|\.+(?=[a-z]__)|,(?=[a-z]:)")
# Every lineage has a separator or a prefix, and most ids of a wide table have neither.
_MARK_OF_A_LINEAGE = re.compile(r"[;|:]|__")
_PREFIX = _pattern(rf"(?:([a-z]{{1,3}}|d_\d+|domain|{'|'.join(RANKS)})__|([dkpcofgs]):(?=\S))(.*)")
_RANK_OF_PREFIX = {prefix: rank for rank in RANKS for prefix in (rank, rank[0])}
_RANK_OF_PREFIX |= {"d": "kingdom", "sk": "kingdom", "domain": "kingdom", "t": "strain"}
_CONFIDENCE = re.compile(r"\s*\([\d.]+%?\)$")
_ROOT = _pattern(r"(r__)?(root|cellular[ _]organisms)")
_SEVEN_RANKS = _pattern(r"bacteria|archaea|fungi")
_OTHER_TOP = _pattern(
    r"eukary(a|ota)(:\w+)?|viruses|metazoa|animalia|(viridi)?plantae|protista|protozoa|chromista"
    r"|unassigned|unclassified|unknown"
)
_UNNAMED = _pattern(
    r"_*|other|na|nan|null|none|ambiguous[ _]taxa|.*metagenome|.*incertae[ _]sedis.*"
    r"|(uncultured|unidentified|unclassified|unassigned|unknown).*|.*[ _]unclassified"
    # UNITE's unnamed species, and how mothur and PR2 fill a rank from the one above.
    r"|(.*[ _])?spp?\.?|sh\d+\.\d+fu|(?-i:.*_(ph|cl|or|fa|ge|X+))"
)
_UNNAMED_MEMBER = re.compile(r"([A-Z].*)[ _](?:unclassified|spp?\.?)")
# NCBI and RDP list these between the seven ranks.
_BETWEEN_RANKS = re.compile(
    r"[A-Z][a-z]+(ati|idae|ineae|mycotina)|[a-z]+myceta|Dikarya|.* subdivisions"
)
_RANK_OF_ENDING = {
    "phylum": ("mycota", "phyta"),
    "class": ("mycetes", "phyceae", "opsida"),
    "order": ("ales",),
    "family": ("aceae", "idae"),
}
_BINOMIAL = re.compile(r"\[?([A-Z][a-z]+)\]?[ _](?!group|clade|complex)[a-z]{3,}.*")
_EPITHET = re.compile(r"(?!bacterium|organism)[a-z-]+(/[a-z-]+)*\d*(_[A-Z]+)?(_\d+)?")
_CANDIDATUS = _pattern(r"^candidatus[ _]")
_GENUS_SUFFIX = re.compile(r"([ _]([A-Z]{1,2}|\d+|sensu[ _]stricto))+$")


@dataclass(frozen=True)
class Lineage:
    """Named taxa from the top, each with its rank: one of `RANKS`, 'strain', or '' if unknown."""

    taxa: tuple[tuple[str, str], ...]
    # Whether it goes on below its last name, with a blank or a word such as "uncultured".
    ends_unnamed: bool

    @property
    def ranks(self) -> dict[str, str]:
        return {rank: name for rank, name in self.taxa if rank in RANKS}


def split_path(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in _SEPARATOR.split(text.strip().rstrip(";")))


@functools.lru_cache(maxsize=2**16)
def read_lineage(text: str) -> Lineage | None:
    """Reads the named taxa of a lineage.

    Parameters
    ----------
    text
        A cell of a taxonomy, or a feature's id.

    Returns
    -------
    Lineage or None
        None for text that is no lineage, such as the lipid 'Cer 18:1;O2/16:0'.
    """
    if not _MARK_OF_A_LINEAGE.search(text):
        return None
    parts = [_CONFIDENCE.sub("", part).replace('"', "") for part in split_path(text)]
    parts = [part for part in parts if not _ROOT.fullmatch(part)]
    if not parts:
        return None
    if _PREFIX.fullmatch(parts[0]):
        taxa = _by_prefix(parts)
    elif len(parts) > 1 and _has_higher_taxa(parts):
        taxa = _without_prefixes(parts)
    else:
        return None
    named = [(rank, name) for rank, name in taxa if _is_named(rank, name)]
    # The tools that separate ranks with bars give species that a curator has placed.
    named = _with_checked_species(named, curated="|" in text)
    if not named and (above := _UNNAMED_MEMBER.fullmatch(taxa[-1][1])):
        return Lineage((("", above[1]),), ends_unnamed=True)
    return Lineage(tuple(named), ends_unnamed=not named or named[-1][0] != taxa[-1][0])


def _by_prefix(parts: list[str]) -> list[tuple[str, str]]:
    taxa = []
    for part in parts:
        prefixed = _PREFIX.fullmatch(part)
        prefix = (prefixed[1] or prefixed[2]).lower() if prefixed else ""
        taxa.append((prefix, prefixed[3].strip() if prefixed else part))
    if taxa[0][0] != "d_0":
        return [(_RANK_OF_PREFIX.get(prefix, ""), name) for prefix, name in taxa]
    # SILVA up to 132 numbers its levels, which are the seven ranks only in prokaryotes.
    if _OTHER_TOP.fullmatch(taxa[0][1]):
        return _by_ending([name for _, name in taxa])
    levels = {f"d_{level}": rank for level, rank in enumerate(RANKS)}
    return [(levels.get(prefix, ""), name) for prefix, name in taxa]


def _has_higher_taxa(parts: list[str]) -> bool:
    is_top = _SEVEN_RANKS.fullmatch(parts[0]) or _OTHER_TOP.fullmatch(parts[0])
    return bool(is_top) or any(re.fullmatch(r"[A-Z][a-z]+(aceae|ales)", part) for part in parts)


def _without_prefixes(parts: list[str]) -> list[tuple[str, str]]:
    if not _SEVEN_RANKS.fullmatch(parts[0]):
        return _by_ending(parts)
    main: list[str] = []
    for part in parts:
        # SILVA has families and genera called groups; NCBI has groups above the class.
        is_clade = len(main) < 3 and part.endswith(" group") and "marine" not in part.lower()
        if not (is_clade or _BETWEEN_RANKS.fullmatch(part)):
            main.append(part)
    placed = dict(zip(RANKS, main, strict=False))
    misplaced = len(main) > len(RANKS) or any(
        name.endswith("aceae") and rank in RANKS[:4] for rank, name in placed.items()
    )
    return [*list(placed.items())[:2], *_by_ending(main)[2:]] if misplaced else [*placed.items()]


def _by_ending(names: list[str]) -> list[tuple[str, str]]:
    """For lineages of any depth, as of protists: a rank is known only where a name shows it."""
    ranks = [
        next((rank for rank, ends in _RANK_OF_ENDING.items() if name.endswith(ends)), "")
        for name in names
    ]
    if _OTHER_TOP.fullmatch(names[0]) or _SEVEN_RANKS.fullmatch(names[0]):
        ranks[0] = "kingdom"
    for place in range(1, len(names)):
        binomial = _BINOMIAL.fullmatch(names[place])
        if binomial and binomial[1] in names[:place]:
            ranks = ["" if rank == "genus" else rank for rank in ranks]
            ranks[names.index(binomial[1])], ranks[place] = "genus", "species"
            return list(zip(ranks[: place + 1], names, strict=False))
        # Subfamilies and tribes stand between a family and its genus.
        is_one_word = re.fullmatch(r"[A-Z][a-z]+(?<!eae)(?<!inae)(?<!ini)", names[place])
        above = next(filter(None, reversed(ranks[:place])), "")
        if is_one_word and not ranks[place] and above == "family":
            ranks[place] = "genus"
    return list(zip(ranks, names, strict=True))


def _is_named(rank: str, name: str) -> bool:
    # SILVA for QIIME 2 repeats a family or an order where the genus has no name.
    is_repeat = rank == "genus" and name.endswith(("aceae", "ales"))
    return not (is_repeat or _UNNAMED.fullmatch(name))


def _with_checked_species(taxa: list[tuple[str, str]], curated: bool) -> list[tuple[str, str]]:
    """Spells a species in full, or drops it: SILVA's is often the host, such as Homo sapiens."""
    ranks = [rank for rank, _ in taxa]
    if "species" not in ranks:
        return taxa
    place = ranks.index("species")
    genus, species = dict(taxa).get("genus", ""), taxa[place][1]
    if species[0].islower():
        is_sound = bool(genus and _EPITHET.fullmatch(species))
        species = f"{genus} {species}"
    else:
        agrees = genus_of_species(species).strip("[]").split("_")[0] in re.split(r"[\W_]+", genus)
        # NCBI puts a genus in brackets when it knows that the species belongs to another.
        is_sound = agrees or curated or place == 0 or species.startswith(("[", genus or "["))
        species = species if " " in species else species.replace("_", " ")
    return [*taxa[:place], ("species", species), *taxa[place + 1 :]] if is_sound else taxa[:place]


def without_candidatus(name: str) -> str:
    """Drops the 'Candidatus' that marks a taxon which has not been cultured.

    Parameters
    ----------
    name
        A taxon's name.

    Returns
    -------
    str
    """
    return _CANDIDATUS.sub("", name)


def genus_of_species(name: str) -> str:
    """The first word of a species' name.

    Parameters
    ----------
    name
        As in 'Blautia obeum' or 'Blautia_obeum'.

    Returns
    -------
    str
    """
    return re.split(r"\s|_(?=[a-z])", without_candidatus(name))[0]


def plain_genera(genus: str) -> tuple[str, ...]:
    """The formal genera behind a database's variant of the name.

    'Blautia_A_141781', 'Prevotella 9' and 'Clostridium_sensu_stricto_1' lose their suffixes, and
    'Escherichia-Shigella' gives both. '[Ruminococcus]' stays, since it is known to be misplaced.

    Parameters
    ----------
    genus
        As the database spells it.

    Returns
    -------
    tuple of str
    """
    plain = _GENUS_SUFFIX.sub("", without_candidatus(genus))
    names = re.split("[-/]", plain)
    return tuple(names) if all(re.fullmatch("[A-Z][a-z]+", name) for name in names) else (plain,)
