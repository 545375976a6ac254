"""Compares what two runs stored."""

import tempfile
from pathlib import Path


def payload(result):
    """The bytes of each file in an artifact or visualization, without its provenance."""
    with tempfile.TemporaryDirectory() as folder:
        result.export_data(folder)
        paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def assert_same_outputs(outputs, expected):
    assert outputs.keys() == expected.keys()
    for name, result in outputs.items():
        found, wanted = payload(result), payload(expected[name])
        assert [file for file in found | wanted if found.get(file) != wanted.get(file)] == [], name
