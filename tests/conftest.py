import gc
import os

import pytest
from hypothesis import settings

from handoff_conformance.cli import GC_THRESHOLD, INTERRUPTED, main
from stories import Ran

gc.set_threshold(GC_THRESHOLD)  # as in a command
settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since a test spends a third of its time waiting for a driver's process."""
    return (os.cpu_count() or 1) + 1


@pytest.fixture(autouse=True)
def _plain_surroundings(monkeypatch):
    """The same output on a laptop as in any CI."""
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def cli(capsys):
    def run(*args):
        status = main(list(map(str, args)))
        if status == INTERRUPTED:  # the command took the Ctrl-C that was meant for pytest
            raise KeyboardInterrupt
        return Ran(status, *capsys.readouterr())

    return run
