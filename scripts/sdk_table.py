"""Rewrite the scoreboard in docs/sdks.md from the baselines and the pins."""

import argparse
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from handoff_conformance.baseline import file as baseline_file
from handoff_conformance.baseline.model import Contents, Entry
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import write_file
from handoff_conformance.documents.text import count, printable
from handoff_conformance.protocol.design import Declared
from handoff_conformance.reports import page
from handoff_conformance.results.model import Results, load_results

ROOT = Path(__file__).resolve().parents[1]
PAGE = "docs/sdks.md"
START, END = "<!-- scripts/sdk_table.py writes from here -->", "<!-- to here -->"
PARITY = "parity-"
NPM = "package.json"
MOST_LISTED = 4  # faults for each build; its baseline has them all


class Package(NamedTuple):
    name: str
    pins: str  # npm's, or a file in drivers/python/requirements
    setting: str = ""  # for a second run of one package, set up otherwise


# By the name of the baseline, in the page's order.
PACKAGES = {
    "openai-agents-python": Package("openai-agents", "openai-agents.txt"),
    "openai-agents-previous-response": Package("openai-agents", "openai-agents.txt", "previous response"),
    "openai-agents-conversation": Package("openai-agents", "openai-agents.txt", "stored conversation"),
    "openai-agents-typescript": Package("@openai/agents", NPM),
    "adk-python": Package("google-adk", "adk.txt"),
    "adk-typescript": Package("@google/adk", NPM),
    "strands-python": Package("strands-agents", "strands.txt"),
    "strands-typescript": Package("@strands-agents/sdk", NPM),
    "agent-framework": Package("agent-framework-core", "agent-framework.txt"),
    "mastra": Package("@mastra/core", NPM),
    "langgraph-swarm-python": Package("langgraph-swarm", "langgraph-swarm.txt"),
    "langgraph-swarm-typescript": Package("@langchain/langgraph-swarm", NPM),
    "langgraph-supervisor": Package("langgraph-supervisor", "langgraph-supervisor.txt"),
    "deepagents": Package("deepagents", "deepagents.txt"),
    "agent-spec": Package("pyagentspec", "agent-spec.txt"),
    "launchdarkly-python": Package("launchdarkly-ai-langchain-agents", "launchdarkly.txt"),
}


class Baseline(NamedTuple):
    path: Path
    contents: Contents

    @classmethod
    def read(cls, path: Path) -> "Baseline":
        return cls(path, baseline_file.read(path, of_parity=path.stem.startswith(PARITY)))

    @property
    def causes(self) -> list[Entry]:
        """A race may have two entries with one reason."""
        return list({entry.reason: entry for entry in reversed(self.contents.entries)}.values())


class Build(NamedTuple):
    package: Package
    version: str
    baseline: Baseline

    @property
    def name(self) -> str:
        language = "TypeScript" if self.package.pins == NPM else "Python"
        return f"{self.package.name} ({', '.join(filter(None, (language, self.package.setting)))})"


def read_builds(root: Path, paths: list[Path]) -> list[Build]:
    by_name = {path.stem: path for path in paths}
    if unknown := sorted(by_name.keys() - PACKAGES.keys()):
        raise UserError(f"{by_name[unknown[0]]}: add its package to PACKAGES in scripts/sdk_table.py")
    listed = ((package, by_name[name]) for name, package in PACKAGES.items() if name in by_name)
    return [Build(package, pinned_version(root, package), Baseline.read(path)) for package, path in listed]


def pinned_version(root: Path, package: Package) -> str:
    pins = root / (NPM if package.pins == NPM else f"drivers/python/requirements/{package.pins}")
    if not (version := versions(pins).get(package.name)):
        raise UserError(f"{pins}: it does not pin {package.name}")
    return version


def versions(pins: Path) -> dict[str, str]:
    written = pins.read_text(encoding="utf-8")
    if pins.name == NPM:
        return dict(json.loads(written)["devDependencies"])
    return dict(re.findall(r"^([\w.-]+)(?:\[.*\])?==([^\s;]+)", written, re.MULTILINE))


