#!/bin/sh
# Installs the built wheel into a clean environment far from the sources, and runs a check from there.
set -eu
root=$(pwd)
elsewhere=$(mktemp -d)
trap 'rm -rf "$elsewhere"' EXIT

.venv/bin/python -m build --no-isolation --outdir "$elsewhere/dist" >"$elsewhere/build.log" || { cat "$elsewhere/build.log"; exit 1; }
.venv/bin/python -m venv "$elsewhere/venv"
cp -R fixtures/sites fixtures/workspaces "$elsewhere"
cd "$elsewhere"
venv/bin/pip install -q --no-compile -c "$root/requirements/dev.txt" dist/*.whl
venv/bin/tofu-harness check sites/v1 sites/v2 --expect '+12 ~0 -0' --expect '+0 ~2 -0' \
    --build --workspace workspaces/dbt-succeeds.yaml --provider builtin
