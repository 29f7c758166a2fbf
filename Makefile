PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: test lint demo bench

test: lint
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: $(READY)
	$(BIN)/viewsmith demo

bench: $(READY)
	for name in scenes bird gqn sweep scaling; do PYTHONPATH=tests $(BIN)/python benchmarks/$$name.py || exit 1; done

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[train,export,dev]"
	touch $@
