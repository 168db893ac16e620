"""From a command's options to the runner's settings. Every command that plays cases, and pytest, goes through here."""

import math
from argparse import Namespace
from typing import Any

from handoff_conformance.cases.files import case_files
from handoff_conformance.providers.rules import disputed_rules
from handoff_conformance.runner.settings import Settings, driver_command
from handoff_conformance.runner.shapes import require_known
from handoff_conformance.snapshots.comparison import Comparison


def comparison_for(args: Namespace) -> Comparison:
    own = case_files(args.cases) if getattr(args, "cases", None) else {}
    return Comparison(args.mask, args.ignore, case_files(None) | own)


def settings_for(args: Namespace, driver: str | None, **fixed: Any) -> Settings:
    """An option that the command lacks keeps its default. `fixed` has what the command chooses by itself."""
    given = vars(args).get
    require_known(given("shape"))
    debug, updating = given("debug", False), given("update_baseline", False)
    optional = "model", "stream", "shape", "strict", "quick", "repeat"
    chosen: dict[str, Any] = {name: given(name) for name in optional if given(name)}
    return Settings(
        driver_command(driver),
        math.inf if debug else args.timeout,
        providers=args.provider,
        comparison=comparison_for(args),
        jobs=1 if debug else args.jobs,
        pass_env=args.pass_env,
        disputed=disputed_rules(args.dispute),
        debug=debug,
        updating=updating,
        fail_fast=given("fail_fast", False) and not updating,  # an update needs every run
        hints=args.command == "check" and not (debug or updating),
        **chosen | fixed,
    )
