#!/usr/bin/env bash
# Writes the locks in requirements/. Versions stay as they are, unless uv is passed --upgrade or --upgrade-package.
set -euo pipefail
cd "$(dirname "$0")/.."
options=("$@")

lock() {
  local name=$1 python=$2
  shift 2
  uv pip compile --quiet --universal --no-header --no-annotate --python-version "$python" \
    --output-file "requirements/$name.txt" "${options[@]}" "$@"
}

lock tools 3.11 --group tools
lock build 3.11 --group build
lock mutants 3.11 --group mutants
lock runner 3.11 pyproject.toml
lock reference 3.11 pyproject.toml --extra reference
lock tests 3.11 pyproject.toml --extra reference --extra pytest --group test
lock lint 3.11 pyproject.toml --extra reference --extra pytest --group lint

for pins in drivers/python/requirements/*.txt; do
  sdk=$(basename "$pins" .txt)
  lock "$sdk" "$([ "$sdk" = launchdarkly ] && echo 3.12 || echo 3.11)" pyproject.toml "$pins"
done
