PYTHON ?= python3
VENV ?= .venv
PYTEST_ARGS ?= -n auto
BIN := $(VENV)/bin

.PHONY: demo test test-libraries test-editors lint clean

demo: $(VENV)/.has-product
	$(BIN)/leaklint check fixtures/examples --fail-on never

test: $(VENV)/.has-test
	$(BIN)/python -m pytest $(PYTEST_ARGS)

# The models against libraries that are too large for every run.
test-libraries:
	$(MAKE) VENV=.venv-libraries .venv-libraries/.has-test .venv-libraries/.has-libraries
	KERAS_BACKEND=torch .venv-libraries/bin/python -m pytest $(PYTEST_ARGS) tests/libraries

# An environment of its own, as a JupyterLab user's would be.
test-editors:
	$(MAKE) VENV=.venv-editors .venv-editors/.has-editors
	tests/editor/slow/install.sh .venv-editors/tools
	PATH="$$PWD/.venv-editors/tools/bin:$$PATH" .venv-editors/bin/python -m pytest tests/editor/slow

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf $(VENV) .leaklint_cache .mypy_cache .pytest_cache .ruff_cache .import_linter_cache dist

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
