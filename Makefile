PYTHON ?= python3
VENV ?= .venv
PYTEST_ARGS ?= -n auto --dist worksteal
BIN := $(VENV)/bin
VSCODE := editors/vscode

.PHONY: demo test test-libraries test-editors lint lint-vscode vsix clean

demo: $(VENV)/.has-product
	$(BIN)/leaklint check fixtures/examples --fail-on never

test: $(VENV)/.has-test
	$(BIN)/python -m pytest $(PYTEST_ARGS)

# The models against libraries that are too large for every run.
test-libraries:
	$(MAKE) VENV=.venv-libraries .venv-libraries/.has-test .venv-libraries/.has-libraries
	KERAS_BACKEND=torch .venv-libraries/bin/python -m pytest $(PYTEST_ARGS) tests/libraries

# An environment of its own, as a JupyterLab user's would be.
test-editors: vsix
	$(MAKE) VENV=.venv-editors .venv-editors/.has-editors
	tests/editor/slow/install.sh .venv-editors
	PATH="$$PWD/.venv-editors/tools/bin:$$PWD/.venv-editors/code-server/bin:$$PATH" \
		.venv-editors/bin/python -m pytest tests/editor/slow

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-vscode: $(VSCODE)/node_modules/.package-lock.json
	cd $(VSCODE) && npm run --silent lint

# Packs the VS Code extension as editors/vscode/leaklint.vsix.
vsix: $(VSCODE)/node_modules/.package-lock.json
	cd $(VSCODE) && npm run --silent package

clean:
	rm -rf $(VSCODE)/node_modules $(VSCODE)/dist $(VSCODE)/leaklint.vsix
	rm -rf $(VENV) .leaklint_cache .mypy_cache .pytest_cache .ruff_cache .import_linter_cache dist

$(VSCODE)/node_modules/.package-lock.json: $(VSCODE)/package-lock.json
	cd $(VSCODE) && npm ci --no-audit --no-fund --loglevel error

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "leaklint needs Python 3.11 or later: make PYTHON=python3.11" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.has-product: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.has-%: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@ $(VENV)/.has-product
