# Needs only Python 3.11 or later. The first target to run makes .venv and fetches the pinned Lean.

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
RUN := PATH="$(BIN):$$PATH" steering env

# Lets the tests' copies of the library reuse this checkout's build.
export LAKE_ARTIFACT_CACHE ?= true
export LAKE_RESTORE_ARTIFACTS ?= true
export LAKE_CACHE_DIR ?= $(CURDIR)/.lake/artifacts

.PHONY: demo test lint lean bench site pdf study clean

demo: .venv/installed
	"$(BIN)/steering" certify examples/demo/selective.toml --out build/demo
	@echo
	"$(BIN)/steering" certify examples/demo/leaky.toml; test $$? -eq 10

test: lint lean
	$(RUN) pytest

lint: .venv/installed-dev
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"

lean: .venv/installed
	$(RUN) lake build
	$(RUN) lake test

site: .venv/installed-site
	$(RUN) python blueprint/tools/build.py

# Needs latexmk.
pdf: .venv/installed-site
	$(RUN) python blueprint/tools/build.py --pdf

study: .venv/installed
	$(RUN) python blueprint/experiments/study/run.py

# BENCH holds the arguments: `make bench BENCH=--help` lists them.
bench: .venv/installed-bench
	$(RUN) python test/bench/run.py $(BENCH)

clean:
	rm -rf .lake .venv build blueprint/web

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | .venv/bin/pip
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check --editable .
	"$(BIN)/python" -m compileall -q pyshim
	touch $@

.venv/installed-%: .venv/installed
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
