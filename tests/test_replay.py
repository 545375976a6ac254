"""Provenance replay turns each pipeline's outputs into a script that gives them again."""

import re

import pytest
import qiime2

from q2_patterns.plugin import examples
from tests.support.compare import payload
from tests.support.examples import ACTIONS, PIPELINES, Recording

replay = pytest.importorskip(
    "qiime2.core.archive.provenance_lib", reason="this release of QIIME 2 has no replay"
)

IMPORT = re.compile(r"(\w+) = Artifact\.import_data\(\n.*\n +(<your data here>)")


def calls_behind(name, monkeypatch):
    """Those of the action's first example, with the earlier steps that it keeps out of sight."""
    uses = [Recording()]

    def recording():
        uses.insert(0, Recording())
        return uses[0]

    monkeypatch.setattr(examples, "ExecutionUsage", recording)
    next(iter(ACTIONS[name].examples.values()))(uses[-1])
    return [call for use in uses for call in use.calls]


def with_blanks_filled(script, calls, folder):
    """Replay leaves the user to give the imported files and the columns' names."""
    arguments = {key: value for call in calls for key, value in call.arguments.items()}

    def exported(match):
        key = re.search(rf"(\w+)=\[?{match[1]}\b", script)[1]
        artifact = arguments[key][0] if isinstance(arguments[key], list) else arguments[key]
        artifact.export_data(str(folder / key))
        return match[0].replace(match[2], repr(str(folder / key)))

    script = IMPORT.sub(exported, script)
    return re.sub(r"(\w+)\.get_column\('<column name>'\)", r"\1.get_column(*\1.columns)", script)


@pytest.mark.parametrize("name", PIPELINES)
def test_the_replayed_script_runs_and_gives_the_same_results(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    calls = calls_behind(name, monkeypatch)
    outputs, saved = calls[-1].outputs, tmp_path / "outputs"
    saved.mkdir()
    for output, result in outputs.items():
        result.save(str(saved / output))
    script = tmp_path / "replay.py"
    replay.replay_provenance(
        replay.ReplayPythonUsage, str(saved), str(script), use_recorded_metadata=True
    )

    exec(with_blanks_filled(script.read_text(), calls, tmp_path), {})
    for output, result in outputs.items():
        *_, again = sorted(tmp_path.glob(f"{output}_*.qz?"))
        assert payload(qiime2.sdk.Result.load(str(again))) == payload(result), output
