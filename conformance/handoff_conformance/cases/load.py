"""Finding case files and reading them."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any
from unicodedata import normalize

from handoff_conformance.cases.plan import Plan
from handoff_conformance.cases.planner import plan
from handoff_conformance.difference import digest
from handoff_conformance.errors import Misfit, UserError
from handoff_conformance.locations import fixtures
from handoff_conformance.schemas import read_document, suggest
from handoff_conformance.text import quote

_NOT_PLAYED = ("$schema", "description", "covers")


@dataclass(frozen=True)
class Case:
    id: str
    data: dict[str, Any]
    plan: Plan

    @property
    def description(self) -> str:
        return str(self.data["description"])

    @cached_property
    def digest(self) -> str:
        """Tells versions of a case apart, however each was saved."""
        return digest({key: value for key, value in self.data.items() if key not in _NOT_PLAYED})


def json_files(folder: Path) -> dict[str, Path]:
    """Cases or snapshots by id, without the hidden files that editors and archivers leave."""
    paths = {path.relative_to(folder): path for path in folder.rglob("*.[jJ][sS][oO][nN]")}
    ids = {
        normalize("NFC", name.with_suffix("").as_posix()): path
        for name, path in paths.items()
        if not any(part.startswith(".") for part in name.parts)
    }
    return dict(sorted(ids.items()))


def case_files(folder: Path | None) -> dict[str, Path]:
    folder = folder or fixtures() / "cases"
    if not folder.is_dir():
        raise UserError(f"{folder}: not a folder")
    if not (files := json_files(folder)):
        raise UserError(f"{folder}: it holds no .json case")
    return files


def matches(case_id: str, glob: str) -> bool:
    glob = normalize("NFC", glob)
    return case_id == glob or fnmatchcase(case_id, glob) or case_id.startswith(glob.rstrip("/") + "/")


def load_case(case_id: str, path: Path) -> Case:
    data = read_document(path, "case")
    try:
        return Case(case_id, data, plan(data))
    except Misfit as misfit:
        raise UserError(f"{path}: {misfit}") from None


def load_cases(folder: Path | None = None, globs: list[str] | None = None) -> list[Case]:
    files = case_files(folder)
    for glob in globs or ():
        if not any(matches(case_id, glob) for case_id in files):
            raise UserError(f"no case matches {quote(glob)}; {suggest(glob, list(files))}")
    cases, errors = [], []
    for case_id, path in files.items():
        if not globs or any(matches(case_id, glob) for glob in globs):
            try:
                cases.append(load_case(case_id, path))
            except UserError as error:
                errors.append(str(error))
    if errors:
        raise UserError("\n".join(errors))
    return cases


def find_case(name: str, folder: Path | None) -> Case:
    """A case by its id, or by the path of its file."""
    files = case_files(folder)
    if name in files:
        return load_case(name, files[name])
    if Path(name).is_file():
        known = (case_id for case_id, path in files.items() if path.resolve() == Path(name).resolve())
        return load_case(next(known, Path(name).stem), Path(name))
    raise UserError(f"there is no case {quote(name)}; {suggest(name, list(files))}")
