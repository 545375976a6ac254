"""The files that users import: microbe-metabolite interactions, pathways, and pathways' edges."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from qiime2.plugin import SemanticType, ValidationError, model

from q2_nonlinear.analyses.metabolites import ACTIVITIES
from q2_patterns.artifacts.delimited import FileRow, bare, read_rows
from q2_patterns.data.lineage import genus_of_species
from q2_patterns.plugin.registry import Registry

MicrobeMetaboliteInteractions = SemanticType("MicrobeMetaboliteInteractions")
MetabolitePathwaySets = SemanticType("MetabolitePathwaySets")
MetabolitePathwayEdges = SemanticType("MetabolitePathwayEdges")

# Headers are compared by their letters alone. NJC19's own are the second of each.
_NJC19_METABOLITE = "small-molecule metabolite or macromolecule"
_INTERACTION_HEADERS = {
    "organism": ("organism", "species"),
    "metabolite": ("metabolite", _NJC19_METABOLITE),
    "activity": ("activity", "metabolic activity"),
}
_EDGE_HEADERS = {name: (name,) for name in ("pathway", "metabolite_a", "metabolite_b")}
_MEMBER_HEADERS = {name: (name,) for name in ("pathway", "metabolite")}
_TITLE_HEADERS = ("title", "description")
_GMT_HEADER = re.compile(
    r"(pathway|set|term)?(id|name)?|(metabolite|compound|member)(id|name)?s?1?"
)
_SEPARATORS = "\t;,|"
_NEGATIVE = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(
    ("false", "no", "0", ""), False
)
# What separates the names of a list in one cell. Names such as 1,2-Propanediol hold commas too.
_LIST_MARKS = (r";\s", r";(?!\s)", r"\|", r"(?<=[a-z]{2}),")
_ACTIVITY = re.compile(
    r"(?:macromolecule\s+)?(consumption|production|degradation)(?:\s*\((?:im|ex)port\))?"
    r"(\s*\(\s*[-−–]\s*\))?",
    re.IGNORECASE,
)
_HOST = re.compile(r"(human|mouse)\s", re.IGNORECASE)
# NJC19 puts synonyms after a name: "L-Lactate ([S]-Lactate, Lactate)".
_SYNONYMS = re.compile(r"\s+\(.*\)$", re.DOTALL)


def _single_spaced(name: str) -> str:
    """Text copied from a web page has no-break spaces, which would keep names from matching."""
    return " ".join(name.split())


def _records(
    lines: Iterable[FileRow], headers: Mapping[str, tuple[str, ...]]
) -> Iterator[tuple[FileRow, dict[str, str]]]:
    """Each row under the header, with its cells by their columns' bare names."""
    rows = iter(lines)
    wanted = [{bare(name) for name in names} for names in headers.values()]
    for header in rows:
        columns = [bare(cell) for cell in header.cells]
        if all(names.intersection(columns) for names in wanted):
            break
    else:
        expected = ", ".join(" or ".join(map(repr, names)) for names in headers.values())
        raise ValidationError(f"No line is a header with the columns {expected}.")
    for names in wanted:
        if sum(column in names for column in columns) > 1:
            raise header.error(f"two columns could give the {min(names, key=len)}. Remove one.")
    for row in rows:
        is_note = len(row.cells) == 1 and row.cells[0].startswith("#")
        if is_note or row.cells == header.cells:
            continue
        if len(row.cells) > len(columns):
            raise row.error(
                f"it has {len(row.cells)} cells, and the header has {len(columns)}. "
                "Put quotes around names that hold the separator, or save the file with tabs."
            )
        cells = [*map(_single_spaced, row.cells), *[""] * len(columns)]
        yield row, dict(zip(columns, cells, strict=False))


