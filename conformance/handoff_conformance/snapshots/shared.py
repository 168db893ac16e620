"""A folder of snapshots that several builds share: the spec's, or those that `snapshot` wrote for one SDK."""

import os
from collections.abc import Set
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from msgspec.structs import replace

from handoff_conformance.cases.files import is_among_cases, json_files
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import read_json, real
from handoff_conformance.documents.locations import fixtures, is_installed
from handoff_conformance.plan.load import Case
from handoff_conformance.protocol.model import Hello, exact_kinds
from handoff_conformance.providers import PROVIDER_NAMES
from handoff_conformance.results.model import Result
from handoff_conformance.results.observations import Breach, Play, Variant
from handoff_conformance.snapshots.comparison import Comparison, request_index
from handoff_conformance.snapshots.differences import differences
from handoff_conformance.snapshots.files import SHARED_FORMAT, read_shared
from handoff_conformance.snapshots.mismatch import Mismatch
from handoff_conformance.snapshots.model import Snapshot, for_sharing, snapshot_of
from handoff_conformance.snapshots.sentences import evidence
from handoff_conformance.spec.model import SPEC
from handoff_conformance.spec.requirements import SNAPSHOT

# A finding's kind names the part that differs.
_PARTS = {"settings": "parallel-tool-calls", "course": "tool-runs", "output": "outputs", "tool_order": "tools"}


def snapshot_name(case_id: str, provider: str) -> str:
    return case_id if provider == SPEC.snapshot_provider else f"{case_id}@{provider}"


def case_and_provider(name: str) -> tuple[str, str]:
    case_id, _, provider = name.rpartition("@")
    is_marked = provider in PROVIDER_NAMES and provider != SPEC.snapshot_provider and bool(case_id)
    return (case_id, provider) if is_marked else (name, SPEC.snapshot_provider)


@dataclass
class SharedSnapshots:
    folder: Path
    own: bool  # a team's own bind its drivers whatever they declare; the spec's bind only an exact one
    providers: list[str] = field(default_factory=list)  # on which it holds any
    stored: dict[str, Snapshot] = field(default_factory=dict)  # by `snapshot_name`
    without: Set[str] = frozenset()  # own cases that are played beside the bundled ones
    rewriting: bool = False  # they are being taken anew, so nothing is compared with them

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def first_for(self, case: Case) -> Snapshot | None:
        names = (snapshot_name(case.id, provider) for provider in self.providers)
        return next((self.stored[name] for name in names if name in self.stored), None)

    def providers_to_take(self, driver: Hello, wanted: list[str]) -> list[str]:
        """The wanted ones, or those that the folder holds, or else the first that the driver declares."""
        declared = [name for name in PROVIDER_NAMES if name in driver.providers]
        if self.own:
            return wanted or [name for name in declared if name in self.providers] or declared[:1]
        if set(wanted) - {SPEC.snapshot_provider} or SPEC.snapshot_provider not in declared:
            raise UserError(f"the spec's snapshots are on {SPEC.snapshot_provider}; for your own, give --snapshots DIR")
        return [SPEC.snapshot_provider]

    def binds(self, case: Case, driver: Hello) -> bool:
        kinds = case.plan.kinds or {"graph"}  # the neutral rewrite is a part of graphs
        is_of_the_spec = case.id not in self.without and kinds <= set(exact_kinds(driver))
        return case.plan.has_snapshot and (self.own or is_of_the_spec)

    def to_store(self, result: Result, case: Case, driver: Hello, comparison: Comparison) -> Snapshot | None:
        """What a run that has no new failure leaves in the folder."""
        if result.status == "skip" or not self.binds(case, driver):
            return None
        if _is_clean(result):
            taken = _taken(result.shown)
            return comparison.templates(case.id, [taken], [result.shown])[0] if self.own else taken
        stored = self.stored.get(snapshot_name(case.id, result.provider))
        has_one = stored is not None and "withheld" not in stored
        if has_one or not self.own:
            return None
        # Without a word here, another build that passes the case would find its snapshot missing.
        return Snapshot(withheld="The build that wrote these does not pass this case.")

    def differences(self, case: str, stored: Snapshot, actual: Snapshot, comparison: Comparison) -> list[Mismatch]:
        """The spec's wording has nothing to mask or ignore."""
        return comparison.differences(case, stored, actual) if self.own else differences(stored, actual)


def _taken(play: Play) -> Snapshot:
    return for_sharing(snapshot_of(play, other_fields=False))


def _is_clean(result: Result) -> bool:
    """A shared snapshot may be taken only of a run that was played, and broke no requirement."""
    return result.status == "pass" and result.transcript is not None and "refused" not in result.transcript


