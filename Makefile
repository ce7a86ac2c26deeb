PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo explore test lint

demo: .venv/.installed
	$(BIN)/kelpie-sem explain kgs/world.ttl

explore: .venv/.installed-serve
	$(BIN)/kelpie-sem serve kgs/world.ttl

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

.venv/.installed-serve: .venv/.installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[serve]"
	touch $@
