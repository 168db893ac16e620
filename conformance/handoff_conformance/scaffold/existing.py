"""What an earlier `init` or the user has put into a folder: the options, a driver and snapshots."""

import os
from pathlib import Path

from msgspec import Struct

from handoff_conformance.documents.locations import DEFAULTS_FILE
from handoff_conformance.scaffold.manifests import read_manifest
from handoff_conformance.scaffold.model import FOLDER, UNIMPORTABLE_FOLDER, Language
from handoff_conformance.scaffold.python_packages import is_flat_setuptools

_DRIVER_FILES = {"python": ("driver.py",), "typescript": ("driver.mts", "driver.ts", "driver.mjs")}
_OURS = ("baseline.json", *_DRIVER_FILES["python"], *_DRIVER_FILES["typescript"])


class _Options(Struct):
    driver: str = ""
    baseline: str = ""


class _Baseline(Struct):
    snapshots: str | bool = False


def driver_folder(home: Path) -> Path:
    """The one that is in use, or else one that leaves the project's build as it is."""
    in_use = (each for each in (UNIMPORTABLE_FOLDER, FOLDER) if any((home / each / name).exists() for name in _OURS))
    return next(in_use, UNIMPORTABLE_FOLDER if is_flat_setuptools(home) else FOLDER)


def driver(home: Path, language: Language) -> Path | None:
    """Its path within the driver's folder."""
    folder = home / driver_folder(home)
    return next((Path(name) for name in _DRIVER_FILES[language] if (folder / name).exists()), None)


def driver_command(home: Path) -> str:
    return read_manifest(home / DEFAULTS_FILE, _Options).driver


def baseline_file(home: Path) -> Path:
    return Path(read_manifest(home / DEFAULTS_FILE, _Options).baseline or driver_folder(home) / "baseline.json")


def snapshot_folder(home: Path) -> Path:
    """The one that the baseline names, or else the one that its first update will write."""
    baseline = baseline_file(home)
    named = read_manifest(home / baseline, _Baseline).snapshots
    return Path(os.path.normpath(baseline.parent / (named if isinstance(named, str) else "snapshots")))
