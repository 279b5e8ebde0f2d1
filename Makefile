PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

# torch's build: `cuda` is PyPI's, and a name such as `cu126` or `cpu` is from torch's own index.
# The default is the build that is installed, or else `cpu` where there is neither a GPU nor Slurm.
INSTALLED_TORCH := $(shell cat $(INSTALLED) 2>/dev/null)
TORCH ?= $(or $(INSTALLED_TORCH),$(shell \
	{ nvidia-smi -L || command -v sbatch; } >/dev/null 2>&1 && echo cuda || echo cpu))
TORCH_INDEX ?= https://download.pytorch.org/whl
TORCH_PIN := $(shell grep '^torch==' envs/constraints.txt)
# Without that index, PyPI's build can stand in for `cpu`, but not for another CUDA build.
TORCH_cuda := $(TORCH_PIN)
TORCH_cpu := $(TORCH_PIN) --extra-index-url $(TORCH_INDEX)/cpu --retries 0 --timeout 15
TORCH_WHEEL = $(or $(TORCH_$(TORCH)),$(TORCH_PIN)+$(TORCH) --index-url $(TORCH_INDEX)/$(TORCH))
OTHER_TORCH := $(if $(filter file,$(origin TORCH)),,$(filter-out $(INSTALLED_TORCH),$(TORCH)))
PIP := $(BIN)/python -m pip install --quiet $(PIP_FLAGS)
# `uv` is several times quicker, but ignores pip's settings, such as a site's mirror.
INSTALLER ?= pip
INSTALL_pip := $(PIP)
INSTALL_uv := $(PIP) --constraint envs/constraints.txt uv && \
	$(BIN)/uv pip install --quiet --system-certs --python .venv
INSTALL = $(or $(INSTALL_$(INSTALLER)),$(error INSTALLER must be pip or uv))
# Three workers keep two cores busy, since the tests of Snakemake and Slurm often wait.
PYTEST := $(BIN)/pytest --numprocesses 3 --dist loadgroup

.PHONY: install example test-quick test test-slow lint format docs other-torch

install: $(INSTALLED)

# torch goes first and pinned, so that nothing else picks another build of it.
$(INSTALLED): pyproject.toml envs/constraints.txt $(if $(OTHER_TORCH),other-torch)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "nmt needs Python 3.11 or newer, and $(PYTHON) is: $$($(PYTHON) --version 2>&1)."; \
		echo "Install one, and name it: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv
	$(PIP) --no-deps $(if $(OTHER_TORCH),--force-reinstall) $(TORCH_WHEEL)
ifneq ($(OTHER_TORCH),)
	@# The libraries of two CUDA versions share their paths, so the old build's have to go.
	$(BIN)/python -m pip freeze | grep '^nvidia-' | xargs -r $(BIN)/python -m pip uninstall --quiet --yes
endif
	$(INSTALL) --constraint envs/constraints.txt --editable '.[dev]'
	echo $(TORCH) > $@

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
