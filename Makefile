PYTHON ?= python3
# PyTorch for the tests. On Linux, PyPI's build brings several GB of CUDA. For the CPU build:
#   make test TORCH_INDEX=https://download.pytorch.org/whl/cpu
TORCH ?= torch==2.13.0
BIN := .venv/bin

.PHONY: demo demo-sprite demo-bpro test lint pytest

# Trains sprite and B-PRO side by side. Each leaves curve.png and play.gif under runs/demo.
demo: .venv/.installed
	@mkdir -p runs/demo
	@$(MAKE) --no-print-directory -j2 demo-sprite demo-bpro
	@cat runs/demo/bpro.txt

# $(call learn,AGENT,FRAMES) trains, or goes on with the run of an earlier demo.
learn = $(BIN)/spriterl $(if $(wildcard runs/demo/$1/config.json),resume,train asterix --agent $1 --frames $2 --out) runs/demo/$1

demo-sprite:
	$(call learn,sprite,400k)
	$(BIN)/spriterl watch runs/demo/sprite --boxes --seconds 30

demo-bpro:
	$(call learn,bpro,800k) > runs/demo/bpro.txt 2> runs/demo/bpro.log
	$(BIN)/spriterl watch runs/demo/bpro --seconds 30 >> runs/demo/bpro.txt 2>> runs/demo/bpro.log

test: .venv/.installed-for-tests
	@$(MAKE) --no-print-directory -j2 lint pytest

lint: .venv/.installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests start many interpreters. Without cached bytecode each compiles our sources anew.
pytest: .venv/.installed-for-tests
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-for-tests: pyproject.toml | $(BIN)/python
	@$(if $(TORCH_INDEX),,echo "On Linux, PyTorch may bring several GB of CUDA. docs/install.md has the small build.")
	$(BIN)/python -m pip install --quiet "$(TORCH)" $(if $(TORCH_INDEX),--index-url "$(TORCH_INDEX)")
	$(BIN)/python -m pip install --quiet --editable ".[cluster,deep,retro,tensorboard,video,web,dev]"
	$(BIN)/python -m pip install --quiet --no-deps pgzero==1.2.1  # it would put pygame over pygame-ce
	touch $@ .venv/.installed
