"""How a driver is started: its command, and the variables that the user lets through."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.text import quote
from handoff_conformance.driver.environment import driver_environment


@dataclass(frozen=True)
class Launch:
    command: str
    pass_env: Sequence[str] = ()

    def words(self) -> list[str]:
        try:
            words = shlex.split(self.command)
        except ValueError as error:
            raise UserError(f"--driver {quote(self.command)}: {str(error).lower()}") from None
        if not words:
            raise UserError("--driver is empty")
        return words

    def environment(self, stray_url: str) -> dict[str, str]:
        return driver_environment(os.environ, stray_url)

    def would_not_start(self, fault: Exception, logs: Sequence[str]) -> UserError:
        lines = [f"the driver would not start: {fault}", f"  command: {self.command}"]
        return UserError("\n".join([*lines, *(f"  | {line}" for line in logs)]))
