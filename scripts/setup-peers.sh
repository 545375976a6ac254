#!/usr/bin/env bash
# Installs the programs that the benchmarks run beside ours: Debian's on the system, and
# conda-forge's and PyPI's in .venv-peers.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/debian.sh
peers=$PWD/.venv-peers

apt_install weka mcl r-cran-party r-cran-kernlab r-cran-vegan r-cran-lme4 \
  r-cran-metafor default-jdk-headless || {
  echo "The benchmarks need Debian's weka, mcl, r-cran-party, r-cran-kernlab, r-cran-vegan," \
    "r-cran-lme4, r-cran-metafor and a JDK." >&2
  exit 1
}
if [ ! -x "$peers/bin/Rscript" ]; then
  installer=$(command -v micromamba || command -v conda) || {
    echo 'The benchmarks need micromamba or conda, for three R packages of conda-forge.' >&2
    exit 1
  }
  "$installer" create --yes --quiet --prefix "$peers" --override-channels --channel conda-forge \
    r-arules r-rmcfs r-rsparse
fi
[ -d "$peers/python/psis" ] || python -m pip install --quiet --no-deps --target "$peers/python" psis==0.3.0
