"""What a repository already has: its languages, its default branch, a driver and snapshots."""

import os
import subprocess
from pathlib import Path

from msgspec import Struct

from handoff_conformance.documents.locations import DEFAULTS_FILE
from handoff_conformance.scaffold.manifests import read_manifest
from handoff_conformance.scaffold.model import BASELINE, FOLDER, LANGUAGES, Language

_MANIFESTS = {"python": ("pyproject.toml", "setup.py", "requirements.txt"), "typescript": ("package.json",)}
_DRIVER_FILES = {"python": ("driver.py",), "typescript": ("driver.mts", "driver.ts", "driver.mjs")}


class _Options(Struct):
    driver: str = ""
    baseline: str = str(BASELINE)


class _Baseline(Struct):
    snapshots: str | bool = False


def languages(root: Path) -> list[Language]:
    return [language for language in LANGUAGES if any((root / name).exists() for name in _MANIFESTS[language])]


def existing_driver(root: Path, language: Language) -> Path | None:
    """Its path within the driver's folder."""
    return next((Path(name) for name in _DRIVER_FILES[language] if (root / FOLDER / name).exists()), None)


def driver_command(root: Path) -> str:
    return read_manifest(root / DEFAULTS_FILE, _Options).driver


def baseline_file(root: Path) -> Path:
    return Path(read_manifest(root / DEFAULTS_FILE, _Options).baseline)


def snapshot_folder(root: Path) -> Path:
    """The one that the baseline names, or else the one that its first update will write."""
    baseline = baseline_file(root)
    named = read_manifest(root / baseline, _Baseline).snapshots
    return Path(os.path.normpath(baseline.parent / (named if isinstance(named, str) else "snapshots")))


def default_branch(root: Path) -> str:
    """The remote's, or else a local one with a usual name, or else the current one."""
    remote = _git(root, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
    usual = _git(root, "for-each-ref", "--count=1", "--format=%(refname)", "refs/heads/main", "refs/heads/master")
    local = usual or _git(root, "symbolic-ref", "--quiet", "HEAD")
    return remote.removeprefix("refs/remotes/origin/") or local.removeprefix("refs/heads/") or "main"


def _git(root: Path, *words: str) -> str:
    """Empty if there is no git, no repository or no answer."""
    try:
        return os.fsdecode(subprocess.run(["git", *words], cwd=root, capture_output=True, check=False).stdout).strip()
    except OSError:
        return ""
