PYTHON ?= python3
BIN := .venv/bin
# Flags for `make run`, such as ARGS="--model NAME --data FILE".
ARGS ?=

.PHONY: run test lint install parser

run: install
	$(BIN)/interrolang serve $(ARGS)

test: install
	@command -v chromium chromium-browser google-chrome >/dev/null || $(BIN)/playwright install chromium \
		|| echo "Chromium could not be installed, so the browser tests will be skipped."
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

parser: install
	$(BIN)/python -m interrolang.parsers.encoder.train

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
