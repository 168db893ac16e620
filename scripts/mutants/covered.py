"""Runs a Python driver and records which lines it runs: `covered.py FOLDER DATA_FILE DRIVER`."""

import os
import runpy
import sys
from pathlib import Path

import coverage

folder, data_file, driver = sys.argv[1:]
measuring, end_process = coverage.Coverage(data_file, data_suffix=True, source=[folder]), os._exit


def save_and_end(status: int) -> None:
    """The kit ends the process without the handlers that would save the data."""
    measuring.save()
    end_process(status)


os._exit = save_and_end  # type: ignore[assignment]
sys.argv, sys.path[0] = [driver], str(Path(driver).parent)
measuring.start()
runpy.run_path(driver, run_name="__main__")
