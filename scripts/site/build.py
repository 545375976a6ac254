"""Builds the manual as a site, and fails on any warning. `make docs` runs this.

The pages are copied to a folder that is laid out like the project, so that one link works both in
the repository and on the site. The reference and fresh figures are added there.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import yaml
from sphinx.cmd.build import build_main

from scripts.site.figures import draw_figures, run_tutorials
from scripts.site.reference import write_reference
from tests.support import pages

ROOT = Path(__file__).resolve().parents[2]
SETTINGS = ROOT / "docs/site"


def gather_pages(folder: Path) -> None:
    not_pages = shutil.ignore_patterns("site", "__pycache__")
    for name in ("docs", "benchmarks"):
        shutil.copytree(ROOT / name, folder / name, ignore=not_pages)
    for name in ("CHANGELOG.md", "CONTRIBUTING.md", "CITATION.cff", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    # Pages link to the benchmarks' long tables, which stay out of the sidebar.
    for table in (folder / "benchmarks").rglob("*.md"):
        table.write_bytes(b"---\norphan: true\n---\n" + table.read_bytes())
    front_page = (ROOT / "README.md").read_text(encoding="utf-8") + sidebar()
    (folder / "index.md").write_text(front_page, encoding="utf-8")


def sidebar() -> str:
    headings = yaml.safe_load((SETTINGS / "navigation.yml").read_text(encoding="utf-8"))
    return "".join(
        "\n".join(["", "```{toctree}", ":hidden:", f":caption: {heading}", "", *paths, "```", ""])
        for heading, paths in headings.items()
    )


def check_search(site: Path) -> None:
    """Opens the site from disk with no network, and looks for an action."""
    with pages.browser_tab() as tab:
        tab.goto(f"{(site / 'search.html').as_uri()}?q=differential+abundance")
        tab.wait_for_selector("#search-results a[href*='nonlinear/associate']")
        if tab.problems:
            raise SystemExit(f"The site does not work offline: {tab.problems}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--site", type=Path, default=ROOT / "build/site", help="where to put it")
    figures = parser.add_mutually_exclusive_group()
    figures.add_argument("--tutorials", type=Path, help="a folder in which they have been run")
    figures.add_argument("--stored-figures", action="store_true", help="use the repository's")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as work:
        source, built = Path(work, "source"), Path(work, "built")
        gather_pages(source)
        write_reference(SETTINGS, source / "reference")
        if not options.stored_figures:
            draw_figures(options.tutorials or run_tutorials(Path(work, "demo")), source / "docs")
        strictly = ["--quiet", "--fail-on-warning", "--doctree-dir", f"{work}/trees"]
        if build_main([*strictly, "--conf-dir", str(SETTINGS), str(source), str(built)]):
            raise SystemExit("The manual has the faults above.")
        check_search(built)
        shutil.copytree(built, options.site, dirs_exist_ok=True)
    print(f"The manual is at {options.site.resolve() / 'index.html'}")


if __name__ == "__main__":
    main()
