"""The refs of GitHub's actions. A repository's own take the place of ours, since it may insist on commits."""

import re
from collections import Counter
from pathlib import Path

from handoff_conformance.scaffold.manifests import read_text

Refs = dict[str, str]  # by action, each with the comment that follows it

_OURS = {
    "actions/checkout": "v6",
    "actions/setup-node": "v6",
    "actions/setup-python": "v6",
    "actions/upload-artifact": "v7",
}
_USES = re.compile(r"""^[ -]*uses: *["']?([\w/-]+)@([\w./-]+)["']?( +#.*)?""", re.MULTILINE)


def refs(top: Path) -> Refs:
    """For each action, the ref that the repository uses most."""
    files = sorted(filter(Path.is_file, (top / ".github").rglob("*.y*ml")))
    uses = Counter(use for file in files for use in _USES.findall(read_text(file)) if use[0] in _OURS)
    return _OURS | {action: ref + comment.rstrip() for (action, ref, comment), _ in reversed(uses.most_common())}


def unpinned(workflow: str) -> list[str]:
    """The actions that name a tag, in a workflow whose other actions name commits."""
    by_commit = {action: bool(re.fullmatch("[0-9a-f]{40}", ref)) for action, ref, _ in _USES.findall(workflow)}
    return [action for action, is_pinned in by_commit.items() if not is_pinned and any(by_commit.values())]
