#!/usr/bin/env bash
# Builds the source package and runs `R CMD check` on it, with the tests, examples and vignette.
# With MIXWELL_LINT=true, lintr follows. A test that needs a package which is not there is skipped.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# With the command in the same build, cargo reuses what `cargo test` compiled.
export MIXWELL_SOURCE=$root MIXWELL_PROFILE=dev MIXWELL_CARGO_FLAGS="--package mixwell-cli"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}
export MIXWELL_COMMAND=$CARGO_TARGET_DIR/debug/mixwell
export _R_CHECK_FORCE_SUGGESTS_=false _R_CHECK_SYSTEM_CLOCK_=false _R_CHECK_PKG_SIZES_=false

cd "$work"
R CMD build "$root/r"
R CMD check --no-manual mixwell_*.tar.gz || { tail -n 60 mixwell.Rcheck/{00install.out,tests/*.fail}; exit 1; }
grep -A 12 -m 1 '^\[ FAIL' mixwell.Rcheck/tests/testthat.Rout
if grep -q 'WARNING$' mixwell.Rcheck/00check.log; then exit 1; fi

if [ "${MIXWELL_LINT:-}" = true ]; then
    cd "$root/r"
    R_LIBS=$work/mixwell.Rcheck LINTR_ERROR_ON_LINT=true Rscript -e 'lintr::lint_package()' \
        -e 'options(lintr.linter_file = normalizePath(".lintr")); lintr::lint_dir("../benchmarks")'
fi
