import importlib.util
import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.support import data, pages

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    max_examples=25,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def _do_without(reason):
    # CI must run everything, so there a missing piece is a failure.
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    """The real data sets and the original programs' answers, beside the checkout."""
    if not data.SHARED.is_dir():
        _do_without("needs the data and reference answers in ../shared")
    return data


@pytest.fixture(scope="session")
def tab():
    if importlib.util.find_spec("playwright") is None:
        _do_without("needs the Python package playwright")
    if pages.CHROMIUM is None:
        _do_without("needs chromium on the PATH")
    with pages.browser_tab() as page:
        yield page


@pytest.fixture(scope="session")
def rsvg_convert():
    if shutil.which("rsvg-convert") is None:
        _do_without("needs rsvg-convert on the PATH")


@pytest.fixture
def open_page(tab, tmp_path_factory):
    """Opens a Visualization, or a folder with an index.html, and checks that it is sound."""
    tab.problems.clear()
    yield lambda visualization: pages.open_page(tab, visualization, tmp_path_factory.mktemp("page"))
    assert tab.problems == []


@pytest.fixture
def show(tmp_path, open_page):
    """Opens a page of the given blocks."""
    return lambda *blocks, **study: open_page(pages.write_blocks(tmp_path, *blocks, **study))
