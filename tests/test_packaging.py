import ast
import os
import re
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

import q2_patterns

ROOT = Path(__file__).resolve().parents[1]
FROM_QIIME_2 = {"python >=3.10", "qiime2", "q2-types", "q2-sample-classifier", "vsearch"}
# The versions in QIIME 2's 2024.10 and 2026.10 distributions.
PINNED = {
    "biom-format": ("2.1.15", "2.1.17"),
    "jinja2": ("3.1.4", "3.1.6"),
    "networkx": ("3.1", "3.6.1"),
    "numba": ("0.59.1", "0.68.1"),
    "numpy": ("1.26.4", "2.4.2"),
    "pandas": ("2.2.2", "2.3.3"),
    "plotly": ("6.9.0",),
    "scikit-bio": ("0.6.0", "0.7.2"),
    "scikit-learn": ("1.4.2", "1.7.1"),
    "scipy": ("1.13.0", "1.17.1"),
    "tqdm": ("4.66.5", "4.67.3"),
}


@pytest.fixture(scope="module")
def requirements():
    for node in ast.parse((ROOT / "setup.py").read_text()).body:
        if isinstance(node, ast.Assign) and node.targets[0].id == "REQUIREMENTS":
            return [Requirement(text) for text in ast.literal_eval(node.value)]
    raise AssertionError("setup.py has no REQUIREMENTS")


def test_the_recipe_agrees_with_setup_py(requirements):
    recipe = yaml.safe_load((ROOT / "recipe/meta.yaml").read_text())
    # conda keeps pinned libraries by itself, so it needs no bound for one release.
    from_pip = {f"{each.name} {each.specifier}" for each in requirements if not each.marker}
    assert set(recipe["requirements"]["run"]) == from_pip | FROM_QIIME_2
    assert recipe["package"]["version"] == q2_patterns.__version__
    assert recipe["build"]["noarch"] == "python"


def test_no_requirement_moves_a_library_that_qiime_2_pins(requirements):
    allowed = {
        requirement.name: requirement.specifier
        for requirement in requirements
        if not requirement.marker
    }
    assert [(n, v) for n, versions in PINNED.items() for v in versions if v not in allowed[n]] == []
    assert not [name for name in allowed if name.startswith(("q2", "qiime", "rachis"))]


@pytest.mark.parametrize(
    ("python", "allowed"), [("3.10", ["5.24.1"]), ("3.12", ["5.24.1", "6.9.0"])]
)
def test_plotly_brings_no_newer_narwhals_to_2024_10(requirements, python, allowed):
    bounds = [
        each.specifier
        for each in requirements
        if each.name == "plotly"
        and (not each.marker or each.marker.evaluate({"python_version": python}))
    ]
    assert [v for v in ("5.24.1", "6.9.0") if all(v in bound for bound in bounds)] == allowed


@pytest.mark.parametrize(
    ("epoch", "distribution", "package"),
    [("2024.10", "amplicon", "qiime2-amplicon"), ("2026.10", "qiime2", "rachis-qiime2")],
)
def test_environment_files_are_as_the_library_wants(epoch, distribution, package):
    path = ROOT / "environment-files" / f"q2-patterns-{package}-{epoch}.yml"
    environment = yaml.safe_load(path.read_text())
    assert "name" not in environment
    assert environment["channels"][0].endswith(f"/{epoch}/{distribution}/released")
    assert package in environment["dependencies"]
    assert environment["dependencies"][-1]["pip"][0].startswith("q2-patterns @ git+")


@pytest.mark.skipif("EXPECT_INSTALLED" not in os.environ, reason="runs on the installed wheel")
def test_the_installed_wheel_is_under_test_and_has_every_file():
    site = Path(q2_patterns.__file__).resolve().parents[1]
    assert site != ROOT

    def files(root):
        packages = ("q2_patterns", "q2_nonlinear", "q2_propembed", "q2_rulemine")
        paths = [path for package in packages for path in (root / package).rglob("*.*")]
        return {path.relative_to(root) for path in paths if "__pycache__" not in path.parts}

    assert files(site) == files(ROOT)


def test_the_citation_and_the_changelog_are_of_this_version():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert citation["version"] == q2_patterns.__version__
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert changelog.startswith(f"# Changelog\n\n## {q2_patterns.__version__}\n")


def test_the_manual_creates_a_cache_before_it_uses_one():
    pages = [path.read_text(encoding="utf-8") for path in (ROOT / "docs").rglob("*.md")]
    uses = [use for page in pages for use in re.finditer(r"--use-cache (\S+)", page)]
    assert uses
    for use in uses:
        assert f"qiime tools cache-create --cache {use[1]}\n" in use.string[: use.start()]


def test_the_manual_gives_confounders_and_covariates_a_file_of_their_own():
    pages = [ROOT / "README.md", ROOT / "scripts/demo.sh", *(ROOT / "docs").rglob("*.md")]
    # The page of pitfalls shows the wrong way too.
    texts = [path.read_text(encoding="utf-8") for path in pages if path.name != "pitfalls.md"]
    uses = re.findall(r"--m-(confounders|covariates)-file ([\w.-]+)", " ".join(texts))
    assert uses and all(file.endswith(f"{role}.tsv") for role, file in uses)
