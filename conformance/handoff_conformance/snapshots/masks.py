"""Hiding what varies from run to run by itself, so that it is no difference."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeVar, cast

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.text import quote

T = TypeVar("T")

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[AaPp][Mm]\b)?(?:Z|\s?(?:UTC|GMT|[A-Z]{1,2}[SD]T|CET)\b)?(?:\s?[+-]\d\d:?\d\d)?"  # noqa: E501
_DATE = rf"\d{{4}}[-/]\d\d[-/]\d\d|\d\d?[/.]\d\d?[/.]\d{{4}}|{_MONTH} {{1,2}}{_DAY},? \d{{4}}|{_DAY} {_MONTH},? \d{{4}}"
_AS_IN_C = rf"{_MONTH} {{1,2}}\d\d? \d\d:\d\d:\d\d(?: [A-Z]{{3,4}})? \d{{4}}"
# Seconds, or thousandths to billionths of them, from 2020 to 2039.
_EPOCH = r"(?:1[6-9]|2[01])\d{8}(?:\.\d+|(?:\d{3}){0,3})"

_BUILT_IN = re.compile(
    r"(?P<address>127\.0\.0\.1:\d+(?:/build-\d+)?|/build-\d+(?=/)|\b0x[0-9a-f]{8,})"
    r"|(?P<uuid>[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|(?<![0-9a-z])[0-9a-f]{32}(?![0-9a-z]))"
    r"|(?P<id>\b(?:call|toolu|tooluse)_[A-Za-z0-9]{16,}|(?<=[a-z][_-])\d{24}|(?<![\w+/-])[\w+/-]{86}==)"
    # After a hyphen, a date is part of a name such as a model's.
    rf"|(?P<date>(?<![A-Za-z0-9-])(?:{_WEEKDAY},? )?(?:{_AS_IN_C}|{_DATE})"
    rf"(?:(?:T|,? |,? at ){_TIME})?(?:,? \(?{_WEEKDAY}\b\)?)?)"
    rf"|(?P<time>(?<![\d:.])(?:{_TIME}|{_EPOCH})(?!\d))"
)
_MASK = re.compile(r"(<(?:address|uuid|id|date|time|masked)>)")
_IS_EPOCH = re.compile(_EPOCH).fullmatch


class Masks:
    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = list(map(_compiled, patterns))
        self._text = lru_cache(2**14)(self._masked_text)  # each request repeats the texts of those before it

    def apply(self, value: T) -> T:
        """Any JSON value. Masking it again changes nothing."""
        return cast(T, self._masked(value))

    def _masked(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, dict):
            return {key: self._masked(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._masked(item) for item in value]
        return "<time>" if isinstance(value, int | float) and value > 1e9 and _IS_EPOCH(str(value)) else value

    def _masked_text(self, text: str) -> str:
        for pattern in self._patterns:
            pieces = _MASK.split(text)
            pieces[::2] = [pattern.sub(lambda found: found[0] and "<masked>", piece) for piece in pieces[::2]]
            text = "".join(pieces)
        return _BUILT_IN.sub(lambda found: f"<{found.lastgroup}>", text)


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise UserError(f"--mask {quote(pattern)}: not a regular expression: {error}") from None
