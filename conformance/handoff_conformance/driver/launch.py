"""How a driver is started: its command, and the variables that the user lets through."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from handoff_conformance.documents.credentials import Hidden, MaskedCommand, looks_secret
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.secrets import MASK, SHORTEST_SECRET, Secrets
from handoff_conformance.documents.text import quote
from handoff_conformance.driver.environment import driver_environment, withheld
from handoff_conformance.driver.output import CannotRun
from handoff_conformance.driver.withheld import suspects


@dataclass(frozen=True)
class Launch:
    command: str
    pass_env: Sequence[str] = ()
    debug: bool = False  # the driver shares our stderr, where a debugger can use the terminal
    previous_command: str | None = None  # starts the release whose saved states this build takes over
    option: str = "--driver"  # for errors

    @cached_property
    def previous(self) -> "Launch | None":
        if self.previous_command is None:
            return None
        return Launch(self.previous_command, self.pass_env, self.debug, option="--previous-driver")

    @property
    def shown(self) -> str:
        return MaskedCommand(self.command).text

    def words(self) -> list[str]:
        try:
            words = shlex.split(self.command)
        except ValueError as error:
            raise UserError(f"{self.option} {quote(self.shown)}: {str(error).lower()}") from None
        if not words:
            raise UserError(f"{self.option} is empty")
        for name, value in MaskedCommand(self.command).hidden:
            if value == MASK:
                raise UserError(
                    f"{self.option}: the value of {name} is masked as {MASK}; put it back, or use --pass-env"
                )
        if "=" in words[0] and "/" not in words[0].partition("=")[0]:
            raise UserError(
                f"{self.option} is not run by a shell, so it cannot start with NAME=value; use --pass-env NAME"
            )
        return words

    def files(self) -> list[Path]:
        """The files that the command names, such as the driver's script.

        A name is also looked for in each named folder.
        """
        words = self.words()
        folders = [Path(), *(Path(word) for word in words if os.path.isdir(word))]  # noqa: PTH112
        return [folder / word for folder in folders for word in words if os.path.isfile(folder / word)]  # noqa: PTH113

    def environment(self, stray_url: str) -> dict[str, str]:
        return driver_environment(os.environ, stray_url) | dict(self._passed())

    @cached_property
    def secrets(self) -> Secrets:
        """The values to mask: all that the user passed to the driver, since a credential may have any name."""
        return Secrets({value for _, value in self._given() if len(value) >= SHORTEST_SECRET} | self.credentials())

    @property
    def time_zone(self) -> str:
        in_command = [word.removeprefix("TZ=") for word in self.words() if word.startswith("TZ=")]
        return [self.environment("")["TZ"], *in_command][-1]

    def credentials(self) -> set[str]:
        return {value for name, value in self._given() if looks_secret(name, value) and len(value) >= 6}

    def would_not_start(self, fault: Exception, logs: Sequence[str]) -> UserError:
        lines = [f"the driver would not start: {fault}", f"  command: {self.shown}", *(f"  | {line}" for line in logs)]
        return UserError("\n".join([*lines, *([] if isinstance(fault, CannotRun) else self.withheld_note(logs))]))

    def withheld_note(self, said: Sequence[str]) -> list[str]:
        """A line that names the variables whose absence could explain what a failing driver `said`, if any could."""
        absent = withheld(os.environ) - self.environment("").keys()
        names = ", ".join(suspects({name: os.environ[name] for name in absent}, said))
        return [f"  It was started without {names}. If it needs one, give --pass-env NAME."] if names else []

    def _given(self) -> list[Hidden]:
        return [
            *MaskedCommand(self.command).hidden,
            *MaskedCommand(self.previous_command or "").hidden,
            *self._passed(),
        ]

    def _passed(self) -> list[Hidden]:
        for name in self.pass_env:
            if "=" in name:
                raise UserError(f"--pass-env takes a name alone: export {name.partition('=')[0]} first")
            if name not in os.environ:
                raise UserError("--pass-env names a variable that is not set" + _name_if_safe(name))
        return [Hidden(name, os.environ[name]) for name in self.pass_env]


def _name_if_safe(name: str) -> str:
    """The name for an error message, or nothing if it may be a credential, as after the slip `--pass-env $NAME`."""
    return f": {name}" if name.isidentifier() and (name.isupper() or name.endswith("_proxy")) else ""
