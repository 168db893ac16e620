#!/usr/bin/env bash
# Prints the folder of a Python 3.12, which LaunchDarkly's SDK needs: an installed one, or else conda-forge's.
set -euo pipefail
from_conda="$(cd "$(dirname "$0")/.." && pwd)/.venv/python3.12"

# A pyenv shim may be on PATH and refuse to run, so each is tried.
for python in python3.12 "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.12*/bin/python3.12 "$from_conda/bin/python3.12"; do
  if "$python" -c 'import os, sys; print(os.path.dirname(sys.executable))' 2>/dev/null; then
    exit
  fi
done

if command -v micromamba >/dev/null && micromamba create --quiet --yes --prefix "$from_conda" --channel conda-forge python=3.12 >&2; then
  echo "$from_conda/bin"
else
  echo "No Python 3.12 was found, and micromamba could not install one." >&2
  echo "Unless uv can download it, the environment launchdarkly fails." >&2
fi
