"""How a repository gets ready to run a driver."""

from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path("conformance")


@dataclass(frozen=True)
class Setup:
    program: str  # runs the driver
    install: list[str]  # commands that install and build the SDK
    add: str | None = None  # the command that installs what the driver needs besides
    files: dict[Path, str] = field(default_factory=dict)  # that `add` reads
