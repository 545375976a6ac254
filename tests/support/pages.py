"""Opens reports in headless Chromium, offline.

To look at one: python -m tests.support.pages report.qzv picture.png
"""

import itertools
import shutil
import sys
import tempfile
import time
import zipfile
from collections import deque
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from q2_patterns.report import Section
from q2_patterns.report.page import write_page
from q2_patterns.study import Record

LAPTOP = {"width": 1200, "height": 800}
# Chromium silently drops a page's eleventh download within a second, which a fast machine reaches.
_recent_downloads = deque(maxlen=10)


CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")


@contextmanager
def browser_tab():
    """One Playwright page for all reports. `page.problems` gathers what goes wrong."""
    # Imported here, so that tests which open no page run without it.
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic", "--disable-3d-apis"]
        )
        page = browser.new_page(viewport=LAPTOP, offline=True)
        # At one address, plotly.js is compiled once, which is most of the time that a page takes.
        page.stage, page.problems = Path(folder, "report"), []
        note = page.problems.append
        page.on("console", lambda message: message.type == "error" and note(message.text))
        page.on("pageerror", lambda error: note(str(error)))
        page.on("dialog", lambda dialog: (note(f"dialog: {dialog.message}"), dialog.dismiss()))
        # A link that saves a file counts as a navigation that failed.
        page.on("requestfailed", lambda sent: sent.is_navigation_request() or note(sent.url))
        page.on("request", lambda request: request.url.startswith("http") and note(request.url))
        yield page
        browser.close()


def open_page(page, visualization, folder):
    """Shows a report in the tab, in place of the last one, with every figure drawn."""
    if isinstance(visualization, Path):
        folder = visualization
    else:
        visualization.export_data(str(folder))
    if page.url != "about:blank":  # One test's edits must not reach another's page.
        page.evaluate("localStorage.clear()")
    page.folder = folder
    page.stage.unlink(missing_ok=True)
    page.stage.symlink_to(folder)
    page.goto((page.stage / "index.html").as_uri(), timeout=120_000)
    assert page.evaluate("PAGE.figures.length") == page.locator(".drawing").count()
    page.evaluate("document.querySelectorAll('details.more').forEach((d) => { d.open = true; })")
    assert page.problems == []
    wait_until_drawn(page)

    assert page.locator(".drawing:not(:has(svg))").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= LAPTOP["width"]
    assert page.locator(".meanings dt:has(+ dd:empty)").all_text_contents() == [], "not explained"
    for address in page.eval_on_selector_all(
        "a[download]", "links => links.map((link) => link.getAttribute('href'))"
    ):
        assert (folder / address).stat().st_size > 0
    assert page.problems == []
    return page


def wait_until_drawn(page):
    waiting = ".drawing:not([data-state=drawn], details:not([open]) *)"
    page.wait_for_function(f"!document.querySelector('{waiting}')")


def download(page, button):
    """The name and the text of the file that a click on `button` saves."""
    if len(_recent_downloads) == _recent_downloads.maxlen:
        time.sleep(max(0, _recent_downloads[0] + 1.1 - time.monotonic()))
    with page.expect_download() as started:
        button.click()
    _recent_downloads.append(time.monotonic())
    return started.value.suggested_filename, Path(started.value.path()).read_bytes().decode()


def download_svg(page, figure=0):
    return download(page, page.locator("button.svg").nth(figure))[1]


def svg_texts(page, figure=0):
    drawing = ElementTree.fromstring(download_svg(page, figure))
    return {"".join(text.itertext()) for text in drawing.iterfind(".//{*}text")}


# Of each text in an SVG, the corners of its letters' box.
_TEXT_CORNERS = """(saved) => {
  const svg = new DOMParser().parseFromString(saved, "image/svg+xml").documentElement;
  const [, , width, height] = svg.getAttribute("viewBox").split(" ").map(Number);
  svg.setAttribute("width", width);
  svg.setAttribute("height", height);
  document.body.append(svg);
  const texts = [...svg.querySelectorAll("text")].filter((text) => text.textContent.trim());
  const corners = texts.map((text) => {
    const box = text.getBBox();
    const [left, right] = [box.x + 1, box.x + box.width - 1];
    const [top, bottom] = [box.y + 2, box.y + box.height - 2];
    return [[left, top], [right, top], [right, bottom], [left, bottom]]
      .map(([x, y]) => new DOMPoint(x, y).matrixTransform(text.getCTM()))
      .map(({ x, y }) => [x, y]);
  });
  svg.remove();
  return [[width, height], texts.map((text) => text.textContent), corners];
}"""


def illegible_texts(page, svg):
    """The texts of a saved figure that its edge cuts, or that touch another."""
    size, texts, corners = page.evaluate(_TEXT_CORNERS, svg)
    boxes = np.array(corners)
    is_cut = ((boxes < 0) | (boxes > size)).any(axis=(1, 2))
    # Two boxes lie apart if their shadows do, along a side of either.
    sides = np.diff(boxes[:, :3], axis=1)
    shadows = np.einsum("isd,jcd->ijsc", sides, boxes)
    own = np.einsum("isd,icd->isc", sides, boxes)[:, None]
    is_apart = ((shadows.min(3) >= own.max(3)) | (shadows.max(3) <= own.min(3))).any(axis=2)
    touches = ~(is_apart | is_apart.T | np.eye(len(texts), dtype=bool)).all(axis=1)
    return list(itertools.compress(texts, is_cut | touches))


def write_blocks(folder, *blocks, record=None, taxonomy=None):
    sections = [Section("Answer", blocks)]
    write_page(str(folder), "<i>Title", sections, record or Record(), taxonomy)
    return folder


def screenshot(archive, picture):
    """Saves the page in pictures 1,600 pixels tall, numbered from 1, and gives their paths."""
    with tempfile.TemporaryDirectory() as folder, browser_tab() as tab:
        with zipfile.ZipFile(archive) as packed:
            packed.extractall(folder)
        page = open_page(tab, next(Path(folder).glob("*/data")), None)
        height = page.evaluate("document.documentElement.scrollHeight")
        paths = []
        for number, top in enumerate(range(0, height, 1600), start=1):
            paths.append(picture.with_stem(f"{picture.stem}-{number}"))
            clip = {"x": 0, "y": top, "width": LAPTOP["width"], "height": min(1600, height - top)}
            page.screenshot(path=paths[-1], full_page=True, clip=clip)
        return paths


if __name__ == "__main__":
    print(*screenshot(Path(sys.argv[1]), Path(sys.argv[2])), sep="\n")
