"""Writes measured lines into a page, between `<!-- name -->` and `<!-- end -->`."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

import pandas as pd


def markdown(lines: list[dict[str, str]]) -> str:
    """A table. Lines with the same first cell become one, so several runs can fill its columns."""
    frame = pd.DataFrame(lines)
    if frame.isna().any(axis=None):
        frame = frame.groupby(frame.columns[0], sort=False, as_index=False).first().fillna("")
    rows = [list(frame.columns), ["---"] * frame.shape[1], *frame.to_numpy()]
    return "\n".join(f"| {' | '.join(cell.strip() for cell in row)} |" for row in rows)


def machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    libraries = ", ".join(f"{name} {version(name)}" for name in ("qiime2", "numpy", "numba"))
    return (
        f"{processor[1] if processor else platform.machine()}, {os.cpu_count()} cores, "
        f"{memory:.0f} GiB; Python {platform.python_version()}, {libraries}."
    )


def rewrite(page: Path, lines: list[tuple[str, dict[str, str]]]) -> None:
    def filled(slot: re.Match) -> str:
        name = slot[1]
        cells = [cells for table, cells in lines if table == name]
        text = machine() if name == "machine" else markdown(cells)
        return f"<!-- {name} -->\n\n{text}\n\n<!-- end -->"

    page.write_text(re.sub(r"<!-- (\w+) -->.*?<!-- end -->", filled, page.read_text(), flags=re.S))
