#!/usr/bin/env bash
# Installs from a wheel, an sdist and a git URL, each into a clean environment outside the
# checkout, on both lanes. Each must move no installed library, and run every pipeline's example.
# The wheel also goes into an empty environment, for the estimators.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export MPLBACKEND=Agg TMPDIR=$work
unset PYTHONPATH

/usr/bin/python3 -m venv --system-site-packages "$work/debian"
scripts/setup-current.sh "$work/current"
"$work/current/bin/python" -m build --outdir "$work/dist" . >/dev/null
"$work/current/bin/pip" uninstall --quiet --yes q2-patterns plotly

cd "$work"
/usr/bin/python3 -m venv empty
empty/bin/pip install --quiet dist/*.whl
empty/bin/python -c 'import q2_nonlinear.estimators, q2_propembed.estimators, q2_rulemine.estimators'
echo 'The estimators import without QIIME 2'

for lane in debian current; do
  pip=$work/$lane/bin/pip
  "$pip" list --format freeze | sort >before
  for source in dist/*.whl dist/*.tar.gz "git+file://$root"; do
    "$pip" install --quiet "$source"
    moved=$("$pip" list --format freeze | sort | comm -23 before -)
    [ -z "$moved" ] || { echo "Installing $source moved: $moved" >&2; exit 1; }
    "$work/$lane/bin/python" "$root/scripts/check_pipelines.py"
    echo "$lane: $source works"
    "$pip" uninstall --quiet --yes q2-patterns
  done
done
