"""One build's side of a comparison, from its results or from its folder of snapshots."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, cast

from handoff_conformance.documents.files import read_json
from handoff_conformance.protocol.model import Hello
from handoff_conformance.providers import PROVIDER_NAMES
from handoff_conformance.results.model import Result, Results
from handoff_conformance.snapshots.model import Snapshot, snapshot_of
from handoff_conformance.snapshots.own import OwnSnapshots


class SideRun(NamedTuple):
    result: Result  # from a folder, it only names the run
    stored: Snapshot | None = None

    @property
    def snapshot(self) -> Snapshot:
        return self.stored or snapshot_of(self.result)

    @property
    def is_rewrite(self) -> bool:
        return "messages" in (self.stored or self.result.transcript or ())


@dataclass
class Side:
    driver: Hello
    runs: list[SideRun]
    complete: bool = True
    filtered: bool = False  # it lacks some cases
    narrowed: bool = False  # it lacks some runs of its cases

    @property
    def providers(self) -> list[str]:
        played = {run.result.provider for run in self.runs if not run.is_rewrite}
        return [name for name in PROVIDER_NAMES if name in (played or self.driver.providers)]


def of_results(results: Results) -> Side:
    runs = [SideRun(result) for result in results.results]
    return Side(results.driver, runs, results.complete, results.filtered or bool(results.shard), results.narrowed)


def of_folder(folder: Path, case_files: Mapping[str, Path]) -> Side:
    snapshots = OwnSnapshots(folder)
    runs = []
    for case, stored in snapshots.every_case().items():
        description = read_json(case_files[case]).get("description", "") if case in case_files else ""
        for variant, snapshot in stored.runs.items():
            provider, *words = variant.split()
            result = Result(
                case=case,
                digest=stored.digest,
                description=description,
                provider=provider,
                stream="streamed" in words,
                reversed="reversed" in words,
                shape=next((word for word in words if word not in ("streamed", "reversed")), None),
                status="pass",
                findings=[],
                checked=[],
            )
            runs.append(SideRun(result, cast(Snapshot, snapshot)))
    return Side(snapshots.driver, runs)