def read_interactions(path: Path) -> pd.DataFrame:
    """A row per record and activity: organism, kind, genus, metabolite, activity, negative."""
    found = []
    organism = ""
    for row, cells in _records(read_rows(path, _SEPARATORS), _INTERACTION_HEADERS):
        named, metabolite, activities = (
            next(cells[key] for key in map(bare, names) if key in cells)
            for names in _INTERACTION_HEADERS.values()
        )
        if bare(_NJC19_METABOLITE) in cells:
            # A spreadsheet saves a merged cell in its first row only.
            organism, metabolite = named or organism, _SYNONYMS.sub("", metabolite)
        else:
            organism = named
        if not (organism and metabolite and activities):
            raise row.error("a record needs an organism, a metabolite and an activity.")
        kind = cells.get("kind", "").casefold() or ("host" if _HOST.match(organism) else "microbe")
        if kind not in ("microbe", "host"):
            raise row.error(f"the kind is {cells['kind']!r}, and must be 'microbe' or 'host'.")
        genus = "" if kind == "host" else cells.get("genus") or genus_of_species(organism)
        negated = _NEGATIVE.get(cells.get("negative", "").casefold())
        if negated is None:
            raise row.error(f"'negative' is {cells['negative']!r}, and must be True or False.")
        found += [
            (organism, kind, genus, metabolite, activity, negative or negated)
            for activity, negative in _activities(row, activities)
        ]
    columns = ["organism", "kind", "genus", "metabolite", "activity", "negative"]
    table = pd.DataFrame(found, columns=columns)
    if not any(table["kind"].eq("microbe") & table["negative"].eq(False)):
        raise ValidationError("The file has no record of something that a microbe does.")
    for name in ("organism", "metabolite"):  # One spelling each, whatever the letter case.
        spellings = {text.casefold(): text for text in sorted(set(table[name]), reverse=True)}
        table[name] = table[name].str.casefold().map(spellings)
    return table.drop_duplicates(ignore_index=True)


def _activities(row: FileRow, text: str) -> list[tuple[str, bool]]:
    parts = [_ACTIVITY.fullmatch(part.strip()) for part in re.split("[,;]", text)]
    known = [part for part in parts if part]
    if len(known) < len(parts):
        raise row.error(
            f"the activity is {text!r}. It must be one or more of {', '.join(ACTIVITIES)}, "
            "with '(-)' after it if the organism is known not to do it."
        )
    # A mark at the end negates the whole record.
    return [(part[1].casefold(), bool(part[2] or known[-1][2])) for part in known]


def read_pathway_sets(path: Path) -> pd.DataFrame:
    """A row per pathway and member: pathway, title, metabolite."""
    rows = list(read_rows(path, "\t;,"))
    width = max((len(row.cells) for row in rows), default=0)
    has_columns = any(
        len(row.cells) == width and _MEMBER_HEADERS.keys() <= set(map(bare, row.cells))
        for row in rows
    )
    found = _members_by_column(rows) if has_columns else _members_by_line(rows)
    if not found:
        raise ValidationError(
            "The file has no pathway. A GMT file has a line for each: its id, its title and its "
            "metabolites, with tabs between."
        )
    table = pd.DataFrame(found, columns=["pathway", "title", "metabolite"])
    return _with_lists_split(table).drop_duplicates(ignore_index=True)


def _members_by_column(rows: list[FileRow]) -> list[tuple[str, str, str]]:
    found = []
    for row, cells in _records(rows, _MEMBER_HEADERS):
        if not (cells["pathway"] and cells["metabolite"]):
            raise row.error("a record needs a pathway and a metabolite.")
        found.append(
            (cells["pathway"], cells.get("title") or cells["pathway"], cells["metabolite"])
        )
    return found


def _members_by_line(rows: list[FileRow]) -> list[tuple[str, str, str]]:
    found: list[tuple[str, str, str]] = []
    seen: dict[str, FileRow] = {}
    for row in rows:
        is_above = not seen and (len(row.cells) == 1 or _is_gmt_header(row))
        is_empty_set = len(row.cells) == 2 or (len(row.cells) == 1 and row.is_padded)
        if is_above or is_empty_set or row.cells[0].startswith("#"):
            continue
        if len(row.cells) < 3 or not row.cells[0]:
            raise row.error(
                "a pathway needs an id, a title and at least one metabolite, with tabs between."
            )
        pathway, title, *members = map(_single_spaced, row.cells)
        first = seen.setdefault(pathway, row)
        if first.cells != row.cells:
            raise row.error(f"the pathway {pathway!r} is already on line {first.line}.")
        # Many GMT files hold a web address or a filler in the place of a title.
        if title.casefold() in ("", "na", *_TITLE_HEADERS) or "://" in title:
            title = pathway
        found += [(pathway, title, member) for member in members if member]
    return found


def _is_gmt_header(row: FileRow) -> bool:
    """The second cell alone does not tell: some programs write "description" there in every row."""
    first, second, *members = map(bare, row.cells)
    return second in _TITLE_HEADERS and any(map(_GMT_HEADER.fullmatch, [first, *members[:1]]))


