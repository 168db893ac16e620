"""What to run, and how."""

import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.locations import DRIVERS
from handoff_conformance.documents.secrets import MaskedCommand
from handoff_conformance.driver.launch import Launch
from handoff_conformance.results.model import Result
from handoff_conformance.results.snapshots import Snapshots


@dataclass(frozen=True)
class Settings:
    command: str
    timeout: float
    providers: list[str] = field(default_factory=list)  # none: all that the driver declares
    model: str | None = None
    stream: bool = False  # add streamed runs, if the driver declares them
    shape: str | None = None  # in place of each case's own
    compared: bool = False  # with another build, or to take snapshots
    strict: bool = False
    repeat: int = 1
    more_runs: Callable[[Result], bool] | None = None  # given all runs so far: whether to play the case again
    jobs: int | None = None
    snapshots: Snapshots | None = None
    pass_env: Sequence[str] = ()

    @property
    def launch(self) -> Launch:
        return Launch(self.command, self.pass_env)

    @property
    def own_wording(self) -> bool:
        """Whether a team's own snapshots stand in for the spec's wording."""
        return self.snapshots is not None and self.snapshots.own


def driver_command(given: str | None) -> str:
    """The command that the user gave, or else the reference's."""
    if given is not None:
        return given
    if not all(map(find_spec, ("langgraph", "langchain_openai", "rfc8785"))):
        raise UserError(
            "give --driver CMD to judge your SDK. The reference needs the extra handoff-conformance[reference], "
            'which `pip install ".[reference]"` installs from a checkout'
        )
    return shlex.join([sys.executable, str(DRIVERS / "python" / "reference_driver.py")])


def rerun_command(pass_env: Sequence[str] = (), **options: object) -> str:
    """The start of the `check` that repeats one case of a run with these options."""
    words = ["handoff-conformance", "check"]
    for option in ("driver", "cases", "snapshots", "model", "repeat"):
        if value := options.get(option):
            words += [f"--{option}", str(value)]
    words += ["--no-stream"] if options.get("stream") is False else []
    return _command(words, bool(options.get("strict")), pass_env)


def parity_command(
    files: list[Path], drivers: list[str], cases: Path | None, strict: bool, pass_env: Sequence[str]
) -> str:
    """The start of the `parity` that repeats one case of a comparison."""
    words = ["handoff-conformance", "parity", *map(str, files)]
    words += [word for command in drivers for word in ("--driver", command)]
    words += ["--cases", str(cases)] if cases else []
    return _command(words, strict, pass_env)


def _command(words: list[str], strict: bool, pass_env: Sequence[str]) -> str:
    passed = [word for name in pass_env for word in ("--pass-env", name)]
    return MaskedCommand(shlex.join([*words, *passed, *(["--strict"] if strict else [])])).text
