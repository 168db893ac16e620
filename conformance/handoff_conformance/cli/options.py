"""From a command's options to the runner's settings. Every command that plays cases, and pytest, goes through here."""

import math
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from handoff_conformance.cases.files import case_files, json_files
from handoff_conformance.documents.secrets import Secrets
from handoff_conformance.driver.launch import Launch
from handoff_conformance.driver.process import require_posix
from handoff_conformance.providers.rules import disputed_rules
from handoff_conformance.results.file import Saved
from handoff_conformance.runner.settings import Settings, driver_command
from handoff_conformance.runner.shapes import require_known
from handoff_conformance.snapshots.comparison import Comparison


def comparison_for(args: Namespace, secrets: Secrets | None = None, saved: Sequence[Saved] = ()) -> Comparison:
    """Saved results bring the masks and the folder of cases that they were checked with."""
    args.mask = list(dict.fromkeys([*(each for _, terms in saved for each in terms.mask), *args.mask]))
    args.ignore = list(dict.fromkeys([*(each for _, terms in saved for each in terms.ignore), *args.ignore]))
    files = case_files(None)
    for folder in (Path(results.folder) for results, _ in saved if results.folder):
        files |= json_files(folder)
    own = case_files(args.cases) if getattr(args, "cases", None) else {}
    return Comparison(args.mask, args.ignore, files | own, secrets)


def settings_for(args: Namespace, driver: str | None, **fixed: Any) -> Settings:
    """An option that the command lacks keeps its default. `fixed` has what the command chooses by itself."""
    require_posix()
    given = vars(args).get
    require_known(given("shape"))
    debug, updating = given("debug", False), given("update_baseline", False)
    command, previous = driver_command(driver), given("previous_driver")
    optional = "model", "stream", "shape", "strict", "quick", "repeat"
    chosen: dict[str, Any] = {name: given(name) for name in optional if given(name)}
    return Settings(
        command,
        math.inf if debug else args.timeout,
        providers=args.provider,
        comparison=comparison_for(args, Launch(command, args.pass_env, debug, previous).secrets),
        previous_command=previous,
        jobs=1 if debug else args.jobs,
        pass_env=args.pass_env,
        disputed=disputed_rules(args.dispute),
        debug=debug,
        updating=updating,
        fail_fast=given("fail_fast", False) and not updating,  # an update needs every run
        hints=args.command == "check" and not (debug or updating),
        **chosen | fixed,
    )
