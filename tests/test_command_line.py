"""The real `qiime` command on real data: the demo, the tutorials, and Ctrl-C."""

import importlib.util
import re
import signal
import subprocess
from pathlib import Path

import pytest
import qiime2

pytestmark = pytest.mark.skipif(
    importlib.util.find_spec("q2cli") is None, reason="this environment has no `qiime` command"
)

ROOT = Path(__file__).resolve().parents[1]


def bash(script, folder):
    command = ["bash", "-euo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, bash(f"'{ROOT}/scripts/demo.sh' .", folder)


def test_the_demo_shows_its_commands_and_gives_typed_results_and_pages(demo, open_page):
    folder, printed = demo
    assert "$ qiime nonlinear explore --i-table table.qza" in printed
    types = {qiime2.Artifact.peek(str(path)).type for path in folder.glob("*.qza")}
    assert types >= {
        "PCoAResults",
        "PCCorrNetwork",
        "SampleData[EmbeddedProperties]",
        "RipperRuleSet",
    }
    for report in ("explore", "classify", "rules"):
        assert str(folder / report / "index.html") in printed
        assert "749 samples" in open_page(folder / report).inner_text("main")


@pytest.mark.parametrize("plugin", ["nonlinear", "propembed", "rulemine"])
def test_the_tutorials_commands_run(plugin, demo, open_page):
    folder, _ = demo
    tutorial = (ROOT / f"docs/tutorials/{plugin}.md").read_text(encoding="utf-8")
    # Each starts from one of the demo's commands, which need not run twice.
    first, *others = re.findall(r"```bash\n(.*?)```", tutorial, flags=re.S)
    assert " ".join(first.replace("\\\n", " ").split()) in demo[1]
    bash("".join(others), folder)
    pages = re.findall(r"--o-visualization (\S+)", "".join(others))
    assert pages
    for page in pages:
        # Other plugins' pages are theirs to test.
        if not re.match("emperor|confusion", page):
            open_page(qiime2.Visualization.load(str(folder / page)))


def test_verbose_shows_progress_and_ctrl_c_leaves_no_output(demo, tmp_path):
    folder, _ = demo
    command = (
        f"qiime rulemine mcfs --i-table {folder}/table.qza --m-metadata-file {folder}/metadata.tsv "
        "--m-metadata-column delivery --p-missing-samples ignore --p-permutations 100000 "
        "--p-n-jobs 2 --o-importance importance.qza --o-network network.qza --verbose"
    )
    with subprocess.Popen(
        command.split(),
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        # A shell's background jobs inherit an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            shown = b""
            while b"%|" not in shown:
                shown += (more := process.stderr.read1())
                assert more, shown
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=60)  # The whole run would take hours.
        finally:
            process.kill()
    assert process.returncode != 0
    assert list(tmp_path.iterdir()) == []
