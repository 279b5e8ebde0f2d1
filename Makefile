PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install example test test-slow lint format docs

install: $(INSTALLED)

# torch goes first and pinned, so that nothing else picks another build of it.
$(INSTALLED): pyproject.toml envs/constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "nmt needs Python 3.11 or newer. Name one: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet $(PIP_FLAGS) $$(grep '^torch==' envs/constraints.txt)
	$(BIN)/python -m pip install --quiet $(PIP_FLAGS) --constraint envs/constraints.txt --editable '.[dev]'
	touch $@

example: $(INSTALLED)
	$(BIN)/snakemake --cores all

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m 'not slow'

test-slow: $(INSTALLED)
	$(BIN)/pytest -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check workflow
	$(BIN)/lint-imports --no-cache

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/snakefmt workflow

docs: $(INSTALLED)
	$(BIN)/python -X utf8 -m nmt.settings.reference > docs/configuration.md
