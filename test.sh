#!/usr/bin/env bash
# Builds everything and runs all the tests: Rust, the docs' examples, and Python in .venv.
set -euo pipefail
cd "$(dirname "$0")"

cargo test --locked

[ -d .venv ] || "${PYTHON:-python3}" -m venv .venv
source .venv/bin/activate
python -m pip install --quiet maturin
maturin develop --quiet --locked --extras arviz,dask,test
pytest --quiet
