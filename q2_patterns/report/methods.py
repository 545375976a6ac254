"""Short paragraphs of methods that can be pasted into a paper, with the works that they cite."""

import re
from collections.abc import Mapping, Sequence

import qiime2
from qiime2.plugin import Citations

from q2_patterns import __version__
from q2_patterns.report.blocks import Block, Methods
from q2_patterns.report.design import design_methods
from q2_patterns.study import Record

_CITED = re.compile(r"\[(@\w+(?:; @\w+)*)\]")
_QIIME = {
    "author": "Bolyen, Evan and Rideout, Jai Ram and others",
    "year": "2019",
    "title": "Reproducible, interactive, scalable and extensible microbiome data science using "
    "QIIME 2",
    "journal": "Nature Biotechnology",
    "doi": "10.1038/s41587-019-0209-9",
}


def methods_blocks(
    paragraphs: Sequence[tuple[str, str]], records: Sequence[Record], plugin: str
) -> list[Block]:
    """The findings' titled paragraphs, and then those on the design and the software.

    Parameters
    ----------
    paragraphs
        Titles and texts, which cite as [@key]. A text that repeats is given once.
    records
        Of the steps that the page shows.
    plugin
        The one whose bibliography is cited.

    Returns
    -------
    list of Block
    """
    bibliography = Citations.load("citations.bib", package=f"q2_{plugin}")
    entries = {"qiime2": _QIIME} | {
        key: {name: re.sub("[{}]", "", value) for name, value in citation.fields.items()}
        for key, citation in bibliography.items()
    }
    cited: dict[str, Mapping[str, str]] = {}

    def in_text(match: re.Match) -> str:
        keys = re.findall(r"\w+", match[1])
        if not set(keys) <= set(entries):  # A user's label that only looks like a citation.
            return match[0]
        cited.update({key: entries[key] for key in keys})
        return "(" + "; ".join(f"{_authors(cited[k])} {cited[k]['year']}" for k in keys) + ")"

    software = (
        f"The analysis used the {plugin} plugin of q2-patterns {__version__} in QIIME 2 "
        f"{qiime2.__version__} [@qiime2]."
    )
    titles: dict[str, str] = {}
    design = "Study design", design_methods(*records)
    for title, paragraph in (*paragraphs, design, ("Software", software)):
        if paragraph.strip():
            titles.setdefault(_CITED.sub(in_text, paragraph.strip()), title)
    written = [(title, paragraph) for paragraph, title in titles.items()]
    return [Methods(written, sorted(map(_reference, cited.values())))]


def _authors(entry: Mapping[str, str]) -> str:
    authors = [author.split(",")[0] for author in entry["author"].split(" and ")]
    few = len(authors) <= 2 and "others" not in authors
    return " & ".join(authors) if few else f"{authors[0]} et al."


def _reference(entry: Mapping[str, str]) -> str:
    source = entry.get("journal") or entry["booktitle"]
    return f"{_authors(entry)} ({entry['year']}). {entry['title']}. {source}. doi:{entry['doi']}"
