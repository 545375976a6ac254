"""Every action's example again, with ids and labels that careless code would change or run."""

import re
import tempfile
from pathlib import Path

import biom
import pytest
import qiime2

from tests.support.compare import payload
from tests.support.examples import ACTIONS, Recording, example_call

PLAIN_NAME = re.compile(r"\b(?:S\d\d|F\d\d|case|control)\b")


def awkward(name):
    """Samples and one class look like numbers; features and the other class like code."""
    if name.startswith("S"):
        return f"10317.1{name[1:]}0"
    return {"case": "01", "control": "=<b>NA"}.get(name, f"={name}<img/src=x>")


def renamed(text):
    return PLAIN_NAME.sub(lambda match: awkward(match[0]), text) if isinstance(text, str) else text


def renamed_artifact(artifact):
    if str(artifact.type).startswith("FeatureTable"):
        table = artifact.view(biom.Table)
        ids = ([renamed(name) for name in table.ids(axis)] for axis in ("observation", "sample"))
        return qiime2.Artifact.import_data(artifact.type, biom.Table(table.matrix_data, *ids))
    with tempfile.TemporaryDirectory() as folder:
        artifact.export_data(folder)
        for path in Path(folder).iterdir():
            if path.suffix != ".npy":
                path.write_text(renamed(path.read_text(encoding="utf-8")), encoding="utf-8")
        return qiime2.Artifact.import_data(artifact.type, folder)


class Renaming(Recording):
    checks_lines = False

    def init_artifact(self, name, factory):
        return super().init_artifact(name, lambda: renamed_artifact(factory()))

    def init_metadata(self, name, factory):
        def make():
            frame = factory().to_dataframe().rename(index=renamed)
            return qiime2.Metadata(frame.apply(lambda column: column.map(renamed)))

        return super().init_metadata(name, make)

    def action(self, action, inputs, outputs):
        values = {
            key: [renamed(item) for item in value] if isinstance(value, list) else renamed(value)
            for key, value in inputs.items()
        }
        return super().action(action, self.UsageInputs(**values), outputs)


def cells(artifact):
    texts = [
        data.decode() for name, data in payload(artifact).items() if name.endswith(("tsv", "txt"))
    ]
    return {cell for text in texts for cell in re.split("[\t\n]", text)}


# A merge refuses any table but its shards', so its pipeline is tried instead.
@pytest.mark.parametrize("name", [name for name in ACTIONS if not name.endswith("_shards")])
def test_names_come_back_unchanged_and_stay_text(name, open_page):
    use = Renaming()
    next(iter(ACTIONS[name].examples.values()))(use)
    outputs = [call for call in use.calls if call.action == name][-1].outputs
    for output, result in outputs.items():
        if isinstance(result, qiime2.Visualization):
            page = open_page(result)
            assert page.locator("main img, main b").count() == 0
            for path in page.folder.glob("downloads/*.tsv"):
                assert not re.search('(^|[\t\n])"?=', path.read_text(encoding="utf-8")), path.name
        else:
            before = cells(example_call(name).outputs[output])
            # Which features a model picks may change with their order; samples and classes stay.
            kept = {renamed(cell) for cell in before if re.fullmatch(r"S\d\d|case|control", cell)}
            after = cells(result)
            assert kept <= after
            assert any(re.fullmatch(r"F\d\d", cell) for cell in before) == any(
                re.fullmatch(r"=F\d\d<img/src=x>", cell) for cell in after
            )
