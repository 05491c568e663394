#!/bin/sh
# Run the tests on the lowest versions that pyproject.toml declares. Needs uv.
#
#   scripts/lowest_versions.sh [PYTEST ARGUMENTS]
#
# The environment is temporary, unless LOWEST_ENV names a folder to keep it in.
set -eu
cd "$(dirname "$0")/.."

if [ -z "${LOWEST_ENV:-}" ]; then
    LOWEST_ENV=$(mktemp -d)
    trap 'rm -rf "$LOWEST_ENV"' EXIT
fi
python=$LOWEST_ENV/bin/python

# The old releases have no wheels for newer Pythons.
[ -x "$python" ] || uv venv --python 3.11 "$LOWEST_ENV"
# Without --upgrade, uv would keep whatever is installed and fits, lowest or not.
uv pip install --python "$python" --resolution lowest-direct --upgrade --editable ".[test,highs]"

# Two versions of Numba would delete each other's kernels from __pycache__.
NUMBA_CACHE_DIR=$LOWEST_ENV/kernels "$python" -m pytest "$@"
