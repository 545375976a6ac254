"""The real `qiime` command on the demo's study: the demo, the tutorials, and Ctrl-C."""

import importlib.util
import re
import signal
import subprocess
import zipfile
from pathlib import Path

import pytest
import qiime2

from tests.support import data, tutorials

pytestmark = pytest.mark.skipif(
    importlib.util.find_spec("q2cli") is None, reason="this environment has no `qiime` command"
)

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    # .ci/run draws the manual's figures from the folder of this name.
    folder = tmp_path_factory.mktemp("demo", numbered=False)
    done = subprocess.run([ROOT / "scripts/demo.sh", folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder, done.stdout


def test_the_demo_shows_its_commands_and_gives_typed_results_and_pages(demo, open_page):
    folder, printed = demo
    assert "SIMULATED" in printed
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
        answer = open_page(folder / report).inner_text("section")
        # With a taxonomy, `explore` names the three planted genera once, by their order.
        assert ("Bacteroidales" if report == "explore" else "Phocaeicola") in answer
        assert not re.search("[0-9a-f]{8}|Pseudomonas|no better than chance", answer)


@pytest.mark.parametrize("result", ["explore.qzv", "classifier.qza", "rules.qza"])
def test_the_demos_results_carry_only_the_columns_that_they_used(result, demo):
    with zipfile.ZipFile(demo[0] / result) as archive:
        files = [name for name in archive.namelist() if re.search(r"/action/.+\.tsv$", name)]
        headers = [archive.read(name).decode().splitlines()[0] for name in files]
    columns = {column for header in headers for column in header.split("\t")[1:]}
    assert columns == {"delivery", "studyid", "hospital"}


# What a tutorial says that a page shows, and what it says is gone.
CLAIMS = {
    "naive.qzv": ("Pseudomonas fluorescens", None),
    "adjusted.qzv": ("Phocaeicola vulgatus", "Pseudomonas"),
    "age.qzv": ("Faecalibacterium", None),
    "groups.qzv": ("day_of_life", None),
    "second-scores.qzv": ("better than chance", "no better"),
}


@pytest.mark.parametrize("tutorial", tutorials.TUTORIALS, ids=lambda path: path.stem)
def test_the_tutorials_commands_run_and_show_what_it_says(tutorial, demo, open_page, monkeypatch):
    folder, printed = demo
    monkeypatch.chdir(folder)
    by_the_demo, by_the_reader = tutorials.follow(tutorial)
    assert by_the_reader and all(command in printed for command in by_the_demo)
    for name in set(re.findall(r"--o-visualization (\S+)", " ".join(by_the_reader))) & set(CLAIMS):
        page, (shown, gone) = open_page(qiime2.Visualization.load(name)), CLAIMS[name]
        words = " ".join(page.locator(".answer, .answer ~ p, .ytick").all_text_contents())
        assert shown in words and not (gone and gone in words)
    for picture in re.findall(r"!\[.*\]\((.+)\)", tutorial.read_text(encoding="utf-8")):
        assert (tutorial.parent / picture).is_file()


def test_a_real_study_is_imported_and_its_reports_say_what_the_manual_quotes(
    shared, open_page, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name in ("table.tsv", "taxonomy.tsv", "metadata.tsv"):
        Path(name).symlink_to(data.DATA / "moving-pictures" / name)
    tutorials.follow(tutorials.DOCS / "importing.md")

    page = (tutorials.DOCS / "real-study.md").read_text(encoding="utf-8")
    _, *steps = re.split("(?=```bash)", page)
    assert steps
    for step in steps:
        for command in tutorials.commands(step):
            tutorials.run(command)
        report = qiime2.Visualization.load(re.search(r"--o-visualization (\S+)", step)[1])
        shown = " ".join(open_page(report).inner_text("main").lower().split())
        for quoted in re.findall('"(.+?)"', " ".join(step.split("```")[-1].split())):
            assert quoted.lower() in shown


def test_the_examples_of_the_page_for_python_run(demo, monkeypatch, capsys):
    monkeypatch.chdir(demo[0])
    page = (tutorials.DOCS / "python.md").read_text(encoding="utf-8")
    exec("".join(re.findall(r"```python\n(.*?)```", page, flags=re.S)), {})
    assert "+1 if" in capsys.readouterr().out


def test_verbose_shows_progress_and_ctrl_c_leaves_no_output(demo, tmp_path):
    folder, _ = demo
    command = (
        f"qiime rulemine mcfs --i-table {folder}/table.qza --m-metadata-file {folder}/metadata.tsv "
        "--m-metadata-column delivery --p-independent-samples --p-permutations 100000 "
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
