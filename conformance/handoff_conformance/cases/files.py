"""Finding the files of cases and snapshots, and choosing among them."""

from fnmatch import fnmatchcase
from pathlib import Path
from unicodedata import normalize

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.locations import fixtures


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
