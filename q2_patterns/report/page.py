"""Writes sections as one self-contained page."""

import base64
import gzip
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from q2_patterns import __version__
from q2_patterns.report.blocks import (
    Block,
    Download,
    Exhibit,
    Figure,
    Section,
    Stats,
    Table,
    Widget,
)
from q2_patterns.report.colors import COLORS, GREY, study_colors
from q2_patterns.report.escaping import plain, spreadsheet_tsv, with_code
from q2_patterns.report.tables import COMMON_MEANINGS, flat, headers, table_content, with_lineages
from q2_patterns.report.terms import Glossary
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.study import Record

# A table's further rows are in a file that is read when the reader sorts, finds or pages so far.
ROWS_AT_FIRST = 500
_ASSETS = Path(__file__).with_name("assets")


def write_page(
    output_dir: str,
    title: str,
    sections: Sequence[Section],
    record: Record,
    taxonomy: pd.Series | None = None,
) -> None:
    """Writes `index.html` with every script, style and download that it needs.

    Parameters
    ----------
    output_dir, title, sections
        Of the page.
    record
        It gives the classes, and the reference among them.
    taxonomy
        Lineages by feature id, which tables of features gain.
    """
    import jinja2
    from plotly.offline import get_plotlyjs

    site = _Site(Path(output_dir))
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("q2_patterns.report", "assets"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.globals.update(site=site, headers=headers, kind=lambda b: type(b).__name__)
    templates.filters.update(code=with_code, with_lineages=lambda t: with_lineages(t, taxonomy))
    page = templates.get_template("page.html")
    site.write("index.html", page.render(title=title, sections=sections, version=__version__))

    classes = {"title": record.column, "colors": list(study_colors(record).items())}
    content: dict[str, Any] = {"colors": COLORS, "grey": GREY, "classes": classes}
    drawn = {"figures": site.figures, "tables": site.tables}
    script = _script("page", "figure", "plot", *site.viewers)
    # The reader's edits are kept under the id, and fit only these figures in this script.
    content["id"] = fingerprint(title, _json(site.figures), classes, script)
    site.write("assets/data.js", f"const PAGE = {_json(content | drawn)};\n")
    site.write("assets/plotly.min.js", get_plotlyjs())
    site.write("assets/page.css", (_ASSETS / "page.css").read_text(encoding="utf-8"))
    site.write("assets/page.js", script)


def _script(*folders: str) -> str:
    """The folders' scripts as one. They only declare things until the page has loaded."""
    paths = (path for folder in folders for path in sorted((_ASSETS / folder).glob("*.js")))
    return "\n".join(['"use strict";', *(path.read_text(encoding="utf-8") for path in paths)])


class _Site:
    """The files of a page, written as its template meets the blocks that need them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.figures: list[dict[str, Any]] = []
        self.tables: list[dict[str, Any]] = []
        self.viewers: list[str] = []
        self._glossary = Glossary()
        self._n_packed = 0

    def write(self, name: str, text: str) -> None:
        path = self._folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="")

    def download(self, download: Download) -> str:
        """Writes a file under a name that is still free, and gives its address."""
        wanted = Path("downloads", download.filename)
        path, copy = wanted, 1
        while (self._folder / path).exists():
            copy += 1
            path = wanted.with_stem(f"{wanted.stem}-{copy}")
        content = download.content
        self.write(
            str(path), content if isinstance(content, str) else spreadsheet_tsv(flat(content))
        )
        return path.as_posix()

    def packed(self, text: str) -> str:
        """Writes `text` as a script, the one kind of file that a page on disk can read."""
        self._n_packed += 1
        address = f"assets/download-{self._n_packed}.js"
        data = base64.b64encode(gzip.compress(text.encode(), compresslevel=3, mtime=0)).decode()
        self.write(address, f'document.currentScript.packed = "{data}";\n')
        return address

    def numbers(self, exhibit: Exhibit) -> str:
        return self.download(Download(f"{exhibit.name}.tsv", "TSV", exhibit.data))

    def meanings(self, exhibit: Exhibit) -> list[tuple[str, str]]:
        known = {**COMMON_MEANINGS, **exhibit.meanings}
        names = [str(name) for name in flat(exhibit.data.head(0)).columns]
        if "*" in known and any(name not in known for name in names):
            names = [*(name for name in names if name in known), "*"]
        return [("other columns" if name == "*" else name, known.get(name, "")) for name in names]

    def figure(self, block: Figure | Widget) -> int:
        if isinstance(block, Figure):
            script, content = "plot", plain(vars(block.plot), escape=True)
        else:
            script, content = block.script, plain(block.content)
            if script not in self.viewers:
                self.viewers.append(script)
        self.figures.append({"name": block.name, "script": script, "content": content})
        return len(self.figures) - 1

    def table(self, block: Table) -> int:
        number, total = len(self.tables), len(block.data)
        self.tables.append({"total": total, "content": table_content(block, ROWS_AT_FIRST)})
        if total > ROWS_AT_FIRST:
            whole = _json(table_content(block, total))
            self.write(f"assets/table-{number}.js", f"PAGE.tables[{number}].content = {whole};\n")
        return number

    def new_terms(self, blocks: Sequence[Block]) -> dict[str, str]:
        return self._glossary.new_in(" ".join(map(_wording, blocks)))

    def folded(self, caller: Callable[[], str]) -> str:
        with self._glossary.folded():
            return caller()


def _wording(block: Block) -> str:
    """What a block says in our own words, which may hold terms."""
    if isinstance(block, Stats):
        return " ".join(f"{stat.label} {stat.detail}" for stat in block.stats)
    if not isinstance(block, Exhibit):
        return getattr(block, "text", "")
    labels = headers(block) if isinstance(block, Table) else []
    if isinstance(block, Figure):
        axes = (block.plot.layout.get(axis, {}) for axis in ("xaxis", "yaxis"))
        labels = [axis.get("title", {}).get("text", "") for axis in axes]
    return " ".join([block.title, *labels, block.caption])


def _json(content: Any) -> str:
    return json.dumps(content, separators=(",", ":"))
