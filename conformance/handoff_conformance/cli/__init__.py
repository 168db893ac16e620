"""The command line. Each command is a module with `run(args)`, imported only when it is used."""

import os
import sys
from importlib import import_module

from handoff_conformance.cli.arguments import parser
from handoff_conformance.documents.errors import UserError

INTERRUPTED = 130


def main(argv: list[str] | None = None) -> int:
    args = parser().parse_args(argv)
    try:
        status: int = import_module(f"{__name__}.{args.command}").run(args)
        sys.stdout.flush()
    except UserError as error:
        from handoff_conformance.reports.terminal import say

        for line in f"error: {error}".split("\n"):
            say(line, stderr=True)
        return 2
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as in `list | head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status
