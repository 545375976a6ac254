"""Draws the manual's pictures of reports. Run as a module, it refreshes the repository's copies."""

import os
import subprocess
import tempfile
from pathlib import Path

import qiime2

from tests.support import pages, tutorials

ANSWER = "main > section:first-child"
FIRST_SCREENS = ("explore", "naive", "adjusted", "age", "age-model", "classify", "groups")
# Each picture's report, and the part of it that is shown.
PICTURES = {
    "network": ("network", "figure:has(.node)"),
    "time": ("time", "section:has(> h2:has-text('over time'))"),
    "metabolites": ("metabolites", ANSWER),
    "pairs": ("metabolites", ".row:has(h3:has-text('clearest pairs'))"),
    "second-scores": ("second-scores", ANSWER),
    "rules": ("rules", ".card:has(.drawing)"),
    "card": ("rules", ".row:has(h3:has-text('Points towards'))"),
} | {name: (name, ANSWER) for name in FIRST_SCREENS}
CLOSE_FOLDS = "document.querySelectorAll('details').forEach((fold) => { fold.open = false; })"


def run_tutorials(folder: Path) -> Path:
    """Runs the demo and then every tutorial in a new `folder`, and gives that folder."""
    subprocess.run([tutorials.DOCS.parent / "scripts/demo.sh", folder], check=True)
    before = Path.cwd()
    os.chdir(folder)
    try:
        for tutorial in tutorials.TUTORIALS:
            tutorials.follow(tutorial)
    finally:
        os.chdir(before)
    return folder


def draw_figures(reports: Path, docs: Path) -> None:
    """Replaces the pictures in `docs` by those of the reports in a folder of finished tutorials."""
    # A picture that is not drawn here is then missed, and cannot go stale unseen.
    for picture in docs.glob("tutorials/figures/*.png"):
        picture.unlink()
    with pages.browser_tab() as tab, tempfile.TemporaryDirectory() as folder:
        for name, (report, part) in PICTURES.items():
            visualization = qiime2.Visualization.load(str(reports / f"{report}.qzv"))
            page = pages.open_page(tab, visualization, Path(folder, name))
            page.evaluate(CLOSE_FOLDS)
            box = page.locator(part).first.bounding_box()
            top = 0 if part == ANSWER else box["y"]
            clip = {"x": 0, "y": top, "width": 1200, "height": box["y"] + box["height"] + 3 - top}
            file = "report.png" if name == "explore" else f"tutorials/figures/{name}.png"
            page.screenshot(path=docs / file, full_page=True, clip=clip)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        draw_figures(run_tutorials(Path(work)), tutorials.DOCS)
