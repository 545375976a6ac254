"""Redraws the manual's pictures of reports: python -m scripts.tutorial_figures <the demo's folder>.

It first runs the tutorials' commands there, so the folder must be fresh from `make demo`.
"""

import os
import sys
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
    "second-scores": ("second-scores", ANSWER),
    "rules": ("rules", ".card:has(.drawing)"),
    "card": ("rules", ".row:has(h3:has-text('Points towards'))"),
} | {name: (name, ANSWER) for name in FIRST_SCREENS}
CLOSE_FOLDS = "document.querySelectorAll('details').forEach((fold) => { fold.open = false; })"


def main(demo: str) -> None:
    os.chdir(demo)
    for tutorial in tutorials.TUTORIALS:
        tutorials.follow(tutorial)
    with pages.browser_tab() as tab, tempfile.TemporaryDirectory() as folder:
        for name, (report, part) in PICTURES.items():
            visualization = qiime2.Visualization.load(f"{report}.qzv")
            page = pages.open_page(tab, visualization, Path(folder, name))
            page.evaluate(CLOSE_FOLDS)
            box = page.locator(part).first.bounding_box()
            top = 0 if part == ANSWER else box["y"]
            clip = {"x": 0, "y": top, "width": 1200, "height": box["y"] + box["height"] + 3 - top}
            file = "report.png" if name == "explore" else f"tutorials/figures/{name}.png"
            page.screenshot(path=tutorials.DOCS / file, full_page=True, clip=clip)


if __name__ == "__main__":
    main(sys.argv[1])
