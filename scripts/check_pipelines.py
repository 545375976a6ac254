"""Runs each pipeline of the installed plugins, and checks that its page has all its files."""

import re
import sys
import tempfile
from pathlib import Path

from qiime2.sdk import PluginManager
from qiime2.sdk.usage import ExecutionUsage

import q2_patterns

assert Path(q2_patterns.__file__).is_relative_to(sys.prefix), "not the installed copy"

for plugin in ("nonlinear", "propembed", "rulemine"):
    for pipeline in PluginManager().plugins[plugin].pipelines.values():
        use = ExecutionUsage()
        next(iter(pipeline.examples.values()))(use)
        results = [variable.execute() for variable in use.render().values()]
        *_, visualization = (r for r in results if str(getattr(r, "type", "")) == "Visualization")
        with tempfile.TemporaryDirectory() as folder:
            visualization.export_data(folder)
            page = Path(folder, "index.html").read_text(encoding="utf-8")
            linked = re.findall(r'(?:src|href)="((?:assets|downloads)/[^"]+)"', page)
            assert linked and all(Path(folder, name).stat().st_size for name in linked), pipeline.id
