"""How a repository gets ready to run a driver."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Language = Literal["python", "typescript"]
LANGUAGES: tuple[Language, ...] = ("python", "typescript")
Pins = dict[str, str]  # versions by package

FOLDER = Path("conformance")
BASELINE = FOLDER / "baseline.json"


@dataclass(frozen=True)
class Toolchain:
    """The GitHub action that installs Python or Node."""

    action: str
    inputs: dict[str, str]


@dataclass(frozen=True)
class Setup:
    toolchain: Toolchain
    program: str  # runs the driver
    install: list[str]  # commands that install and build the SDK
    add: str | None = None  # the command that installs the driver's own dependencies
    files: dict[Path, str] = field(default_factory=dict)  # that `add` reads
