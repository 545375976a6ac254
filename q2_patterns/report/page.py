"""Writes sections as one self-contained page."""

import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd

from q2_patterns import __version__
from q2_patterns.report.blocks import Download, Exhibit, Figure, Section, Table, Widget
from q2_patterns.report.escaping import plain, spreadsheet_tsv
from q2_patterns.report.plots import GREY, PALETTE
from q2_patterns.report.text import cell

COMMON_MEANINGS = {
    "id": "The id, exactly as in the input.",
    "feature": "The feature's id, exactly as in the table.",
    "name": "A readable name: the deepest named rank, or a short id.",
    "class": "The class.",
    "model": "The model.",
    "metric": "The score that the row gives.",
    "lower": "The lower end of the 95% interval.",
    "upper": "The upper end of the 95% interval.",
    "chance": "What predictions unrelated to the classes would score.",
}


def write_page(output_dir: str, title: str, sections: Sequence[Section]) -> None:
    """Writes `index.html` with every script, style and download that it needs."""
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
    templates.globals.update(site=site, kind=lambda block: type(block).__name__)
    page = templates.get_template("page.html")
    site.write("index.html", page.render(title=title, sections=sections, version=__version__))

    content = {"palette": PALETTE, "grey": GREY, "figures": site.figures}
    site.write("assets/data.js", f"const PAGE = {json.dumps(content, separators=(',', ':'))};\n")
    site.write("assets/plotly.min.js", get_plotlyjs())
    for name in ("page.css", "page.js", *site.scripts):
        asset = files("q2_patterns.report").joinpath("assets").joinpath(name)
        site.write(f"assets/{name}", asset.read_text(encoding="utf-8"))


class _Site:
    """The files of a page, written as its template meets the blocks that need them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.figures: list[dict[str, Any]] = []
        self.scripts: list[str] = []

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
            str(path), content if isinstance(content, str) else spreadsheet_tsv(_flat(content))
        )
        return path.as_posix()

    def numbers(self, exhibit: Exhibit) -> str:
        return self.download(Download(f"{exhibit.name}.tsv", "TSV", exhibit.data))

    def meanings(self, exhibit: Exhibit) -> list[tuple[str, str]]:
        known = {**COMMON_MEANINGS, **exhibit.meanings}
        names = [str(name) for name in _flat(exhibit.data.head(0)).columns]
        if "*" in known and any(name not in known for name in names):
            names = [*(name for name in names if name in known), "*"]
        return [("other columns" if name == "*" else name, known.get(name, "")) for name in names]

    def figure(self, block: Figure | Widget) -> int:
        if isinstance(block, Figure):
            script, content = "plot", plain(vars(block.plot), escape=True)
        else:
            script, content = block.script, plain(block.content)
            if f"{script}.js" not in self.scripts:
                self.scripts.append(f"{script}.js")
        self.figures.append({"name": block.name, "script": script, "content": content})
        return len(self.figures) - 1

    def table(self, block: Table) -> list[dict[str, Any]]:
        """The shown columns, each with its header and its cells."""
        rows = _flat(block.data.head(block.max_rows))
        columns = [
            (name, values)
            for name, values in rows.items()
            if block.shown is not None or name not in block.hover.values()
        ]
        if block.shown is not None:
            columns = [(name, dict(columns)[name]) for name in block.shown]
        # Any other header may be users' text, which is shown as it is.
        explained = {*COMMON_MEANINGS, *block.meanings}
        return [
            {
                "header": str(name).replace("_", " ") if name in explained else str(name),
                "numeric": values.dtype.kind in "iuf",
                "raw": values.tolist(),
                "text": [cell(value) for value in values],
                "hover": rows[block.hover[name]].tolist() if name in block.hover else None,
            }
            for name, values in columns
        ]


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    return table.reset_index(drop=table.index.name is None, allow_duplicates=True)
