"""Setting up a repository that uses npm, yarn or pnpm."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from handoff_conformance.documents.errors import UserError
from handoff_conformance.scaffold.manifests import read_manifest, read_text
from handoff_conformance.scaffold.model import Pins, Setup, Toolchain

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm", "npm-shrinkwrap.json": "npm"}
_PNPM_BY_LOCK_FORMAT = {"5": "7", "6": "8"}
_NEWEST_PNPM = "10"
_DEFAULT_NODE = "24"


class _Workspaces(Struct):
    packages: list[str] = []


class _Manifest(Struct, rename="camel"):
    name: str = ""
    package_manager: str = ""
    engines: dict[str, object] | list[str] = {}
    scripts: dict[str, object] = {}
    workspaces: list[str] | _Workspaces = []
    dependencies: dict[str, str] = {}
    dev_dependencies: dict[str, str] = {}

    @property
    def ranges(self) -> dict[str, str]:
        return self.dependencies | self.dev_dependencies


@dataclass(frozen=True)
class _Manager:
    name: str
    install: list[str]
    add: str
    hoists: bool  # the root may import the workspaces and their dependencies without naming them
    node: str = "node"


def setup(root: Path, pins: Pins) -> Setup:
    manifest = read_manifest(root / "package.json", _Manifest)
    manager = _manager(root, manifest)
    install = manager.install if (root / "package.json").exists() else []
    build = [f"{manager.name} run build"] if "build" in manifest.scripts else []
    missing = _missing(pins, manifest, _workspaces(root, manifest), manager.hoists)
    return Setup(
        toolchain=_toolchain(root, manifest),
        program=f"{manager.node} --import tsx" if "tsx" in pins else manager.node,
        install=install + build,
        add=f"{manager.add} {shlex.join(missing)}" if missing else None,
    )


def _toolchain(root: Path, manifest: _Manifest) -> Toolchain:
    files = [name for name in (".nvmrc", ".node-version") if (root / name).exists()]
    files += ["package.json"] if "node" in manifest.engines else []
    version = {"node-version-file": files[0]} if files else {"node-version": _DEFAULT_NODE}
    # The action's cache fails the job where package.json names npm and there is no lock file.
    return Toolchain("actions/setup-node@v6", version | {"package-manager-cache": "false"})


def _manager(root: Path, manifest: _Manifest) -> _Manager:
    """The one that package.json names, or else the one whose lock file is there."""
    locked = [name for file, name in _LOCK_FILES.items() if (root / file).exists()]
    named, _, version = manifest.package_manager.partition("@")
    name = named or next(iter(locked), "npm")
    if name == "pnpm":
        return _pnpm(root, is_named=bool(named), is_locked=name in locked)
    if name == "yarn":
        is_classic = version.startswith("1.") if named else "__metadata:" not in read_text(root / "yarn.lock")
        return _yarn(is_classic, is_locked=name in locked)
    return _Manager("npm", ["npm ci" if "npm" in locked else "npm install"], "npm install --save-dev", hoists=True)


def _pnpm(root: Path, is_named: bool, is_locked: bool) -> _Manager:
    lock_format = re.search(r"lockfileVersion: \W?(\d+)", read_text(root / "pnpm-lock.yaml"))
    major = _PNPM_BY_LOCK_FORMAT.get(lock_format[1] if lock_format else "", _NEWEST_PNPM)
    get = "corepack enable" if is_named else f"npm install --global pnpm@{major}"
    install = "pnpm install --frozen-lockfile" if is_locked else "pnpm install"
    add = "pnpm add --save-dev" + (" --workspace-root" if (root / "pnpm-workspace.yaml").exists() else "")
    return _Manager("pnpm", [get, install], add, hoists=False)


def _yarn(is_classic: bool, is_locked: bool) -> _Manager:
    if is_classic:
        install = "yarn install --frozen-lockfile" if is_locked else "yarn install"
        return _Manager("yarn", ["corepack enable", install], "yarn add --dev -W", hoists=True)
    install = "yarn install --immutable" if is_locked else "yarn install --no-immutable"
    return _Manager("yarn", ["corepack enable", install], "yarn add --dev", hoists=False, node="yarn node")


def _workspaces(root: Path, manifest: _Manifest) -> list[_Manifest]:
    listed = manifest.workspaces if isinstance(manifest.workspaces, list) else manifest.workspaces.packages
    globs = [*listed, *read_manifest(root / "pnpm-workspace.yaml", _Workspaces).packages]

    def matching(globs: list[str]) -> set[Path]:
        paths = (path for glob in globs for path in root.glob(f"./{glob}/package.json"))
        return {path for path in paths if "node_modules" not in path.relative_to(root).parts}

    excluded = [glob.removeprefix("!") for glob in globs if glob.startswith("!")]
    try:
        paths = matching(globs) - matching(excluded)
    except ValueError as error:
        raise UserError(f"{root}: its workspaces cannot be listed: {error}") from None
    return [read_manifest(path, _Manifest) for path in sorted(paths)]


def _missing(pins: Pins, root: _Manifest, workspaces: list[_Manifest], hoists: bool) -> list[str]:
    """The packages that the root cannot import yet. The repository's own versions replace our pins."""
    own = {name: range_ for workspace in workspaces for name, range_ in workspace.ranges.items()}
    own |= {workspace.name: "workspace:*" for workspace in workspaces}
    present = {root.name, *root.ranges, *(own if hoists else ())}
    return [f"{name}@{own.get(name, pin)}" for name, pin in pins.items() if name not in present]
