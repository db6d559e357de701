name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11"]
        include:
          - { os: ubuntu-latest, python: "3.13" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      OMP_NUM_THREADS: 1
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - name: Install PyTorch without CUDA
        if: runner.os == 'Linux'
        run: pip install torch --index-url https://download.pytorch.org/whl/cpu
      - run: pip install --editable ".[cluster,deep,tensorboard,video,web,dev]"
      - name: Install the emulators, which have no wheels for Windows
        if: runner.os != 'Windows'
        run: pip install --editable ".[retro]"
      - name: Install a browser, where there is none on the PATH
        if: runner.os != 'Linux'
        run: playwright install --only-shell chromium
      - name: Lint and types
        if: runner.os == 'Linux' && matrix.python == '3.11'
        run: ruff check . && ruff format --check . && mypy && lint-imports
      - run: pytest -q -n auto --dist loadfile --no-loadscope-reorder
      - name: Install a wheel and use it
        if: runner.os == 'Linux'
        run: scripts/check_install.sh
