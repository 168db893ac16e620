import argparse
import platform
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmark import checking, exploring, scaling, serving, verdicts
from benchmark.cost import Bench

PARTS = {
    "check": checking.whole_check,
    "jobs": checking.jobs,
    "red": verdicts.measure,
    "explore": exploring.measure,
    "stand-in": serving.measure,
    "scaling": scaling.measure,
    "help": checking.start_up,
    "warm": checking.warm_drivers,
}
ON_REQUEST = {"warm"}

parser = argparse.ArgumentParser(prog="benchmark", description="Measure the runner. Leave the machine idle meanwhile.")
parser.add_argument("--only", action="append", choices=PARTS, help="default: all but warm")
parser.add_argument("--driver", metavar="CMD", help="the build for check, jobs, red and warm (default: the reference)")
parser.add_argument("--whole", action="store_true", help="measure jobs on every case, not on a sample")
args = parser.parse_args()

print(f"{psutil.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
print("| Measure | Target | Figure | Sides |\n|---|---|---|---|")
with TemporaryDirectory() as folder:
    bench = Bench(Path(folder), args.driver, args.whole)
    for name in args.only or (name for name in PARTS if name not in ON_REQUEST):
        for row in PARTS[name](bench):
            print(f"| {' | '.join(row)} |", flush=True)
