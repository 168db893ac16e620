"""Setting up a repository that uses uv, Poetry or pip."""

import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, field

from handoff_conformance.scaffold.manifests import read_manifest, read_text
from handoff_conformance.scaffold.model import FOLDER, Pins, Setup, Toolchain

_REQUIREMENTS = FOLDER / "requirements.txt"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")


class _Project(Struct, rename="kebab"):
    name: str = ""
    requires_python: str = ""
    dependencies: list[str] = []


class _Poetry(Struct):
    name: str = ""
    dependencies: dict[str, object] = {}


class _Tools(Struct):
    poetry: _Poetry = field(default_factory=_Poetry)


class _PyProject(Struct, rename="kebab"):
    project: _Project = field(default_factory=_Project)
    build_system: object = None
    tool: _Tools = field(default_factory=_Tools)


class _Locked(Struct):
    name: str
    version: str = ""
    source: dict[str, object] = {}

    @property
    def is_from_registry(self) -> bool:
        """uv names its registry. Poetry names no source for PyPI, and calls any other registry legacy."""
        return not self.source or "registry" in self.source or self.source.get("type") == "legacy"


class _Lock(Struct):
    package: list[_Locked] = []


def setup(root: Path, pins: Pins) -> Setup:
    pyproject = read_manifest(root / "pyproject.toml", _PyProject)
    if (lock := root / "uv.lock").exists():
        pip, program, install = "uv pip", ".venv/bin/python", ["pipx install uv", "uv sync --locked --all-packages"]
    elif (lock := root / "poetry.lock").exists():
        pip, program, install = "poetry run pip", "poetry run python", ["pipx install poetry", "poetry install"]
    else:
        pip, program, install = "pip", "python" if shutil.which("python") else "python3", _pip_commands(root, pyproject)
    toolchain = _toolchain(root, pyproject)
    if lines := list(_requirements(pins, root, pyproject, read_manifest(lock, _Lock).package)):
        files = {_REQUIREMENTS: "\n".join([*lines, ""])}
        return Setup(toolchain, program, install, f"{pip} install -r {_REQUIREMENTS}", files)
    return Setup(toolchain, program, install)


def _toolchain(root: Path, pyproject: _PyProject) -> Toolchain:
    if (root / ".python-version").exists():
        version = {"python-version-file": ".python-version"}
    elif pyproject.project.requires_python or "python" in pyproject.tool.poetry.dependencies:
        version = {"python-version-file": "pyproject.toml"}
    else:
        version = {"python-version": f"{sys.version_info.major}.{sys.version_info.minor}"}
    return Toolchain("actions/setup-python@v6", version)


def _pip_commands(root: Path, pyproject: _PyProject) -> list[str]:
    commands = ["pip install -r requirements.txt"] if (root / "requirements.txt").exists() else []
    is_package = pyproject.project.name or pyproject.build_system or (root / "setup.py").exists()
    return [*commands, "pip install ."] if is_package else commands


def _requirements(pins: Pins, root: Path, pyproject: _PyProject, locked: list[_Locked]) -> Iterator[str]:
    """The repository's own packages and versions take the place of our pins, since they are what is checked."""
    own = {_key(pyproject.project.name), _key(pyproject.tool.poetry.name)}
    own |= {_key(package.name) for package in locked if not package.is_from_registry}
    declared = {*map(_key, [*pyproject.project.dependencies, *read_text(root / "requirements.txt").splitlines()])}
    for requirement, pin in pins.items():
        name = _key(requirement)
        versions = [package.version for package in locked if _key(package.name) == name]
        if name in own:
            continue
        if len(versions) == 1:
            yield f"{requirement}=={versions[0]}"
        elif versions or name in declared:
            yield requirement  # whichever version the repository has installed stays
        else:
            yield f"{requirement}=={pin}"


def _key(requirement: str) -> str:
    """The name of the package, as package indexes spell it."""
    name = _NAME.match(requirement.strip())
    return re.sub(r"[-_.]+", "-", name[0]).lower() if name else ""
