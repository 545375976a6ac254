"""Follows the manual's pages in the current folder, which the demo has filled."""

import re
import shlex
import subprocess
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
TUTORIALS = sorted(set(DOCS.glob("tutorials/*.md")) - {DOCS / "tutorials/README.md"})


def commands(text):
    """Each command of the text's bash blocks, on one line."""
    blocks = re.findall(r"```bash\n(.*?)```", text, flags=re.S)
    return [" ".join(line.split()) for line in "".join(blocks).replace("\\\n", " ").splitlines()]


def follow(tutorial):
    """Runs the commands that the demo has not, and gives those that it has and those it ran."""
    text = tutorial.read_text(encoding="utf-8")
    shown = commands(text)
    n_done = text.count("The demo ran this.")
    for command in shown[n_done:]:
        run(command)
    return shown[:n_done], shown[n_done:]


def run(command):
    """`qiime` is called in this process, which saves the seconds that it takes to start."""
    from q2cli.__main__ import qiime

    program, *words = shlex.split(command)
    if program == "qiime":
        assert not qiime.main(words, standalone_mode=False), command
    else:
        subprocess.run(command, shell=True, check=True)
