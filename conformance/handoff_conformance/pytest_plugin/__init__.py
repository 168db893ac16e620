"""`pytest --handoff` makes each case a test. Without that option or `--handoff-driver`, nothing else is imported."""

from pathlib import Path

import pytest

from handoff_conformance.documents.errors import UserError
from handoff_conformance.providers import PROVIDER_NAMES
from handoff_conformance.runner.options import seconds


def pytest_addoption(parser: pytest.Parser) -> None:
    """An option that is not given is None, until `_add_defaults` fills it in."""
    add = parser.getgroup("handoff-conformance").addoption
    add("--handoff", action="store_true", help="run the conformance cases, as handoff-conformance.toml says")
    add("--handoff-driver", metavar="CMD", help="run the conformance cases on this driver")
    add("--handoff-no-config", action="store_true", help="ignore handoff-conformance.toml")
    add("--handoff-cases", type=Path, metavar="DIR", help="use your own cases")
    add("--handoff-snapshots", type=Path, metavar="DIR", help="your own snapshots, which --snapshot-update writes")
    add("--handoff-baseline", type=Path, metavar="FILE", help="known failures, reported as expected failures")
    add("--handoff-provider", action="append", choices=PROVIDER_NAMES, help="only this provider")
    add("--handoff-stream", action="store_true", default=None, help="add streamed runs, if declared (the default)")
    add("--handoff-no-stream", action="store_false", dest="handoff_stream", default=None, help="play no streamed run")
    add("--handoff-pass-env", action="append", metavar="NAME", help="let this variable through")
    add("--handoff-strict", action="store_true", default=None, help="fail on warnings")
    add("--handoff-no-strict", action="store_false", dest="handoff_strict", default=None, help="let warnings pass")
    add("--handoff-timeout", type=seconds, metavar="S", help="for one run of a case")


def pytest_configure(config: pytest.Config) -> None:
    if config.option.handoff or config.option.handoff_driver is not None:
        from handoff_conformance.pytest_plugin.session import Conformance

        _add_defaults(config)
        config.pluginmanager.register(Conformance(config))


def _add_defaults(config: pytest.Config) -> None:
    """Each option of `check` becomes `config.option.handoff_NAME`, also one that only the file can give."""
    from handoff_conformance.cli.defaults import parse_with_defaults
    from handoff_conformance.documents.text import for_a_log

    try:
        defaults = parse_with_defaults(["check", "--no-config"] if config.option.handoff_no_config else ["check"])
    except UserError as error:
        raise pytest.UsageError(for_a_log(str(error))) from None
    for name, value in vars(defaults).items():
        if getattr(config.option, f"handoff_{name}", None) is None:
            setattr(config.option, f"handoff_{name}", value)
    if config.option.handoff_driver is None:
        raise pytest.UsageError(
            "--handoff needs a driver: set it in handoff-conformance.toml, or give --handoff-driver"
        )
