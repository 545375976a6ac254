"""The payload of one small artifact of each type and format version, in tests/stored.

After adding a type or a version: python -m tests.support.stored [pattern of actions]
"""

import re
import sys
import zipfile
from pathlib import Path

import qiime2.sdk

from tests.support.compare import payload
from tests.support.examples import ACTIONS, PLUGINS, recorded

FOLDER = Path(__file__).parents[1] / "stored"
OWN_TYPES = {
    name: record.format
    for plugin in PLUGINS
    for name, record in qiime2.sdk.PluginManager().plugins[plugin].artifact_classes.items()
}


def path_of(semantic_type):
    """Of the current version. The formats of imported files have only one."""
    directory_format = OWN_TYPES[semantic_type]
    version = len(getattr(directory_format, "migrations", ())) + 1
    return FOLDER / f"{directory_format.__name__}-{version}.zip"


def artifacts_of_the_examples(pattern):
    for name, action in ACTIONS.items():
        for example in action.examples if re.search(pattern, name) else ():
            for call in recorded(name, example).calls:
                values = (*call.arguments.values(), *call.outputs.values())
                yield from (value for value in values if isinstance(value, qiime2.Artifact))


def keep_new_payloads(pattern=""):
    """A payload that is already there is never rewritten: it stands for users' old artifacts."""
    FOLDER.mkdir(exist_ok=True)
    found = [a for a in artifacts_of_the_examples(pattern) if str(a.type) in OWN_TYPES]
    # The artifact with the most files has the fewest optional parts missing.
    for artifact in sorted(found, key=lambda artifact: -len(payload(artifact))):
        path = path_of(str(artifact.type))
        if not path.exists():
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in payload(artifact).items():
                    archive.writestr(name, content)


if __name__ == "__main__":
    keep_new_payloads(*sys.argv[1:])
