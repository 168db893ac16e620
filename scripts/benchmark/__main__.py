import argparse
import platform
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmark import checking, scaling, serving

PARTS = {"check": checking.measure, "stand-in": serving.measure, "scaling": scaling.measure, "help": checking.start_up}

parser = argparse.ArgumentParser(prog="benchmark", description="Measure the runner. Leave the machine idle meanwhile.")
parser.add_argument("--only", action="append", choices=PARTS)
chosen = parser.parse_args().only or PARTS

print(f"{psutil.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
print("| Measure | Target | Ratio | Sides |\n|---|---|---|---|")
for name in chosen:
    with TemporaryDirectory() as folder:
        for row in PARTS[name](Path(folder)):
            print(f"| {' | '.join(row)} |", flush=True)