def scoreboard(root: Path) -> str:
    paths = sorted((root / "baselines").glob("*.json"), key=lambda path: path.stem)
    builds = read_builds(root, [path for path in paths if not path.stem.startswith(PARITY)])
    pairs = [Baseline.read(path) for path in paths if path.stem.startswith(PARITY)]
    sections = [table(["Build", "Version", "Teams", "Declared design", "Faults"], map(build_row, builds))]
    if pairs:
        listed = ", ".join(f"{link(pair)} ({len(pair.causes)})" for pair in pairs)
        sections.append(f"Causes of difference between an SDK's two builds, as `parity` finds them: {listed}.")
    for build in (build for build in builds if build.baseline.causes):
        first = next(each for each in builds if each.package.name == build.package.name)
        title = f"{escape(build.name)}: {count(len(build.baseline.causes), 'fault')}"
        sections += [f"<details><summary>{title}</summary>", "\n".join([*faults(build, first), "</details>"])]
    return "\n\n".join(sections)


def build_row(build: Build) -> list[str]:
    baseline, declared = build.baseline, build.baseline.contents.declared
    number = f"[{len(baseline.causes)}](../baselines/{baseline.path.name})"
    return [text(build.name), build.version, ", ".join(declared["kinds"]), design(declared.get("design", {})), number]


def design(declared: Declared) -> str:
    """Kinds of team with the same traits stand together."""
    kinds: dict[str, list[str]] = defaultdict(list)
    for kind, traits in declared.items():
        kinds[", ".join(f"`{trait}={str(value).lower()}`" for trait, value in traits.items())].append(kind)
    return "; ".join(f"{', '.join(names)}: {traits}" for traits, names in kinds.items()) or "The spec's"


def faults(build: Build, first: Build) -> list[str]:
    """The most widespread first. What the `first` build of the same package has is not said again."""
    said = set() if build is first else {cause.reason for cause in first.baseline.causes}
    causes = sorted(build.baseline.causes, key=lambda cause: (-len(cause.cases), cause.reason))
    own = [fault(cause) for cause in causes if cause.reason not in said]
    lines = own[:MOST_LISTED]
    if unlisted := len(own) - len(lines):
        lines.append(f"- {unlisted} more in [the baseline](../baselines/{build.baseline.path.name}).")
    if shared := len(causes) - len(own):
        lines.append(f"- {shared} of those of {text(first.name)}.")
    return lines


def fault(cause: Entry) -> str:
    others = len(cause.cases) - 1
    more = f" and {count(others, 'other case')}" if others else ""
    return f"- {text(cause.reason)} (`{min(cause.cases, key=len)}`{more})"


def link(pair: Baseline) -> str:
    return f"[{pair.path.stem.removeprefix(PARITY)}](../baselines/{pair.path.name})"


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def text(words: str) -> str:
    """As Markdown that shows these words. A code span stays one, and `_` inside a word needs no escape."""
    markup = r"`[^`]+`|([\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_]))"
    return re.sub(markup, lambda found: f"\\{found[1]}" if found[1] else found[0], printable(words))


def renewed(root: Path) -> str:
    """The page as it should be."""
    before, _, rest = (root / PAGE).read_text(encoding="utf-8").partition(START)
    _, marked, after = rest.partition(END)
    if not marked:
        raise UserError(f"{root / PAGE}: it lacks the lines {START} and {END}")
    return f"{before}{START}\n\n{scoreboard(root)}\n\n{END}{after}"


def whole_results(path: Path) -> Results:
    results = load_results(path)
    if not results.complete or results.filtered or results.shard:
        raise UserError(f"{path}: it leaves out some cases, so its faults would be undercounted")
    return results


def main(arguments: Sequence[str] | None = None, root: Path = ROOT) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--html", type=Path, metavar="FILE", help="where to write the page of RESULTS")
    parser.add_argument("results", nargs="*", type=Path, metavar="RESULTS", help="from `check` or `parity`")
    args = parser.parse_args(arguments)
    if bool(args.html) != bool(args.results):
        parser.error("--html and RESULTS go together")
    if args.html and args.html.suffix != ".html":
        parser.error(f"--html would replace {args.html}; name a file that ends in .html")
    try:
        markdown, runs = renewed(root), list(map(whole_results, args.results))
        if runs:
            write_file(args.html, page.render(sorted(runs, key=lambda results: bool(results.against))))
        write_file(root / PAGE, markdown)
    except (UserError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
