PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test lint docs

demo: install
	$(BIN)/mir-ls pressure examples/dot-product.mir

install: .venv/installed

test: .venv/installed-test
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-test
	$(BIN)/python tests/codes.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("mir-ls needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

PIP_INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --editable

.venv/installed: pyproject.toml | $(BIN)/pip
	$(PIP_INSTALL) .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(PIP_INSTALL) '.[$*]'
	@touch $@
