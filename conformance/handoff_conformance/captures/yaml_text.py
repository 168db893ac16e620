"""YAML as recorders write it, read within limits."""

from base64 import b64decode
from collections.abc import Hashable
from typing import Any

import yaml

from handoff_conformance.documents.errors import DocumentError

MAX_DEPTH = 250
MAX_ALIASED_CHARACTERS = 64_000_000  # a few aliases can expand to more than fits in memory


class _Loader(yaml.CSafeLoader):
    """Builds plain data only, whatever tags the file has."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        # For aiohttp, VCR.py writes a header's name as a tagged list. No rule reads headers.
        if isinstance(node, yaml.MappingNode):
            node.value = [(key, value) for key, value in node.value if isinstance(key, yaml.ScalarNode)]
        return super().construct_mapping(node, deep)


def _untagged(loader: _Loader, node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        return loader.construct_mapping(node, deep=True)
    return loader.construct_sequence(node, deep=True) if isinstance(node, yaml.SequenceNode) else node.value


_Loader.add_multi_constructor("", lambda loader, _, node: _untagged(loader, node))
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _untagged)  # JSON has no dates
_Loader.add_constructor("!binary", lambda _, node: b64decode(node.value))  # Ruby's spelling


def parse_yaml(data: bytes) -> list[Any]:
    """The file's documents."""
    try:
        _check_limits(data)
        return list(yaml.load_all(data, _Loader))
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise DocumentError(place, f"not valid YAML ({error.problem})") from None
    except yaml.reader.ReaderError as error:
        raise DocumentError(f"byte {error.position}", f"{error.reason}; save the file as UTF-8") from None
    except (ValueError, LookupError, RecursionError) as error:  # a value that does not fit its tag
        raise DocumentError("", f"not valid YAML ({error})") from None


def _check_limits(data: bytes) -> None:
    """Looks at the events alone, since building a deep document overflows the C parser's stack."""
    size = aliased = 0
    sizes: dict[str | None, int] = {}  # by anchor
    open_nodes: list[tuple[str | None, int]] = []  # the anchor of each, and the size before it
    for event in yaml.parse(data, _Loader):
        size += 1
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value)
            size += len(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, size))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_nodes.pop()
            sizes[anchor] = size - before
        elif isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
            aliased += sizes.get(event.anchor, 0)
        if len(open_nodes) > MAX_DEPTH:
            raise DocumentError("", f"nested deeper than the limit of {MAX_DEPTH} levels")
        if aliased > MAX_ALIASED_CHARACTERS:
            raise DocumentError("", f"its aliases expand to more than {MAX_ALIASED_CHARACTERS:,} characters")
