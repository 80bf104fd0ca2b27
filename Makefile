PYTHON_VERSION := $(shell cat .python-version)
# The first interpreter of that version: on the path, or installed by uv.
PYTHON ?= $(shell for candidate in python$(PYTHON_VERSION) python3 python \
	"$$(uv python find $(PYTHON_VERSION) 2>/dev/null)"; do \
	"$$candidate" --version 2>/dev/null | grep -qF "Python $(PYTHON_VERSION)." \
	&& echo "$$candidate" && break; done)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet

define PYTHON_NOT_FOUND
Python $(PYTHON_VERSION) was not found. PyTorch Geometric's layers do not run on later versions.
Install it, for example with `uv python install $(PYTHON_VERSION)` or from https://www.python.org/downloads/,
and run make again. To name an interpreter, run `make PYTHON=/path/to/python$(PYTHON_VERSION)`
endef

.PHONY: demo test lint docs nell-one weights benchmarks benchmarks-quick

demo: .venv/installed
	@$(BIN)/pyg-oneshot demo

test: .venv/installed-dev
	$(BIN)/python -m pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/sphinx-build --quiet --fail-on-warning docs/api build/api

nell-one: .venv/installed
	$(BIN)/python examples/nell_one.py

weights: .venv/installed-dev
	$(BIN)/python benchmarks/shipped_weights.py

benchmarks: .venv/installed-dev
	$(BIN)/python benchmarks/run.py $(if $(CONCEPTS),--concepts $(CONCEPTS)) $(if $(GRAPHS),--graphs $(GRAPHS))

benchmarks-quick: .venv/installed-dev
	$(BIN)/python benchmarks/run.py --quick

# An environment of another Python version is replaced.
.venv/python-$(PYTHON_VERSION):
	"$(or $(PYTHON),$(error $(PYTHON_NOT_FOUND)))" -m venv --clear .venv
	@touch $@

.venv/installed: setup.cfg .venv/python-$(PYTHON_VERSION)
	$(PIP) --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --editable '.[dev,text]'
	@touch $@