def require_comparable(snapshots: SharedSnapshots | None, driver: Hello) -> None:
    if not (snapshots and snapshots.own and snapshots.providers) or snapshots.rewriting:
        return
    if set(snapshots.providers).isdisjoint(driver.providers):
        held = " and ".join(snapshots.providers)
        raise UserError(f"{snapshots.folder}: its snapshots need {held}, which the driver does not declare")


def held_to_snapshot(
    play: Play, variant: Variant, case: Case, driver: Hello, snapshots: SharedSnapshots | None, comparison: Comparison
) -> Play:
    """A play that went to its script's end, with what its snapshot has to say of it."""
    if not (snapshots and snapshots.binds(case, driver)) or snapshots.rewriting:
        return play
    if variant.shape or variant.reversed:  # a snapshot is of the usual replies, in the script's order
        return play
    name = snapshot_name(case.id, variant.provider)
    is_rewrite = not case.plan.structure  # the same on every provider
    if not is_rewrite and variant.provider not in (snapshots.providers or snapshots.providers_to_take(driver, [])):
        return play
    expected = snapshots.first_for(case) if is_rewrite else snapshots.stored.get(name)
    if expected is None:
        missing = f"the snapshot {snapshots.path(name)} is missing; `handoff-conformance snapshot` writes it"
        return replace(play, error=missing)
    if "withheld" in expected:
        return play
    rule = "history.rewrite" if is_rewrite else SNAPSHOT
    play = replace(play, checked=sorted({*play.checked, rule}))
    taken, around = _taken(play), play.surroundings
    found = comparison.changes(case.id, expected, taken, around) if snapshots.own else differences(expected, taken)
    if not found:
        return play
    first = found[0]
    breach = Breach(
        rule=rule,
        kind=f"{_PARTS.get(first.path[0], first.path[0])}-changed",
        message=f"{first.where(1)}: it differs from the snapshot",
        evidence=evidence(first),
        request=request_index(first, play.transcript, 1),
    )
    return replace(play, shared_snapshot=expected, breaches=[*play.breaches, breach])


def snapshot_folder(cases: Path | None, snapshots: Path | None) -> SharedSnapshots | None:
    """The folder that goes with `--cases` and `--snapshots`. The spec's snapshots say nothing of a team's own cases."""
    spec = fixtures() / "snapshots"
    if snapshots:
        if is_among_cases(snapshots, own := cases or fixtures() / "cases"):
            raise UserError(f"{snapshots}: the snapshots need a folder apart from the cases in {own}")
        if real(snapshots) != real(spec):
            held = {case_and_provider(name)[1] for name in json_files(snapshots)} if snapshots.is_dir() else set()
            return SharedSnapshots(snapshots, own=True, providers=[name for name in PROVIDER_NAMES if name in held])
    elif cases and real(cases) != real(spec.with_name("cases")):
        return None
    return SharedSnapshots(snapshots or spec, own=False, providers=[SPEC.snapshot_provider])


def folder_to_rewrite(
    cases: list[Case], folder: Path | None, snapshots: Path | None, dry_run: bool = False
) -> SharedSnapshots:
    """Raises if writing these cases' snapshots would replace a file of any other kind."""
    found = snapshot_folder(folder, snapshots)
    if not found or (is_installed(found.folder) and not dry_run):
        raise UserError("the installed snapshots are the spec's: name a folder for your own with --snapshots DIR")
    found.rewriting = True
    for case, provider in product(cases, found.providers):
        if (path := found.path(name := snapshot_name(case.id, provider))).exists():
            try:
                found.stored[name] = read_shared(path)
            except UserError:
                if not _is_damaged(path, case.id):
                    raise
    return found


def _is_damaged(path: Path, case_id: str) -> bool:
    """Whether this is the case's snapshot gone wrong, as after a merge, and no other or newer kind of file."""
    try:
        stored = read_json(path)
    except UserError:
        return path.is_file() and os.access(path, os.R_OK)
    return (
        isinstance(stored, dict)
        and stored.get("format") in (1, SHARED_FORMAT)
        and stored.get("case") == case_id
        and "digest" not in stored
    )


def load_snapshots(
    cases: list[Case], folder: Path | None, snapshots: Path | None, with_bundled: bool = False
) -> SharedSnapshots | None:
    if found := snapshot_folder(None if with_bundled and not snapshots else folder, snapshots):
        found.without = json_files(folder).keys() if folder and with_bundled else frozenset()
        if snapshots and not snapshots.is_dir():
            raise UserError(f"{snapshots}: not a folder; `snapshot --snapshots` makes it")
        files = json_files(found.folder)
        names = (snapshot_name(case.id, provider) for case, provider in product(cases, found.providers))
        found.stored = {name: read_shared(files[name]) for name in names if name in files}
    return found
