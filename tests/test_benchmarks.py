import shutil
from pathlib import Path

from benchmarks import tables
from benchmarks.__main__ import benchmarks_by_table


def test_every_benchmark_loads_and_every_row_of_the_tables_names_one():
    by_table = benchmarks_by_table()
    assert set(by_table) == {"peers", "waits", "survey", "threads", "growth"}
    for table in ("peers", "waits", "threads"):
        named = {line["benchmark"].strip("`") for line in tables.read(tables.SPEED, table)}
        assert named and named <= set(by_table[table])


def test_a_benchmark_run_alone_replaces_its_own_rows_or_column(monkeypatch, tmp_path):
    growth = Path(shutil.copy(tables.BY_ACTION["growth"], tmp_path))
    monkeypatch.setitem(tables.BY_ACTION, "growth", growth)
    monkeypatch.setattr(tables, "SPEED", Path(shutil.copy(tables.SPEED, tmp_path)))
    monkeypatch.setattr(tables, "machine", lambda: "A machine.")

    for benchmark, task in (("two", "b"), ("one", "a"), ("two", "c")):
        tables.record("peers", benchmark, [{"task": task, "note": ""}], ["one", "two"])
    assert [line["task"] for line in tables.read(tables.SPEED, "peers")] == ["a", "c"]

    *_, last = before = tables.read(growth, "growth")
    size = list(last)[1]
    lines = [{"action": line["action"], size: "1 s, 0.4 GB"} for line in before]
    lines[-1][size] = "12,000 s, 0.4 GB"
    tables.record("growth", "usual", lines, ["usual"])
    assert len(tables.read(growth, "growth")) == len(before)
    assert tables.read(growth, "growth")[-1] == last | lines[-1]
