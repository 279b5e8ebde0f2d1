PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

# `cpu` spares a machine with neither a GPU nor Slurm the gigabytes of CUDA. `cuda` takes PyPI's build.
TORCH ?= $(shell { nvidia-smi -L || command -v sbatch; } >/dev/null 2>&1 && echo cuda || echo cpu)
INDEX_cpu := --extra-index-url https://download.pytorch.org/whl/cpu --retries 0 --timeout 15
PIP := $(BIN)/python -m pip install --quiet $(PIP_FLAGS)
# `uv` is several times quicker, but ignores pip's settings, such as a site's mirror.
INSTALLER ?= pip
INSTALL_pip := $(PIP)
INSTALL_uv := $(PIP) --constraint envs/constraints.txt uv && \
	$(BIN)/uv pip install --quiet --system-certs --python .venv
INSTALL = $(or $(INSTALL_$(INSTALLER)),$(error INSTALLER must be pip or uv))
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadgroup

.PHONY: install example test-quick test test-slow lint format docs

install: $(INSTALLED)

# torch goes first and pinned, so that nothing else picks another build of it.
$(INSTALLED): pyproject.toml envs/constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "nmt needs Python 3.11 or newer, and $(PYTHON) is: $$($(PYTHON) --version 2>&1)."; \
		echo "Install one, and name it: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv
	$(PIP) --no-deps $(INDEX_$(TORCH)) $$(grep '^torch==' envs/constraints.txt)
	$(INSTALL) --constraint envs/constraints.txt --editable '.[dev]'
	touch $@

example: $(INSTALLED)
	$(BIN)/snakemake --cores all

test-quick: $(INSTALLED)
	NMT_TEST_DATA=none $(PYTEST) -m 'not (slow or workflow or slurm or lengthy)'

test: $(INSTALLED)
	$(PYTEST) -m 'not slow'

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
