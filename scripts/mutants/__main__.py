import argparse
import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from random import Random
from tempfile import TemporaryDirectory

from mutants.checks import Check, Copy
from mutants.edits import Mutant, mutants_of
from mutants.sdks import SDKS, Sdk


class Benchmark:
    def __init__(self, sdk: Sdk, folder: Path, globs: list[str], jobs: int, previous_python: Path | None) -> None:
        self.sdk, self.pool = sdk, ThreadPoolExecutor(jobs)
        self.unchanged = Copy(sdk.package, folder / "unchanged")
        self.free_copies = SimpleQueue[Copy]()
        for job in range(jobs):
            self.free_copies.put(Copy(sdk.package, folder / f"job-{job}"))
        self.checks = [
            Check(sdk, each, folder / f"check-{n}", globs, previous_python) for n, each in enumerate(sdk.settings)
        ]
        list(self.pool.map(lambda check: check.prepare(self.unchanged), self.checks))

    def mutants(self) -> list[Mutant]:
        """On the lines that a check runs with the SDK's defaults."""
        found: list[Mutant] = []
        for file, cases_at in sorted(self.checks[0].cases_at.items()):
            found += mutants_of(file, (self.unchanged.path / file).read_bytes(), cases_at, re.compile(self.sdk.scope))
        return found

    def first_red(self, mutant: Mutant) -> tuple[str, str] | None:
        """The name of the first check that is red for the mutant, and why."""
        copy = self.free_copies.get()
        try:
            return next(
                ((str(check.setting), line) for check in self.checks if (line := check.complaint(copy, mutant))), None
            )
        finally:
            self.free_copies.put(copy)


def main() -> None:
    parser = argparse.ArgumentParser(prog="mutants", description="Count the small faults in an SDK that CI catches.")
    parser.add_argument("sdk", choices=SDKS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--case", action="append", default=[], metavar="GLOB", help="play only these cases")
    parser.add_argument("--defaults-only", action="store_true", help="leave out the checks under the SDK's options")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1)
    parser.add_argument("--previous-python", type=Path, help="has an early release of the SDK installed")
    args = parser.parse_args()
    sdk = SDKS[args.sdk]
    sdk = sdk._replace(settings=sdk.settings[:1]) if args.defaults_only else sdk
    if any(each.is_upgrade for each in sdk.settings) and not (args.previous_python and args.previous_python.exists()):
        parser.error("--previous-python must name an interpreter. `make mutants` installs one")

    with TemporaryDirectory() as scratch:
        benchmark = Benchmark(sdk, Path(scratch), args.case, args.jobs, args.previous_python)
        drawn = Random(args.seed).sample(possible := benchmark.mutants(), args.count)
        print(f"Drawing {args.count} of {len(possible):,} mutants with the seed {args.seed}", flush=True)
        caught = Counter[str]()
        for mutant, red in zip(drawn, benchmark.pool.map(benchmark.first_red, drawn), strict=True):
            print(f"caught   {mutant}\n         with {red[0]}: {red[1]}" if red else f"SURVIVED {mutant}", flush=True)
            caught.update(red[:1] if red else ())
        print(f"{caught.total()} of {args.count} caught", *(f"{n} with {name}" for name, n in caught.items()), sep="; ")


main()
