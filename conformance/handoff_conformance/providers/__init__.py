"""The wire APIs that the stand-in speaks, one package each. Importing this loads none of them.

A comment above each rule gives its source. `owner/repo#N` is a GitHub issue or pull request, and "recordings" are the
cassettes that docs/providers.md names. The types are those of `openai` 3.76.1, `anthropic` 2.25.0, `google-genai`
3.12.0 and `botocore` 1.45.10. Most sources were read in excerpt, and some vendors' pages only in others' copies.
"""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from handoff_conformance.providers.base import Provider

PROVIDER_NAMES = ("openai-chat", "openai-responses", "anthropic", "bedrock", "gemini")


class _LoadedOnUse(Mapping[str, "Provider"]):
    """Each name's provider is the `PROVIDER` of the package with that name."""

    def __getitem__(self, name: str) -> "Provider":
        if name not in PROVIDER_NAMES:
            raise KeyError(name)
        provider: Provider = import_module(f"{__name__}.{name.replace('-', '_')}").PROVIDER
        return provider

    def __iter__(self) -> Iterator[str]:
        return iter(PROVIDER_NAMES)

    def __len__(self) -> int:
        return len(PROVIDER_NAMES)


PROVIDERS: Mapping[str, "Provider"] = _LoadedOnUse()
