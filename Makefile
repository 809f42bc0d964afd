# Each target does its own set-up, into .venv. It needs Python 3.11 or later, and make.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# The official provider: `official` lets tofu install it, or give the path of its program.
OFFICIAL ?= $(or $(filter-out auto builtin,$(TOFU_HARNESS_PROVIDER)),official)
TOOLS := PYTHONPATH=tools $(BIN)/python

# These clients pin what the others cannot have, so each group has an environment of its own.
CLIENTS := orchestrators dagster
LOCK := $(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate

.PHONY: demo test test-core $(CLIENTS:%=test-%) test-official lint wheel-check record bench lock

demo: $(READY)
	$(BIN)/tofu-harness check fixtures/contracts/sites-summary/v1 fixtures/contracts/sites-summary/v2 \
		--expect '+21 ~0 -0' --expect '+0 ~2 -0' \
		--build --workspace fixtures/workspaces/dbt-succeeds.yaml --provider builtin

test: test-core $(CLIENTS:%=test-%)

test-core: $(READY)
	TOFU_HARNESS_PROVIDER=builtin $(BIN)/pytest -n auto --dist worksteal

$(CLIENTS:%=test-%): test-%: .venv-%/.ready
	.venv-$*/bin/pytest tests/clients/with_$*

test-official: $(READY)
	$(BIN)/tofu-harness setup --provider '$(OFFICIAL)'
	TOFU_HARNESS_PROVIDER='$(OFFICIAL)' $(BIN)/pytest -n auto --dist worksteal tests/iac
	TOFU_HARNESS_PROVIDER='$(OFFICIAL)' $(TOOLS) -m recording record --check

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

wheel-check: $(READY)
	sh tools/check_wheel.sh

record: $(READY)
	TOFU_HARNESS_PROVIDER='$(OFFICIAL)' $(TOOLS) -m recording record

bench: $(READY)
	$(TOOLS) -m benchmarks

lock: $(READY)
	$(LOCK) pyproject.toml --group dev -o requirements/dev.txt
	for group in $(CLIENTS); do $(LOCK) requirements/$$group.in -o requirements/$$group.txt || exit; done

$(READY): requirements/dev.txt pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON")'
	$(PYTHON) -m venv .venv
	@echo "Installing the locked dependencies into .venv ..."
	$(BIN)/pip install -q --no-deps -r requirements/dev.txt
	$(BIN)/pip install -q --no-deps --no-build-isolation -e .
	touch $@

.venv-%/.ready: requirements/%.txt
	$(PYTHON) -m venv .venv-$*
	@echo "Installing $< into .venv-$* ..."
	.venv-$*/bin/pip install -q --no-deps --no-compile -r $<
	touch $@
