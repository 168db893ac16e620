"""`pytest --handoff-driver CMD` makes each case a test. Without that option, nothing else is imported."""

from pathlib import Path

import pytest

from handoff_conformance.providers import PROVIDER_NAMES
from handoff_conformance.runner.options import TIMEOUT, seconds


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("handoff-conformance").addoption
    add("--handoff-driver", metavar="CMD", help="run the conformance cases on this driver")
    add("--handoff-cases", type=Path, metavar="DIR", help="use your own cases")
    add("--handoff-snapshots", type=Path, metavar="DIR", help="your own snapshots, which --snapshot-update writes")
    add("--handoff-baseline", type=Path, metavar="FILE", help="known failures, reported as expected failures")
    add("--handoff-provider", action="append", default=[], choices=PROVIDER_NAMES, help="only this provider")
    add("--handoff-stream", action="store_true", default=True, help="add streamed runs, if declared (the default)")
    add("--handoff-no-stream", action="store_false", dest="handoff_stream", default=True, help="play no streamed run")
    add("--handoff-pass-env", action="append", default=[], metavar="NAME", help="let this variable through")
    add("--handoff-strict", action="store_true", help="fail on warnings")
    add("--handoff-timeout", type=seconds, default=TIMEOUT, metavar="S", help="for one run of a case")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("handoff_driver") is not None:
        from handoff_conformance.pytest_plugin.session import Conformance

        config.pluginmanager.register(Conformance(config))
