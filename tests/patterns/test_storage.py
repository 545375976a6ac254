import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from qiime2.plugin import ValidationError

from q2_patterns.artifacts.formats import ResultDirectoryFormat, as_metadata
from q2_patterns.runtime.stored import require_columns
from q2_patterns.study import LeftOut, Record
from tests.support.build import AWKWARD_TEXT


@dataclass(frozen=True)
class Stored:
    table: pd.DataFrame
    record: Record
    arrays: dict[str, np.ndarray]
    best: float | None = None

    def __post_init__(self):
        require_columns(self.table, "things", "text")


class StoredDirFmt(ResultDirectoryFormat):
    result = Stored


def stored(texts=("a", "b"), value=0.1):
    table = pd.DataFrame(
        {"text": texts, "real": value, "whole": 2**62 + 1, "flag": True},
        index=pd.Index(texts, name="id", dtype=object),
    ).astype({"text": object})
    table.insert(1, f"{texts[0]} column" if texts else "id", 1.5)
    record = Record(left_out=(LeftOut("sample", "with no reads", tuple(texts)),))
    arrays = {"../up": np.arange(6, dtype=np.float32).reshape(2, 3), "ids": np.array(texts, object)}
    return Stored(table, record, arrays, value)


def reopened(directory):
    return StoredDirFmt(directory.path, mode="r")


@given(
    texts=st.lists(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"))),
    value=st.floats(),
)
@example(texts=[*AWKWARD_TEXT, "", "nan", " a\tb\r\nc\r", '"'], value=0.1 + 0.2)
@example(texts=[], value=float("nan"))
def test_everything_comes_back_exactly(texts, value):
    before = stored(texts, value)
    directory = reopened(StoredDirFmt.holding(before))
    directory.validate("max")
    after = directory.read()
    pd.testing.assert_frame_equal(after.table, before.table, check_exact=True)
    assert after.record == before.record
    np.testing.assert_equal(after.best, value)
    np.testing.assert_equal(after.arrays, before.arrays)
    assert after.arrays["../up"].dtype == np.float32


def edit_manifest(change):
    def edit(folder):
        manifest = json.loads((folder / "result.json").read_text())
        change(manifest)
        (folder / "result.json").write_text(json.dumps(manifest))

    return edit


def edit_table(old, new):
    return lambda folder: (folder / "table.tsv").write_text(
        (folder / "table.tsv").read_text().replace(old, new)
    )


def pickle_an_array(folder):
    np.save(folder / "arrays.0.npy", np.array([{}], dtype=object), allow_pickle=True)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (edit_manifest(lambda m: m.update(version=2)), "Upgrade q2-patterns"),
        (edit_manifest(lambda m: m.update(format="Other")), "holds a Other"),
        (edit_manifest(lambda m: m["content"].pop("record")), "record"),
        (edit_manifest(lambda m: m["content"].update(best="high")), "'high' for best"),
        (edit_manifest(lambda m: m["content"]["table"].update(rows=3)), "2 rows, not 3"),
        (edit_table("0.1", "much"), "much"),
        (edit_table("real", "fake"), "header"),
        (lambda folder: (folder / "table.tsv").unlink(), "table.tsv"),
        (pickle_an_array, "allow_pickle"),
    ],
)
def test_damage_fails_validation(damage, message):
    directory = StoredDirFmt.holding(stored())
    damage(Path(str(directory.path)))
    with pytest.raises(ValidationError, match=message):
        reopened(directory).validate("max")


def test_an_old_version_opens_through_its_migrations():
    @dataclass(frozen=True)
    class Renamed:
        things: pd.DataFrame
        record: Record
        total: float

    def rename_the_table(payload):
        payload.content["things"] = payload.read("table", pd.DataFrame)
        del payload.content["table"], payload.content["arrays"]

    def add_a_total(payload):
        payload.content["total"] = payload.content.pop("best") * len(payload.content["things"])

    fields = {"result": Renamed, "migrations": (rename_the_table, add_a_total)}
    third = type("StoredDirFmt", (ResultDirectoryFormat,), fields)
    old = StoredDirFmt.holding(stored())
    opened = third(old.path, mode="r")
    opened.validate("min")
    opened.validate("max")
    pd.testing.assert_frame_equal(opened.read().things, stored().table)
    assert opened.read().total == 0.2
    new = third.holding(opened.read())
    assert third(new.path, mode="r").read().total == 0.2
    with pytest.raises(ValidationError, match="version 3.*Upgrade"):
        reopened(new).validate("min")


def test_a_field_with_a_default_may_be_absent():
    directory = StoredDirFmt.holding(stored())
    edit_manifest(lambda m: m["content"].pop("best"))(Path(str(directory.path)))
    assert reopened(directory).read().best is None


def test_ids_are_never_dropped_silently():
    result = stored()
    with pytest.raises(TypeError, match="give it a name"):
        StoredDirFmt.holding(replace(result, table=result.table.rename_axis(None)))


def test_metadata_view_keeps_text_as_text():
    table = pd.DataFrame({"cluster": ["01", ""], "kept": [True, False]}, index=["0012", "NA"])
    frame = as_metadata(table).to_dataframe()
    assert frame.fillna("missing").to_dict("index") == {
        "0012": {"cluster": "01", "kept": "true"},
        "NA": {"cluster": "missing", "kept": "false"},
    }
