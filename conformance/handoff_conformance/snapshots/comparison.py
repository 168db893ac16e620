"""Comparing snapshots under the user's masks and ignored paths, and wording what differs as remarks."""

import json
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache, partial
from os.path import commonprefix
from pathlib import Path
from typing import Any, NamedTuple

from handoff_conformance.documents.files import read_json
from handoff_conformance.documents.secrets import Secrets
from handoff_conformance.documents.text import count, shorten
from handoff_conformance.messages.difference import same
from handoff_conformance.messages.gist import gist
from handoff_conformance.messages.transcript import Transcript
from handoff_conformance.results.observations import Difference, Play, Remark, Surroundings
from handoff_conformance.snapshots.differences import Mismatch, differences
from handoff_conformance.snapshots.masks import Masks, compiled
from handoff_conformance.snapshots.model import Snapshot
from handoff_conformance.snapshots.varying import Varying, words_in
from handoff_conformance.snapshots.words import CaseWords

_SHOWN_LINES = 6
_CACHED_CASES = 16


class Wording(NamedTuple):
    verb: str  # for a path
    sides: tuple[str, str]


class Comparison:
    def __init__(
        self,
        masks: Sequence[str] = (),
        ignored: Sequence[str] = (),
        case_files: Mapping[str, Path] | None = None,
        secrets: Secrets | None = None,
    ) -> None:
        """`ignored` holds globs, each for a path and all below it."""
        self._patterns = list(map(compiled, masks))
        self._ignored = [each for glob in ignored for each in (glob, f"{glob}.*")]
        self._case_files = case_files or {}
        self._secrets = secrets or Secrets()
        self._words: dict[str, CaseWords] = {}
        self.masks = lru_cache(_CACHED_CASES)(self._masks_of)

    def changes(self, case: str, stored: Snapshot, taken: Snapshot, around: Surroundings) -> list[Mismatch]:
        """How the snapshot of a play differs from a stored one."""
        if same(stored, taken):  # as nearly always, and masking takes longer than this
            return []
        return self._found(case, *self.masks(case).held_to(stored, taken, around))

    def differences(self, case: str, left: Snapshot, right: Snapshot) -> list[Mismatch]:
        """Between two templates."""
        return [] if same(left, right) else self._found(case, *self.masks(case).reconciled(left, right))

    def templates(
        self, case: str, taken: Sequence[Snapshot], plays: Sequence[Play], recording: bool = False
    ) -> list[Snapshot]:
        """The snapshots of these plays, with placeholders for their surroundings and for what differs among them."""
        is_unrepeated = len({play.surroundings.process for play in plays}) == 1
        known = [
            self.masks(case).template(snapshot, play.surroundings, guess=is_unrepeated)
            for snapshot, play in zip(taken, plays, strict=True)
        ]
        if all(each == known[0] for each in known):
            return known
        case_words = {word for text in self._words_of(case).texts for word in words_in(text)}
        return Varying(known, plays, case_words, recording).with_placeholders()

    def distinct(self, case: str, templates: Iterable[Snapshot]) -> list[Snapshot]:
        """The first of each outcome."""
        kept: list[Snapshot] = []
        for template in templates:
            if template not in kept and all(self.differences(case, other, template) for other in kept):
                kept.append(template)
        return kept

    def _found(self, case: str, left: Snapshot, right: Snapshot) -> list[Mismatch]:
        return [each for each in differences(left, right) if not self._is_ignored(case, each.path)]

    def _is_ignored(self, case: str, path: tuple[str, ...]) -> bool:
        paths = (".".join(path), self.path(case, path)) if self._ignored else ()
        return any(fnmatchcase(path, glob) for path in paths for glob in self._ignored)

    def path(self, case: str, path: tuple[str, ...]) -> str:
        """As reports show it, with placeholders for the case's own names."""
        return self._words_of(case).path(path)

    def _masks_of(self, case: str) -> Masks:
        is_ignored = partial(self._is_ignored, case) if self._ignored else None
        return Masks(self._patterns, self._secrets, is_ignored, self._words_of(case).texts)

    def _words_of(self, case: str) -> CaseWords:
        if case not in self._words:
            path = self._case_files.get(case)
            self._words[case] = CaseWords(read_json(path) if path else {})
        return self._words[case]

    def set_case(self, case: str, data: dict[str, Any]) -> None:
        """For a case that has no file."""
        self._words[case] = CaseWords(data)
        self.masks.cache_clear()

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
