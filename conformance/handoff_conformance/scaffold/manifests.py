"""Reading a repository's own manifests and lock files. One that is missing reads as empty."""

import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec
import yaml

from handoff_conformance.documents.errors import UserError

T = TypeVar("T")
_PARSERS: dict[str, Callable[[str], object]] = {".json": msgspec.json.decode, ".yaml": yaml.safe_load}


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig") if path.exists() else ""
    except (OSError, UnicodeError) as error:
        raise UserError(f"{path}: {getattr(error, 'strerror', error)}") from None


def read_manifest(path: Path, form: type[T]) -> T:
    text, parse = read_text(path), _PARSERS.get(path.suffix, tomllib.loads)
    try:
        return msgspec.convert((text and parse(text)) or {}, form)
    except (ValueError, msgspec.MsgspecError, yaml.YAMLError) as error:
        raise UserError(f"{path}: {error}") from None


def folders_up(start: Path, top: Path) -> list[Path]:
    return [folder for folder in (start, *start.parents) if folder.is_relative_to(top)]


def nearest(names: Sequence[str], start: Path, top: Path) -> Path | None:
    """The first file with one of these names, in the folder or above it."""
    return next(filter(Path.exists, (folder / name for folder in folders_up(start, top) for name in names)), None)
