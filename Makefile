PYTHON ?= python3
BIN := .venv/bin
VSCODE := editors/vscode
NODE_MODULES := $(VSCODE)/node_modules/.installed

.PHONY: demo install test lint docs vsix

demo: install
	$(BIN)/mir-ls pressure examples/dot-product.mir
	$(BIN)/mir-ls run examples/prefix-sum.mir

install: .venv/installed

test: .venv/installed-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev $(NODE_MODULES)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd $(VSCODE) && npm run --silent lint

vsix: $(BIN)/pip $(NODE_MODULES)
	$(BIN)/python $(VSCODE)/server/bundle.py
	cd $(VSCODE) && npm run --silent package

docs: .venv/installed-test
	$(BIN)/python tests/codes.py
	$(BIN)/python tests/modelled.py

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

$(NODE_MODULES): $(VSCODE)/package-lock.json
	cd $(VSCODE) && npm ci --no-audit --no-fund --ignore-scripts
	@touch $@
