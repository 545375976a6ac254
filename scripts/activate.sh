# shellcheck shell=bash
# Sourced from the project's root. Leaves an active QIIME 2 environment as it is; otherwise
# puts .venv first on the PATH.

ACTIVE_QIIME=
if [ -n "${CONDA_PREFIX:-}${VIRTUAL_ENV:-}" ] && python -c 'import q2cli' 2>/dev/null; then
  ACTIVE_QIIME=yes
else
  export PATH="$PWD/.venv/bin:$PATH" XDG_CONFIG_HOME="$PWD/.venv/config"
  hash -r
fi
export MPLBACKEND=Agg
