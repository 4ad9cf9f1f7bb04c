PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export DVC_NO_ANALYTICS := 1
export MLFLOW_DISABLE_TELEMETRY := true

INSTALLED := .venv/installed

.PHONY: repro test lint install lock

repro: $(INSTALLED)
	.venv/bin/dvc repro

test: $(INSTALLED)
	.venv/bin/pytest

lint: $(INSTALLED)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

install: $(INSTALLED)

# The lock is given as constraints, so the CUDA libraries come only with a torch build that asks for them.
$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --constraint constraints.txt --editable '.[pipeline,onnx,dev]'
	touch $@

# Needs uv. Pins that still fit pyproject.toml are kept.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-header --no-annotate --quiet -o constraints.txt
