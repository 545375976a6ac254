"""Keeps measured lines in Markdown pages, each table between `<!-- name -->` and `<!-- end -->`.

The page is the only record, so a benchmark that is run alone replaces just its own part.
"""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).parent
SPEED = HERE / "speed.md"
# These tables have a page each, with a line for every action and columns for each benchmark.
BY_ACTION = {name: HERE / "scale" / f"{name}.md" for name in ("survey", "growth")}

Line = dict[str, str]


def record(table: str, benchmark: str, lines: list[Line], order: list[str]) -> None:
    """`order` lists the table's benchmarks; the rows of any other are dropped."""
    if page := BY_ACTION.get(table):
        write(page, table, markdown(with_columns(read(page, table), lines)))
    else:
        write(SPEED, table, markdown(with_rows(read(SPEED, table), benchmark, lines, order)))
    write(SPEED, "machine", machine())


def with_rows(old: list[Line], benchmark: str, new: list[Line], order: list[str]) -> list[Line]:
    rows = {name: [line for line in old if line["benchmark"] == f"`{name}`"] for name in order}
    rows[benchmark] = [line | {"benchmark": f"`{benchmark}`"} for line in new]
    return [line for lines in rows.values() for line in lines]


def with_columns(old: list[Line], new: list[Line]) -> list[Line]:
    """The new lines' actions, each with the columns that other benchmarks gave it."""
    known, blank = {line["action"]: line for line in old}, dict.fromkeys(old[0], "")
    return [known.get(line["action"], blank) | line for line in new]


def markdown(lines: list[Line]) -> str:
    columns = list(dict.fromkeys(column for line in lines for column in line))
    cells = [[line.get(column, "").strip() for column in columns] for line in lines]
    return "\n".join(f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *cells))


def read(page: Path, name: str) -> list[Line]:
    text = _slot(name).search(page.read_text())[1]
    header, _, *rows = (line[2:-2].split(" | ") for line in text.strip().splitlines())
    return [dict(zip(header, row, strict=True)) for row in rows]


def write(page: Path, name: str, text: str) -> None:
    filled = f"<!-- {name} -->\n\n{text}\n\n<!-- end -->"
    page.write_text(_slot(name).sub(lambda _: filled, page.read_text()))


def _slot(name: str) -> re.Pattern:
    return re.compile(f"<!-- {name} -->(.*?)<!-- end -->", re.DOTALL)


def machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    libraries = ", ".join(f"{name} {version(name)}" for name in ("qiime2", "numpy", "numba"))
    return (
        f"{processor[1] if processor else platform.machine()}, {os.cpu_count()} cores, "
        f"{memory:.0f} GiB; Python {platform.python_version()}, {libraries}."
    )