def _with_lists_split(table: pd.DataFrame) -> pd.DataFrame:
    """A file with one cell for each pathway's metabolites lists them in that cell."""
    if not table["pathway"].is_unique:
        return table
    for mark in _LIST_MARKS:
        if table["metabolite"].str.contains(mark).mean() > 0.5:
            names = table["metabolite"].str.split(mark, regex=True).explode().str.strip()
            return table.drop(columns="metabolite").join(names[names != ""], how="inner")
    return table


def read_pathway_edges(path: Path) -> pd.DataFrame:
    """A row per pair that a pathway joins: pathway, metabolite_a, metabolite_b."""
    found = []
    for row, cells in _records(read_rows(path, _SEPARATORS), _EDGE_HEADERS):
        found.append([cells[bare(name)] for name in _EDGE_HEADERS])
        if not all(found[-1]):
            raise row.error("an edge needs a pathway and two metabolites.")
    if not found:
        raise ValidationError("The file has a header and no edges.")
    return pd.DataFrame(found, columns=list(_EDGE_HEADERS)).drop_duplicates(ignore_index=True)


def _interactions_text(table: pd.DataFrame) -> str:
    if "negative" in table:
        marked = table["activity"].mask(table["negative"].astype(bool), table["activity"] + " (-)")
        table = table.assign(activity=marked).drop(columns="negative")
    return _edges_text(table)


def _pathway_sets_text(table: pd.DataFrame) -> str:
    members = table.groupby(["pathway", "title"], sort=False, dropna=False)["metabolite"]
    lines = pd.DataFrame([[*key, *names] for key, names in members])
    return lines.to_csv(sep="\t", index=False, header=False, lineterminator="\n")


def _edges_text(table: pd.DataFrame) -> str:
    return table.to_csv(sep="\t", index=False, lineterminator="\n")


class MicrobeMetaboliteInteractionsFormat(model.TextFileFormat):
    def _validate_(self, level: str) -> None:
        read_interactions(self.path)


class MetabolitePathwaySetsFormat(model.TextFileFormat):
    def _validate_(self, level: str) -> None:
        read_pathway_sets(self.path)


class MetabolitePathwayEdgesFormat(model.TextFileFormat):
    def _validate_(self, level: str) -> None:
        read_pathway_edges(self.path)


MicrobeMetaboliteInteractionsDirFmt = model.SingleFileDirectoryFormat(
    "MicrobeMetaboliteInteractionsDirFmt", "interactions.tsv", MicrobeMetaboliteInteractionsFormat
)
MetabolitePathwaySetsDirFmt = model.SingleFileDirectoryFormat(
    "MetabolitePathwaySetsDirFmt", "pathways.gmt", MetabolitePathwaySetsFormat
)
MetabolitePathwayEdgesDirFmt = model.SingleFileDirectoryFormat(
    "MetabolitePathwayEdgesDirFmt", "edges.tsv", MetabolitePathwayEdgesFormat
)


def _register_file(
    registry: Registry,
    semantic_type: Any,
    directory_format: Any,
    read: Callable[[Path], pd.DataFrame],
    to_text: Callable[[pd.DataFrame], str],
    description: str,
) -> None:
    file_format = directory_format.file.format

    def write(table: pd.DataFrame) -> Any:
        file = file_format()
        Path(str(file.path)).write_text(to_text(table), encoding="utf-8")
        return file

    registry.plugin.register_semantic_types(semantic_type)
    registry.plugin.register_formats(file_format, directory_format)
    registry.plugin.register_artifact_class(semantic_type, directory_format, description)
    registry.transformer(file_format, pd.DataFrame, lambda file: read(file.path))
    registry.transformer(pd.DataFrame, file_format, write)


def register(registry: Registry) -> None:
    _register_file(
        registry,
        MicrobeMetaboliteInteractions,
        MicrobeMetaboliteInteractionsDirFmt,
        read_interactions,
        _interactions_text,
        "What organisms consume, produce or degrade, such as the NJC19 table.",
    )
    _register_file(
        registry,
        MetabolitePathwaySets,
        MetabolitePathwaySetsDirFmt,
        read_pathway_sets,
        _pathway_sets_text,
        "The metabolites of each pathway, as a GMT file.",
    )
    _register_file(
        registry,
        MetabolitePathwayEdges,
        MetabolitePathwayEdgesDirFmt,
        read_pathway_edges,
        _edges_text,
        "The pairs of metabolites that each pathway joins directly.",
    )
