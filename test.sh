#!/usr/bin/env bash
# Builds everything and runs all the tests: Rust, the docs' examples, Python in .venv, and R if it is here.
set -euo pipefail
cd "$(dirname "$0")"

cargo test --locked

[ -d .venv ] || "${PYTHON:-python3}" -m venv .venv
source .venv/bin/activate
python -m pip install --quiet maturin
maturin develop --quiet --locked --extras arviz,dask,test
pytest --quiet

if command -v R > /dev/null; then
    r/check.sh
else
    echo "R is not installed, so the R package was not tested."
fi
