# Each target installs what it needs, into .venv and .tox. `make check ARGS="--stream"` passes arguments on.
PYTHON ?= python3

.PHONY: check test benchmark

check: .venv/reference
	.venv/bin/handoff-conformance check $(ARGS)

test: .venv/tools
	PATH="$$PATH$$(scripts/python_3_12.sh | sed "s/^/:/")" .venv/bin/tox run-parallel --parallel-no-spinner $(ARGS)

benchmark: .venv/tools
	.venv/bin/tox -e benchmark -- $(ARGS)

.venv/tools:
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet "tox>=4.30" "tox-uv>=1.28"
	touch $@

.venv/reference: .venv/tools pyproject.toml
	.venv/bin/uv pip install --quiet --compile-bytecode --python .venv --editable ".[reference]"
	touch $@
