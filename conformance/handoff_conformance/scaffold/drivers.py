"""A shipped driver as files that stand alone, with the packages that it needs."""

import ast
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from handoff_conformance.documents.files import read_json
from handoff_conformance.documents.locations import DRIVERS, HOME

Language = Literal["python", "typescript"]
LANGUAGES: tuple[Language, ...] = ("python", "typescript")
Pins = dict[str, str]  # versions by package

_DRIVER_NAME = re.compile(r"(.+)[-_]driver\.(py|ts|mjs)")
_NOT_SDKS = ("reference", "starter")
_REFERENCE_PACKAGE = "handoff_reference"
_SPECIFIER = re.compile(r'(?:(?<=\bfrom ")|(?<=\bimport ")|(?<=\bimport\("))[^"]+')
_PACKAGE_LIST = re.compile(r"\bpackages: \[([^\]]*)\],")


@dataclass(frozen=True)
class DriverCopy:
    language: Language
    main: Path
    files: dict[Path, str]  # by their paths in the driver's folder
    pins: Pins


def shipped(language: Language) -> dict[str, Path]:
    """Every driver in that language, by name."""
    matches = ((_DRIVER_NAME.fullmatch(path.name), path) for path in sorted((DRIVERS / language).iterdir()))
    return {match[1].replace("_", "-"): path for match, path in matches if match}


def sdks(language: Language) -> list[str]:
    return [name for name in shipped(language) if name not in _NOT_SDKS]


def copy_of(name: str, language: Language) -> DriverCopy:
    path = shipped(language)[name]
    return _python_copy(name, path) if language == "python" else _typescript_copy(name, path)


def _with_imports(main: Path, imports_of: Callable[[Path], Iterator[Path]]) -> dict[Path, str]:
    """The text of a file and of all that it imports locally, however indirectly."""
    found = [main]
    for path in found:
        found += sorted(set(imports_of(path)).difference(found))
    return {path: path.read_text(encoding="utf-8") for path in found}


# Python


def _python_copy(name: str, main: Path) -> DriverCopy:
    files = {}
    for path, text in _with_imports(main, _python_imports).items():
        if path.parent == main.parent:
            files[Path("driver.py" if path == main else path.name)] = text
        else:
            files[Path(_REFERENCE_PACKAGE, path.name)] = text
            files.setdefault(Path(_REFERENCE_PACKAGE, "__init__.py"), "")  # the real one imports the whole reference
    return DriverCopy("python", Path("driver.py"), files, {} if name in _NOT_SDKS else _python_pins(name))


def _python_imports(path: Path) -> Iterator[Path]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from filter(Path.is_file, (_module_file(alias.name) for alias in node.names))
        elif isinstance(node, ast.ImportFrom):
            module = f"{_REFERENCE_PACKAGE}.{node.module or '__init__'}" if node.level else str(node.module)
            yield from filter(Path.is_file, [_module_file(module)])


def _module_file(module: str) -> Path:
    """Where that module would be, if it is one of ours."""
    package, _, submodule = module.partition(".")
    if package != _REFERENCE_PACKAGE:
        return DRIVERS / "python" / f"{package}.py"
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).with_stem(submodule or "__init__")


def _python_pins(name: str) -> Pins:
    text = (DRIVERS / "python" / "requirements" / f"{name}.txt").read_text(encoding="utf-8")
    return dict(re.findall(r"^([^\s#]+)==(\S+)", text, re.MULTILINE))


# TypeScript


def _typescript_copy(name: str, main: Path) -> DriverCopy:
    texts = _with_imports(main, _typescript_imports)
    places = {path: _place(path.with_stem("driver") if path == main else path) for path in texts}
    files = {places[path]: _with_imports_moved(path, text, places) for path, text in texts.items()}
    pins = _typescript_pins(name, _packages(texts[main], texts.values())) if main.suffix == ".ts" else {}
    return DriverCopy("typescript", places[main], files, pins)


def _place(path: Path) -> Path:
    """Where a file's copy goes. `.mts` is a module whatever the repository's package.json says."""
    folder = Path() if path.is_relative_to(DRIVERS) else Path("reference")
    return folder / re.sub(r"\.ts$", ".mts", path.name)


def _with_imports_moved(path: Path, text: str, places: dict[Path, Path]) -> str:
    def moved(specifier: re.Match[str]) -> str:
        if not specifier[0].startswith("."):
            return specifier[0]
        here, there = places[path].parent, places[_resolve(path, specifier[0])]
        return f"./{there.relative_to(here)}" if there.is_relative_to(here) else f"../{there}"

    return _SPECIFIER.sub(moved, text)


def _typescript_imports(path: Path) -> Iterator[Path]:
    specifiers = _SPECIFIER.findall(path.read_text(encoding="utf-8"))
    return (_resolve(path, specifier) for specifier in specifiers if specifier.startswith("."))


def _resolve(importer: Path, specifier: str) -> Path:
    return Path(os.path.normpath(importer.parent / specifier))


def _typescript_pins(name: str, packages: set[str]) -> Pins:
    """An SDK that this project does not install has a file of its own, with versions that suit that SDK's."""
    versions = read_json(HOME / "package.json")["devDependencies"]
    if (own := DRIVERS / "typescript" / "requirements" / f"{name}.json").exists():
        versions |= read_json(own)
    return {package: versions[package] for package in sorted(packages)}


def _packages(main: str, texts: Iterable[str]) -> set[str]:
    """What runs TypeScript, what the files import, and what the driver names in `packages`."""
    specifiers = (specifier for text in texts for specifier in _SPECIFIER.findall(text))
    imported = {_package_of(specifier) for specifier in specifiers if not specifier.startswith((".", "node:"))}
    named = {name for names in _PACKAGE_LIST.findall(main) for name in re.findall(r'"([^"]+)"', names)}
    return {"tsx", *imported, *named}


def _package_of(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])
