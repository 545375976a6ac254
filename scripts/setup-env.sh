#!/usr/bin/env bash
# Installs q2-patterns into the active QIIME 2 environment, or into .venv on Debian's QIIME 2.
# With the argument "test" or "docs", also installs what the tests or the manual need.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/debian.sh
source scripts/activate.sh

extra=${1:-}

build_debian_venv() {
  # Without OpenBLAS, Debian's numpy multiplies matrices with the far slower reference BLAS.
  apt_install qiime q2cli q2-types q2templates q2-emperor q2-sample-classifier q2-feature-table \
    q2-metadata vsearch libopenblas0-pthread python3-numba python3-pytest python3-venv || {
    cat >&2 <<'MESSAGE'
q2-patterns needs QIIME 2. No QIIME 2 environment is active, and Debian 12's QIIME 2 packages
could not be installed here (that takes apt-get, and root or sudo).
Install the QIIME 2 amplicon distribution (https://library.qiime2.org/quickstart),
run `conda activate` on its environment, and run this command again.
MESSAGE
    exit 1
  }
  /usr/bin/python3 -m venv --system-site-packages .venv
  # /usr/bin/qiime would not see the packages of the venv.
  printf '#!%s\nfrom q2cli.__main__ import qiime\nqiime()\n' "$PWD/.venv/bin/python" >.venv/bin/qiime
  chmod +x .venv/bin/qiime
}

if [ -z "$ACTIVE_QIIME" ] && [ ! -x .venv/bin/qiime ]; then
  build_debian_venv
fi
if [ -n "$extra" ] && ! command -v chromium-headless-shell chromium >/dev/null; then
  apt_install chromium-headless-shell fonts-liberation ||
    echo 'Chromium was not found, so the tests of the pages will be skipped, and the manual cannot be built.'
fi
if [ -n "$extra" ] && ! command -v rsvg-convert >/dev/null; then
  apt_install librsvg2-bin || echo 'rsvg-convert was not found, so the test of saved figures will be skipped.'
fi
if [ -n "$extra" ] && ! command -v Rscript >/dev/null; then
  apt_install r-cran-vegan r-cran-lme4 r-cran-metafor ||
    echo 'R was not found, so the tests against vegan, lme4 and metafor will be skipped.'
fi

python -m pip install --quiet --editable ".${extra:+[$extra]}"
qiime dev refresh-cache
