"""The import rules of docs/architecture.md."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PLUGINS = ["q2_nonlinear", "q2_propembed", "q2_rulemine"]
ROOMS = [
    "runtime",
    "linalg",
    "data",
    "design",
    "inference",
    "study",
    "results",
    "models",
    "artifacts",
    "report",
    "plugin",
]
FRAMEWORK = ["qiime2", "rachis", "q2_types", "q2_sample_classifier", "biom"]


def offenders(folder, forbidden):
    paths = sorted((ROOT / folder).rglob("*.py"))
    assert paths
    found = []
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{path} has a relative import"
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                names = [f"{prefix}{alias.name}." for alias in node.names]
                found += [
                    f"{path.relative_to(ROOT)}: {name}"
                    for name in names
                    if name.startswith(tuple(f"{module}." for module in forbidden))
                ]
    return found


@pytest.mark.parametrize("package", ["q2_patterns", *PLUGINS])
def test_no_package_imports_another_plugin_or_pickle(package):
    others = [plugin for plugin in PLUGINS if plugin != package]
    assert offenders(package, [*others, "pickle", "joblib", "multiprocessing"]) == []


@pytest.mark.parametrize("room", ROOMS)
def test_a_room_of_the_ground_floor_imports_only_those_before_it(room):
    after = [f"q2_patterns.{other}" for other in ROOMS[ROOMS.index(room) + 1 :]]
    assert offenders(f"q2_patterns/{room}", after) == []


@pytest.mark.parametrize("plugin", PLUGINS)
def test_only_the_design_deals_folds_and_shuffles(plugin):
    means = ["design.folds", "design.shuffles.shuffle_within"]
    assert (
        offenders(plugin, ["sklearn.model_selection", *(f"q2_patterns.{m}" for m in means)]) == []
    )


def test_analyses_and_estimators_import_without_qiime():
    code = f"""
import importlib, pkgutil, sys
sys.modules.update(dict.fromkeys({FRAMEWORK[:-1]}))
for plugin in {PLUGINS}:
    importlib.import_module(plugin + ".estimators")
    for module in pkgutil.iter_modules(importlib.import_module(plugin + ".analyses").__path__):
        importlib.import_module(plugin + ".analyses." + module.name)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("plugin", PLUGINS)
def test_reports_read_no_setting_by_its_label(plugin):
    paths = (ROOT / plugin / "reports").glob("*.py")
    assert [p.name for p in paths if re.search(r"record\.settings\b", p.read_text("utf-8"))] == []


@pytest.mark.parametrize("plugin", PLUGINS)
def test_algorithms_know_nothing_of_qiime_files_or_pages(plugin):
    above = [f"{plugin}.{layer}" for layer in ("analyses", "artifacts", "actions", "reports")]
    floor = [f"q2_patterns.{home}" for home in ("artifacts", "report", "plugin")]
    assert offenders(f"{plugin}/algorithms", [*FRAMEWORK, *above, *floor, "pathlib"]) == []


@pytest.mark.parametrize("plugin", PLUGINS)
def test_artifacts_import_nothing_that_comes_after_them(plugin):
    after = [f"{plugin}.actions", f"{plugin}.reports", "q2_patterns.report"]
    assert offenders(f"{plugin}/artifacts", after) == []


@pytest.mark.parametrize("plugin", PLUGINS)
def test_reports_have_no_means_to_compute_statistics(plugin):
    means = [
        f"{plugin}.algorithms",
        "q2_patterns.inference.feature_tests",
        "scipy.stats",
        "sklearn",
    ]
    assert offenders(f"{plugin}/reports", [*means, "sklearn", f"{plugin}.actions"]) == []


def test_loading_the_plugins_imports_neither_numba_nor_plotly():
    # Newer releases of scikit-bio import numba themselves, so ask who imports it.
    code = f"""
import builtins, importlib
real_import = builtins.__import__
def watched(name, scope=None, *rest, **named):
    importer = (scope or {{}}).get("__name__", "")
    if name.split(".")[0] in ("numba", "plotly") and importer.startswith("q2_"):
        print(importer, name)
    return real_import(name, scope, *rest, **named)
builtins.__import__ = watched
for plugin in {PLUGINS}:
    importlib.import_module(plugin + ".plugin_setup")
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == ""
