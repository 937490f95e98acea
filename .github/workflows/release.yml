# Builds the wheels and the conda package of a tag, and keeps them with the run. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.10", "3.11", "3.12"]  # The wheel for 3.12 also serves later versions.
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: mamba-org/setup-micromamba@v2
      - name: Build the wheel, and run every guide with it in a clean environment
        run: ./dev peers tests/e2e/test_install.py -k wheel
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.python }}
          path: dist/*.whl
          if-no-files-found: error

  conda:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: packaging
          create-args: -c conda-forge rattler-build
      - name: Build and test the package
        run: micromamba run -n packaging rattler-build build --recipe conda/recipe.yaml --output-dir build/conda
      - uses: actions/upload-artifact@v4
        with:
          name: conda
          path: build/conda/linux-64/*.conda
          if-no-files-found: error
