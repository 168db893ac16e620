"""Running a check on a private copy of an SDK, and finding which of its cases run which line."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import coverage

from handoff_conformance.cases.files import case_files, matches
from mutants.covered import label_of
from mutants.edits import Mutant
from mutants.sdks import Sdk, Setting

HERE = Path(__file__).parent
DRIVERS = HERE.parents[1] / "drivers/python"


class Copy:
    """A private copy of an installed package."""

    def __init__(self, package: str, folder: Path) -> None:
        installed = find_spec(package)
        assert installed
        self.path = folder.resolve() / package
        shutil.copytree(Path(str(installed.origin)).parent, self.path)

    @contextmanager
    def mutated(self, mutant: Mutant) -> Iterator[None]:
        source = (path := self.path / mutant.file).read_bytes()
        compile(edited := mutant.applied_to(source), mutant.file, "exec")  # a syntax error would count as caught
        try:
            _write(path, edited)
            yield
        finally:
            _write(path, source)


def _write(path: Path, source: bytes) -> None:
    """Python would miss an edit of the same size within the same second."""
    path.write_bytes(source)
    for compiled in path.parent.glob(f"__pycache__/{path.stem}.*"):
        compiled.unlink()


class Check:
    """An SDK's driver under one setting of its options, with a baseline and snapshots of its own."""

    def __init__(
        self, sdk: Sdk, setting: Setting, folder: Path, globs: list[str], previous_python: Path | None
    ) -> None:
        self.previous_python = previous_python
        self.sdk, self.setting, self.folder = sdk, setting, folder
        self.baseline = folder / "baseline.json"
        self.globs = globs or [setting.cases]
        self.cases_at: dict[str, dict[int, set[str]]] = {}  # by file and line

    def run(
        self, copy: Copy, cases: Iterable[str], *options: str, launcher: tuple[object, ...] = ()
    ) -> subprocess.CompletedProcess[str]:
        # A mutant may lose the path that it was given, and fall back on the home folder.
        python = "env", f"PYTHONPATH={copy.path.parent}", f"HOME={copy.path.parent}", sys.executable
        driver = shlex.join(map(str, [*python, *launcher, DRIVERS / self.sdk.driver, *self.setting.options.split()]))
        command = [sys.executable, "-m", "handoff_conformance", "check", "--no-config", "--jobs=1", "--driver", driver]
        command += ["--provider", self.setting.provider or self.sdk.provider, "--baseline", str(self.baseline)]
        if self.setting.is_upgrade:
            command += ["--previous-driver", shlex.join(map(str, [self.previous_python, DRIVERS / self.sdk.driver]))]
        command += [
            "--stream" if self.setting.streams else "--no-stream",
            *(f"--case={case}" for case in sorted(cases)),
        ]
        return subprocess.run([*command, *options], capture_output=True, text=True, check=False)

    def prepare(self, copy: Copy) -> None:
        """Accept the unchanged SDK, faults included, and then measure which cases run each line."""
        self.folder.mkdir()
        update = self.run(copy, self.globs, "--update-baseline")
        if update.returncode > 1 or not self.baseline.exists():
            sys.exit(update.stdout + update.stderr)
        entries = self.baseline.read_text("utf-8")
        self.baseline.write_text(entries.replace('"reason": ""', '"reason": "As published."'), "utf-8")
        launcher = HERE / "covered.py", copy.path, self.folder / "coverage"
        self.require_green(copy, self.globs, "--timeout=300", launcher=launcher)
        self._read_coverage(copy)

    def require_green(self, copy: Copy, cases: Iterable[str], *options: str, launcher: tuple[object, ...] = ()) -> None:
        """If the unchanged SDK is red, a red mutant proves nothing."""
        if (check := self.run(copy, cases, *options, launcher=launcher)).returncode:
            sys.exit(f"The unchanged SDK is red, so the count is void.\n{check.stdout}{check.stderr}")

    def _read_coverage(self, copy: Copy) -> None:
        cases_of: dict[str, set[str]] = defaultdict(set)
        for case, path in case_files(None).items():
            team = json.loads(path.read_bytes()).get("team")
            if team and any(matches(case, glob) for glob in self.globs):
                cases_of[label_of(team)].add(case)
        # A line that runs before any team is built, as in an import, has no label and may affect every case.
        cases_of[""] = {case for cases in cases_of.values() for case in cases}
        (measured := coverage.Coverage(self.folder / "coverage", config_file=False)).combine()
        for file in (data := measured.get_data()).measured_files():
            self.cases_at[Path(file).relative_to(copy.path).as_posix()] = {
                line: cases
                for line, labels in data.contexts_by_lineno(file).items()
                if (cases := {case for label in labels for case in cases_of[label]})
            }

    def complaint(self, copy: Copy, mutant: Mutant) -> str | None:
        """Why the check is red for the mutant, if it is. Only the cases that run the mutant's line are played."""
        if not (cases := self.cases_at.get(mutant.file, {}).get(mutant.node.lineno)):
            return None
        with copy.mutated(mutant):
            check = self.run(copy, cases, "--fail-fast")
        if not check.returncode:
            return None
        # The same copy must now be green in the case that was red, or else the mutant was not the cause.
        self.require_green(copy, re.findall(r"rerun: .* --case (\S+)", check.stdout)[:1] or cases)
        verdict = re.search(r"^(FAIL|CHANGE|FIXED|ERROR|error:) .*", check.stdout + check.stderr, re.MULTILINE)
        return verdict[0] if verdict else f"exit status {check.returncode}"
