# On a version's tag: builds the command, a wheel and the R package for each system, fits a model
# with each, and attaches them to a draft release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  command-and-wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup update --no-self-update stable
      - name: Build the command
        run: |
          cargo install --locked --path crates/cli --root built
          built/bin/mixwell fit "Species ~ Petal.Length" examples/iris/iris.csv --seed 1
          cp LICENSE-* built/bin
          mkdir dist
          tar -czf "dist/mixwell-$RUNNER_OS-$RUNNER_ARCH.tar.gz" -C built/bin .
      - name: Test what depends on the system
        run: cargo test --locked --lib -p mixwell-numerics -p mixwell-run -p mixwell-classic
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out wheels --target-dir target-wheel
          manylinux: "2_28"
      - name: Try the wheel
        run: |
          python -m pip install wheels/*.whl
          python -c 'import mixwell; print(mixwell.fit("Species ~ Petal.Length", "examples/iris/iris.csv"))'
          cp wheels/*.whl dist
      - uses: actions/upload-artifact@v4
        with:
          name: command-and-wheel-${{ matrix.os }}
          path: dist

  r-package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, macos-15, windows-2022]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: r-lib/actions/setup-r@v2
        with:
          use-public-rspm: true
      - run: rustup update --no-self-update stable
      - if: runner.os == 'Windows'
        run: rustup target add x86_64-pc-windows-gnu
      - name: Build the source package, and a binary one from it
        run: |
          Rscript -e 'install.packages("litedown")'
          (cd r && Rscript bootstrap.R)
          mkdir dist
          cd dist
          CARGO_TARGET_DIR=$RUNNER_TEMP/target R CMD build ../r
          CARGO_TARGET_DIR=$RUNNER_TEMP/target R CMD INSTALL --build mixwell_*.tar.gz
          Rscript -e 'mixwell::mixwell(mpg ~ wt, mtcars)'
          if [ "$RUNNER_OS" != Linux ]; then rm mixwell_*.tar.gz; fi
      - uses: actions/upload-artifact@v4
        with:
          name: r-package-${{ matrix.os }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: [command-and-wheel, r-package]
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
