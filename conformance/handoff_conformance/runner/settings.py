"""What to run, and how."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from handoff_conformance.baseline.model import Baseline
from handoff_conformance.documents.credentials import MaskedCommand
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.locations import DRIVERS
from handoff_conformance.driver.launch import Launch
from handoff_conformance.gate.options import Options
from handoff_conformance.protocol.model import Hello
from handoff_conformance.runner.options import TIMEOUT
from handoff_conformance.snapshots.comparison import Comparison
from handoff_conformance.snapshots.shared import SharedSnapshots


@dataclass(frozen=True)
class Settings:
    command: str
    timeout: float
    providers: list[str] = field(default_factory=list)  # empty for all that the driver declares
    model: str | None = None
    stream: bool = False  # add streamed runs, if the driver declares them
    shape: str | None = None  # the shape of the replies, in place of each case's own
    compared: bool = False  # the runs will be compared with another build's, or stored as snapshots
    quick: bool = False  # play each case on only some providers
    strict: bool = False
    repeat: int = 1
    baseline: Baseline | None = None
    updating: bool = False  # the baseline is to be updated, so the runs are replayed as an update needs
    fail_fast: bool = False
    replays: bool = True  # replay the runs that `decide` is unsure of; parity replays both builds itself instead
    comparison: Comparison = field(default_factory=Comparison)
    jobs: int | None = None
    snapshots: SharedSnapshots | None = None
    pass_env: Sequence[str] = ()
    disputed: frozenset[str] = frozenset()  # the provider rules that only warn
    hints: bool = False  # replay new failures under a design that may explain them
    debug: bool = False  # the driver gets the terminal
    previous_command: str | None = None  # the driver that plays each case up to its first restart

    @cached_property
    def launch(self) -> Launch:
        return Launch(self.command, self.pass_env, self.debug, self.previous_command)

    @property
    def options(self) -> Options:
        return Options(self.strict, self.repeat, self.comparison, self.updating)

    @property
    def own_wording(self) -> bool:
        """Whether a team's own snapshots stand in for the spec's wording."""
        return self.snapshots is not None and self.snapshots.own


def is_narrowed(settings: Settings, driver: Hello) -> bool:
    """Whether some runs are left out that a check without options would play."""
    lacks_provider = bool(settings.providers) and not set(settings.providers) >= set(driver.providers)
    lacks_streams = not settings.stream and "stream" in driver.features
    return settings.quick or lacks_provider or lacks_streams or settings.shape not in (None, "all")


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


# The options that bear on the verdict of a single case.
_OF_A_RERUN = "driver", "cases", "bundled", "snapshots", "baseline", "model", "repeat", "mask", "ignore", "dispute"


def rerun_command(options: Mapping[str, Any], command: str = "check") -> str:
    """The start of the command that repeats one case of a run with these options."""
    words = ["handoff-conformance", command, *map(str, options.get("files", ()))]
    for option in (*_OF_A_RERUN, "previous_driver", "pass_env", "strict"):
        value, name = options.get(option), f"--{option.replace('_', '-')}"
        for each in filter(None, value if isinstance(value, list) else [value]):
            words += [name] if each is True else [f"{name}={each}"] if str(each)[0] == "-" else [name, str(each)]
    words += ["--no-stream"] if options.get("stream") is False else []
    words += ["--timeout", f"{options['timeout']:g}"] if options["timeout"] != TIMEOUT else []
    # The options file could narrow the rerun, or have it replace the whole run's reports.
    words += ["--no-config"] if options.get("config") or options.get("no_config") else []
    return MaskedCommand(shlex.join(words)).text
