"""Ids that an SDK makes up for calls. They differ in every run, so a text that quotes one gets the script's id."""

from collections.abc import Iterable, Mapping

# A shorter id could stand in any text by chance.
_SHORTEST = 8


def invented_ids(requests: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Map each invented id to the script's. Each of `requests` maps the script's ids to those that the SDK sent."""
    return {sent: own for ids in requests for own, sent in ids.items() if len(sent) >= _SHORTEST}


def without_invented_ids(text: str, invented: Mapping[str, str]) -> str:
    for sent, own in invented.items():
        text = text.replace(sent, own)
    return text
