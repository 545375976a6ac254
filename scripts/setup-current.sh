#!/usr/bin/env bash
# Builds .venv-current: today's framework (rachis) with the library versions of QIIME 2 2026.10.
# PyPI has no q2-types, so Debian's copies are brought in; run `make env` first.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=${1:-$PWD/.venv-current}
debian=/usr/lib/python3/dist-packages

/usr/bin/python3 -m venv "$venv"
"$venv/bin/pip" install --quiet rachis==2026.4.0 parsl==2026.2.23 numpy==2.4.2 pandas==2.3.3 \
  scipy==1.17.1 scikit-learn==1.7.1 scikit-bio==0.7.2 biom-format==2.1.17 numba==0.68.1 \
  ijson jinja2 seaborn ipywidgets ruff==0.17.8 mypy==2.5.0
site=$("$venv/bin/python" -c 'import site; print(site.getsitepackages()[0])')

for package in q2_types q2templates q2_feature_table q2_sample_classifier; do
  cp -rL "$debian/$package" "$debian/$package"-*.egg-info "$site"
done
# Two calls that pandas 2 dropped.
sed -i 's/\.iteritems()/.items()/' "$site"/q2_types/*/_transformer.py
sed -i "s/max_colwidth', -1/max_colwidth', None/" "$site/q2templates/util.py"

# The 2026 releases ship a `qiime2` alias of rachis, which is not on PyPI.
cat >"$site/qiime2.py" <<'PYTHON'
import importlib, pkgutil, sys, rachis
def alias(module):
    sys.modules['qiime2' + module.__name__[len('rachis'):]] = module
    for sub in pkgutil.iter_modules(getattr(module, '__path__', [])):
        name = f'{module.__name__}.{sub.name}'
        if sub.name not in ('tests', 'conftest') and name != 'rachis.core.testing':
            alias(importlib.import_module(name))
alias(rachis)
PYTHON

"$venv/bin/pip" install --quiet --editable '.[test]'
