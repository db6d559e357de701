PYTHON ?= python3
# PyTorch for the tests. It is pinned because its newest build is a download of several GB.
TORCH ?= torch==2.13.0
BIN := .venv/bin

.PHONY: demo test

# Trains B-PRO for about three minutes, and leaves curve.png and play.gif in runs/demo.
demo: .venv/.installed
	if [ -f runs/demo/config.json ]; then $(BIN)/spriterl resume runs/demo; \
	else $(BIN)/spriterl train asterix --agent bpro --frames 2M --out runs/demo; fi
	$(BIN)/spriterl watch runs/demo --out runs/demo/play.gif

test: .venv/.installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-for-tests: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet "$(TORCH)" --editable ".[cluster,deep,tensorboard,dev]"
	touch $@ .venv/.installed
