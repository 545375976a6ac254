"""Artifacts that earlier releases stored must open, whole."""

import dataclasses
import json
import typing
import zipfile
from pathlib import Path

import pytest
import qiime2.sdk

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.runtime.stored import is_stored
from tests.support.compare import payload
from tests.support.examples import ACTIONS
from tests.support.stored import FOLDER, OWN_TYPES, path_of

# Their migrations move parts, or add a column.
RESHAPED = {
    "AssociationEffectsDirFmt-1",
    "PropertyValidationShardDirFmt-2",
    "RipperRuleSetDirFmt-1",
    "RipperShardDirFmt-1",
}
TYPE_OF = {directory_format.__name__: name for name, directory_format in OWN_TYPES.items()}


@pytest.fixture(params=sorted(FOLDER.glob("*.zip")), ids=lambda path: path.stem)
def artifact(request, tmp_path):
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    return qiime2.Artifact.import_data(TYPE_OF[request.param.stem.split("-")[0]], str(tmp_path))


def holds_all_of(new, old):
    if isinstance(old, dict):
        return all(key in new and holds_all_of(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds_all_of, new, old))
    return new == old


def is_somewhere_in(files, name, content):
    """An array may have another name, and a table further columns."""
    if name.endswith(".tsv"):
        rows = zip(files[name].splitlines(), content.splitlines(), strict=True)
        return all(new.startswith(old) for new, old in rows)
    return name == "result.json" or content in files.values()


@pytest.mark.parametrize("semantic_type", OWN_TYPES)
def test_each_type_has_a_kept_payload_and_is_documented(semantic_type):
    assert path_of(semantic_type).exists(), "run python -m tests.support.stored"
    page = (Path(__file__).parents[1] / "docs/formats.md").read_text(encoding="utf-8")
    assert f"`{semantic_type}`" in page


def test_a_kept_payload_opens_in_every_view_and_page_and_loses_nothing(artifact):
    artifact.validate("max")
    for view in qiime2.sdk.PluginManager().transformers[artifact.format]:
        assert isinstance(artifact.view(view), view)
    for action in ACTIONS.values():
        needed = {key: s for key, s in action.signature.inputs.items() if not s.has_default()}
        if isinstance(action, qiime2.sdk.Visualizer) and len(needed) == 1:
            ((key, spec),) = needed.items()
            if artifact.type <= spec.qiime_type:
                assert b"answer" in payload(action(**{key: artifact})[0])["index.html"]

    if issubclass(artifact.format, ResultDirectoryFormat):
        old = payload(artifact)
        new = payload(
            qiime2.Artifact.import_data(artifact.type, artifact.view(artifact.format.result))
        )
        stored, restored = (json.loads(files["result.json"]) for files in (old, new))
        if f"{stored['format']}-{stored['version']}" in RESHAPED:
            assert [name for name in old if not is_somewhere_in(new, name, old[name])] == []
            return
        assert holds_all_of(restored["content"], stored["content"])
        assert [n for n in old if n.endswith((".tsv", ".npy")) and new.get(n) != old[n]] == []


def dataclasses_in(kind):
    parts = typing.get_args(kind)
    if dataclasses.is_dataclass(kind):
        yield kind
        parts = typing.get_type_hints(kind).values()
    for part in parts:
        yield from dataclasses_in(part)


def test_every_dataclass_whose_fields_are_stored_is_marked():
    results = [f.result for f in OWN_TYPES.values() if issubclass(f, ResultDirectoryFormat)]
    found = {kind for result in results for kind in dataclasses_in(result)}
    assert found and [kind for kind in found if not is_stored(kind)] == []
