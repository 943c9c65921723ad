PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
# Slow tests that can share the cores. A real model runs several times slower beside another process.
NO_MODEL := tests/ingest tests/scoring tests/site tests/warehouse tests/integration/test_durability.py

# Compiling only the modules that get imported halves the set-up, provided that the result is kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint docs

demo: $(READY)
	$(BIN)/benchlake demo demo

test: $(READY)
	$(BIN)/pytest -q -m "not slow" -n auto

# Real models, servers and browsers. `.ci/run` installs them; a test skips where its tool is absent.
test-slow: $(READY)
	$(BIN)/pytest -q -m slow -n 2 --dist loadfile $(NO_MODEL)
	$(BIN)/pytest -q -m slow $(addprefix --ignore=,$(NO_MODEL))

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint --processes 0 benchlake
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/python scripts/write_reference.py
	$(BIN)/benchlake build

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable ".[local,cluster,s3,dev]"
	touch $@
