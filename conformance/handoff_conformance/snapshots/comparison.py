"""Comparing snapshots under the user's masks and ignored paths, and wording what differs as remarks."""

import json
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from os.path import commonprefix
from pathlib import Path
from typing import Any, NamedTuple

from handoff_conformance.documents.files import read_json
from handoff_conformance.documents.text import count, shorten
from handoff_conformance.messages.difference import same
from handoff_conformance.messages.gist import gist
from handoff_conformance.messages.transcript import Transcript
from handoff_conformance.results.observations import Difference, Remark
from handoff_conformance.snapshots.differences import Mismatch, differences
from handoff_conformance.snapshots.masks import Masks
from handoff_conformance.snapshots.model import Snapshot
from handoff_conformance.snapshots.words import CaseWords

_SHOWN_LINES = 6


class Wording(NamedTuple):
    verb: str  # for a path
    sides: tuple[str, str]


class Comparison:
    def __init__(
        self, masks: Sequence[str] = (), ignored: Sequence[str] = (), case_files: Mapping[str, Path] | None = None
    ) -> None:
        """`ignored` holds globs, each for a path and all below it."""
        self.masks = Masks(masks)
        self._ignored = [each for glob in ignored for each in (glob, f"{glob}.*")]
        self._case_files = case_files or {}
        self._words: dict[str, CaseWords] = {}

    def differences(self, case: str, left: Snapshot, right: Snapshot) -> list[Mismatch]:
        if same(left, right):  # as nearly always, and masking takes longer than this
            return []
        found = differences(self.masks.apply(left), self.masks.apply(right))
        return [each for each in found if not self._is_ignored(case, each)]

    def distinct(self, case: str, snapshots: Iterable[Snapshot]) -> list[Snapshot]:
        """The first of each outcome."""
        kept: list[Snapshot] = []
        for snapshot in snapshots:
            if all(self.differences(case, other, snapshot) for other in kept):
                kept.append(snapshot)
        return kept

    def _is_ignored(self, case: str, found: Mismatch) -> bool:
        paths = (".".join(found.path), self._words_of(case).path(found.path)) if self._ignored else ()
        return any(fnmatchcase(path, glob) for path in paths for glob in self._ignored)

    def _words_of(self, case: str) -> CaseWords:
        if case not in self._words:
            path = self._case_files.get(case)
            self.set_case(case, read_json(path) if path else {})
        return self._words[case]

    def set_case(self, case: str, data: dict[str, Any]) -> None:
        """For a case that has no file."""
        self._words[case] = CaseWords(self.masks.apply(data))

    def remark(self, case: str, found: Mismatch, wording: Wording, shown: Transcript | None) -> Remark:
        """`shown` is the transcript that reports show with the remark."""
        words = self._words_of(case)
        path = words.path(found.path)
        values, (left, right, is_faithful) = (found.left, found.right), words.pattern(found.left, found.right)
        general = (left, right) if is_faithful and not found.structure and (left, right) != values else None
        return Remark(
            kind="" if found.structure else gist(left, right),
            message=_message(path, found, wording),
            evidence=[*([f"  at {found.where}"] if found.request else []), *evidence(found)],
            request=request_index(found, shown),
            difference=Difference(path=path, values=values, pattern=general),
        )


def _message(path: str, found: Mismatch, wording: Wording) -> str:
    if not (structure := found.structure):
        return f"{path} {wording.verb}"
    if structure.side is None:
        return f"{path}: {structure.what} {wording.verb}"
    return f"{path}: only {wording.sides[structure.side]} has {structure.what}"


def request_index(found: Mismatch, transcript: Transcript | None) -> int | None:
    if not (found.request and transcript):
        return None
    agent, number = found.request
    requests = enumerate(transcript["requests"])
    own = [index for index, request in requests if request["agent"] == agent and not request.get("unsettled")]
    return own[number - 1] if number <= len(own) else None


def evidence(found: Mismatch) -> list[str]:
    """`-` for the left side and `+` for the right, with long lines cut to where they part."""
    left, right = _shown(found.left, found.is_text), _shown(found.right, found.is_text)
    if (start := len(commonprefix([left[0], right[0]])) - 40) > 60:  # noqa: RUF071
        left[0], right[0] = "…" + left[0][start:], "…" + right[0][start:]
    return [f"{sign} {shorten(line)}" for sign, lines in (("-", left), ("+", right)) for line in lines]


def _shown(side: list[Any], is_text: bool) -> list[str]:
    # Quotes show a line that is blank or ends in white space.
    lines = [
        item if is_text and item and item == item.strip() else json.dumps(item, ensure_ascii=False)
        for item in side[:_SHOWN_LINES]
    ]
    more = [f"… and {count(len(side) - _SHOWN_LINES, 'more line')}"] if len(side) > _SHOWN_LINES else []
    return [*lines, *more] or ["(nothing)"]
