# Every target sets up .venv first. It needs Python 3.11 or later: make demo PYTHON=python3.13
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-extended test-slow lint redraw

demo: .venv/.with-nothing
	$(BIN)/capsweep run examples/demo.toml
	$(BIN)/capsweep plot results.zarr -o figures --no-upstart

redraw: .venv/.with-nothing
	$(BIN)/python examples/study/redraw.py

test: .venv/.with-test
	$(BIN)/pytest -n 2 --dist loadfile

test-extended: .venv/.with-test .venv/.with-notebook
	$(BIN)/pytest -n 2 --dist loadfile -m extended

test-slow: .venv/.with-test .venv/.with-benchmark
	$(BIN)/pytest -m slow --ignore tests/integration

lint: .venv/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
# mypy takes the package's name from its folder, and a checkout can be called anything.
	folder=$$(mktemp -d) && trap 'rm -r "$$folder"' EXIT && cd "$$folder" && \
	ln -s "$(CURDIR)" capsweep && "$(CURDIR)/$(BIN)/mypy" --config-file capsweep/pyproject.toml \
		$(addprefix capsweep/,__init__.py common pipeline storage theory workers)

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Byte-compiling every module of every dependency would double the time this takes. Python
# compiles those that are used when it first imports them, and must be allowed to keep the result.
unexport PYTHONDONTWRITEBYTECODE
.venv/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --editable ".$(if $(filter nothing,$*),,[$*])"
	touch $@
