"""The reference, except that a worker's answer is its last reply's content blocks, and not their text."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "drivers/python"))

import reference_driver
from handoff_reference.agent import Worker
from handoff_reference.tools import answered

if __name__ == "__main__":
    Worker.report = lambda self, call, end: answered(call, end["own"][-1].content)
    reference_driver.main()
