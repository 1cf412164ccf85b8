PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
INSTALLED := .venv/installed

.PHONY: install repro test lint publish

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

repro: $(INSTALLED)
	.venv/bin/dvc repro

test: $(INSTALLED)
	.venv/bin/pytest --quiet --numprocesses 2

lint: $(INSTALLED)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# Rebuild the public reports from the committed results, and the figures that the READMEs quote from them.
publish: $(INSTALLED)
	cd profiles/public && ../../.venv/bin/python -m derain_pipeline.stages.report
	.venv/bin/python -m derain_pipeline.publishing
