PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo demo-kafka test install lint chaos benchmarks test-slow test-model constraints

demo: $(VENV)/.installed
	@$(BIN)/obsmem demo

demo-kafka: $(VENV)/.installed
	@PATH="$(CURDIR)/$(BIN):$$PATH" scripts/demo-kafka

# The tests start hundreds of processes, and without compiled modules each would compile all of obsmem.
unexport PYTHONDONTWRITEBYTECODE

test: lint
	$(BIN)/pytest -q -n 2 --dist loadscope

install: $(VENV)/.installed-dev

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-slow: $(VENV)/.installed-dev
	$(BIN)/pytest -q -m slow

chaos: $(VENV)/.installed-dev
	$(BIN)/python -m tests.chaos

benchmarks: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks

test-model: $(VENV)/.installed-dev
	scripts/test-model

# Pins the newest versions that pyproject.toml allows.
constraints:
	uv pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 --upgrade \
		--no-header --no-annotate -o constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q --no-compile -c constraints.txt -e '.[dev]'
	touch $@ $(VENV)/.installed
