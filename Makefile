# Each target installs what it needs, into .venv and .tox. `make test ARGS="-e lint"` passes arguments on.
PYTHON ?= python3
TOX = .venv/bin/tox run-parallel --parallel-no-spinner

.PHONY: check test sdks benchmark mutants pins

check: .venv/reference
	.venv/bin/handoff-conformance check --quick $(ARGS)

test: .venv/tools
	$(TOX) $(ARGS)

sdks: .venv/tools
	PATH="$$PATH$$(scripts/python_3_12.sh | sed "s/^/:/")" $(TOX) $(or $(ARGS),-m sdks)

benchmark: .venv/tools .tox/deepagents/tmp/parity.json
	.venv/bin/tox -e benchmark -- $(ARGS)

# The benchmark runs `parity` on the results that this environment leaves.
.tox/deepagents/tmp/parity.json: | .venv/tools
	.venv/bin/tox -e deepagents

mutants: .venv/tools
	.venv/bin/tox run --notest -e openai-agents-upgrade
	.venv/bin/tox -e mutants-openai-agents,mutants-strands -- $(ARGS)

pins: .venv/tools
	PATH=".venv/bin:$$PATH" scripts/pins.sh $(ARGS)

.venv/tools: requirements/tools.txt
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --requirement $<
	touch $@

.venv/reference: .venv/tools pyproject.toml requirements/reference.txt
	.venv/bin/uv pip install --quiet --compile-bytecode --python .venv --requirements requirements/reference.txt \
		--build-constraints requirements/build.txt --editable .
	touch $@
