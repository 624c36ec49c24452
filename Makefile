# Every target sets up what it needs, in a virtual environment of its own.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2

.PHONY: run test test-all lint docs notebooks lesson-figures

run: $(VENV)/installed
	$(BIN)/python -m brian_caputron.cli.tour

test: $(VENV)/installed-dev
	$(PYTEST) -m "not slow"

test-all: $(VENV)/installed-dev
	$(PYTEST)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(VENV)/installed-dev
	rm -rf build/pages && mkdir -p build/pages
	cp -R README.md CHANGELOG.md CONTRIBUTING.md CITATION.cff docs models experiments brian_caputron tests build/pages
	$(BIN)/mkdocs build --strict

notebooks: $(patsubst models/%.py,build/notebooks/%.ipynb,$(wildcard models/*.py))

# The kernel is this environment's Python, and it draws into the notebook.
build/notebooks/%.ipynb: models/%.py $(shell find brian_caputron -name '*.py') $(VENV)/installed-dev
	@mkdir -p $(@D)
	PATH="$(abspath $(BIN)):$$PATH" MPLBACKEND=module://matplotlib_inline.backend_inline \
		jupytext --from py:percent --to notebook --set-kernel python3 --execute --output $@ < $<

lesson-figures: $(VENV)/installed
	$(BIN)/python docs/images/draw_lessons.py models/*.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.13")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@touch $@ $(VENV)/installed
