"""Rewrite the scoreboard in docs/sdks.md from the baselines, the pins and the cases."""

import argparse
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from html import escape
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from handoff_conformance.baseline import file as baseline_file
from handoff_conformance.baseline.model import Contents, Entry
from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import write_file
from handoff_conformance.documents.text import printable
from handoff_conformance.plan.adapt import Contradiction, Meaningless, adapt
from handoff_conformance.plan.config import RunConfig
from handoff_conformance.plan.load import load_cases
from handoff_conformance.plan.model import Plan
from handoff_conformance.protocol.design import DeclaredDesign
from handoff_conformance.protocol.model import Built, Hello, hello_of
from handoff_conformance.reports import page
from handoff_conformance.results.file import load
from handoff_conformance.results.model import Results
from handoff_conformance.spec.requirements import REQUIREMENTS, SNAPSHOT

ROOT = Path(__file__).resolve().parents[1]
PAGE = "docs/sdks.md"
START, END = "<!-- scripts/sdk_table.py writes from here -->", "<!-- to here -->"
PARITY = "parity-"
NPM, GO, MAVEN = "package.json", "drivers/go/go.mod", "drivers/java/pom.xml"
LANGUAGES = {NPM: "TypeScript", GO: "Go", MAVEN: "Java"}


class Package(NamedTuple):
    name: str
    pins: str  # one of LANGUAGES, or a file in drivers/python/requirements
    setting: str = ""  # for a second run of one package, set up otherwise


# By the name of the baseline, in the page's order.
PACKAGES = {
    "openai-agents-python": Package("openai-agents", "openai-agents.txt"),
    "openai-agents-previous-response": Package("openai-agents", "openai-agents.txt", "previous response"),
    "openai-agents-conversation": Package("openai-agents", "openai-agents.txt", "stored conversation"),
    "openai-agents-remove-tools-python": Package("openai-agents", "openai-agents.txt", "tools removed"),
    "openai-agents-nest-history": Package("openai-agents", "openai-agents.txt", "nested history"),
    "openai-agents-customized": Package("openai-agents", "openai-agents.txt", "customized"),
    "openai-agents-no-callbacks": Package("openai-agents", "openai-agents.txt", "no callbacks"),
    "openai-agents-outages": Package("openai-agents", "openai-agents.txt", "outages"),
    "openai-agents-guarded-outages": Package("openai-agents", "openai-agents.txt", "output guardrails, outages"),
    "openai-agents-shell": Package("openai-agents", "openai-agents.txt", "shell, short window"),
    "openai-agents-apply-patch": Package("openai-agents", "openai-agents.txt", "patch tool, outages"),
    "openai-agents-deferred": Package("openai-agents", "openai-agents.txt", "deferred tools"),
    "openai-agents-typed": Package("openai-agents", "openai-agents.txt", "typed context, no session"),
    "openai-agents-custom-always": Package("openai-agents", "openai-agents.txt", "custom tools, lasting decisions"),
    "openai-agents-mcp-always": Package("openai-agents", "openai-agents.txt", "MCP tools, lasting decisions"),
    "openai-agents-mcp-policy": Package("openai-agents", "openai-agents.txt", "MCP policy, remote session"),
    "openai-agents-typescript": Package("@openai/agents", NPM),
    "openai-agents-remove-tools-typescript": Package("@openai/agents", NPM, "tools removed"),
    "adk-python": Package("google-adk", "adk.txt"),
    "adk-typescript": Package("@google/adk", NPM),
    "adk-go": Package("google.golang.org/adk/v2", GO),
    "adk-java": Package("com.google.adk:google-adk", MAVEN),
    "strands-python": Package("strands-agents", "strands.txt"),
    "strands-customized": Package("strands-agents", "strands.txt", "customized"),
    "strands-typescript": Package("@strands-agents/sdk", NPM),
    "agent-framework": Package("agent-framework-core", "agent-framework.txt"),
    "pydantic-ai": Package("pydantic-ai-slim", "pydantic-ai.txt"),
    "llamaindex": Package("llama-index-core", "llamaindex.txt"),
    "vercel-ai": Package("ai", NPM),
    "mastra": Package("@mastra/core", NPM),
    "langgraph-swarm-python": Package("langgraph-swarm", "langgraph-swarm.txt"),
    "langgraph-swarm-typescript": Package("@langchain/langgraph-swarm", NPM),
    "langgraph-supervisor": Package("langgraph-supervisor", "langgraph-supervisor.txt"),
    "deepagents-python": Package("deepagents", "deepagents.txt"),
    "deepagents-typescript": Package("deepagents", NPM),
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
        """The most widespread first. A race may have two entries with one reason."""
        entries = sorted(self.contents.entries, key=lambda entry: (len(entry.cases), entry.reason))
        return sorted({entry.reason: entry for entry in entries}.values(), key=lambda entry: -len(entry.cases))

    @property
    def faults(self) -> list[Entry]:
        return [cause for cause in self.causes if is_harmful(cause) and not cause.by_design]

    @property
    def by_design(self) -> list[Entry]:
        return [cause for cause in self.causes if is_harmful(cause) and cause.by_design]


def is_harmful(entry: Entry) -> bool:
    """Whether it would fail any build. One that is declared exact also has entries for the spec's own choices."""
    findings = (kind.partition("/") for kind in entry.kinds)
    rows = [(REQUIREMENTS[rule], finding) for rule, _, finding in findings if rule != SNAPSHOT]
    return any(row.level == "M" and not row.only_warns(finding, is_exact=False) for row, finding in rows)


class Build(NamedTuple):
    package: Package
    version: str
    baseline: Baseline

    @property
    def name(self) -> str:
        language = LANGUAGES.get(self.package.pins, "Python")
        return f"{self.package.name} ({', '.join(filter(None, (language, self.package.setting)))})"


def read_builds(root: Path, paths: list[Path]) -> list[Build]:
    by_name = {path.stem: path for path in paths}
    if unknown := sorted(by_name.keys() - PACKAGES.keys()):
        raise UserError(f"{by_name[unknown[0]]}: add its package to PACKAGES in scripts/sdk_table.py")
    listed = ((package, by_name[name]) for name, package in PACKAGES.items() if name in by_name)
    return [Build(package, pinned_version(root, package), Baseline.read(path)) for package, path in listed]


def pinned_version(root: Path, package: Package) -> str:
    pins = root / (package.pins if package.pins in LANGUAGES else f"drivers/python/requirements/{package.pins}")
    if not (version := versions(pins).get(package.name)):
        raise UserError(f"{pins}: it does not pin {package.name}")
    return version


def versions(pins: Path) -> dict[str, str]:
    written = pins.read_text(encoding="utf-8")
    if pins.name == NPM:
        return dict(json.loads(written)["devDependencies"])
    if pins.name == "go.mod":
        return dict(re.findall(r"(\S+) v(\S+)", written))
    if pins.name == "pom.xml":
        return {
            f"{each.findtext('{*}groupId')}:{each.findtext('{*}artifactId')}": each.findtext("{*}version", "")
            for each in ElementTree.fromstring(written).iterfind(".//{*}dependency")
        }
    return dict(re.findall(r"^([\w.-]+)(?:\[.*\])?==([^\s;]+)", written, re.MULTILINE))


@cache
def bundled_plans() -> list[Plan]:
    return [case.plan for case in load_cases()]


def cases_played(baseline: Baseline) -> int:
    """By what the driver declared. Every check holds the driver to that, so this count needs no run."""
    driver = hello_from(baseline)
    configs = [RunConfig(driver, provider) for provider in driver.providers]
    return sum(any(is_played(plan, config.for_plan(plan)) for config in configs) for plan in bundled_plans())


def hello_from(baseline: Baseline) -> Hello:
    declared = baseline.contents.declared
    named = [feature.partition(" for ") for feature in declared["features"]]
    features = {kind: [name for name, _, only in named if only in ("", kind)] for kind in declared["kinds"]}
    return hello_of({"protocol": 1, "name": "", "language": "", "packages": {}, **declared, "features": features})


def is_played(plan: Plan, config: RunConfig) -> bool:
    if config.skip_reason(plan):
        return False
    try:
        adapt(plan, config, Built())
    except Meaningless:
        return False
    except Contradiction:  # this design needs the driver's answer to `build`, which rules out few cases
        pass
    return True


def scoreboard(root: Path) -> str:
    paths = sorted((root / "baselines").glob("*.json"), key=lambda path: path.stem)
    builds = read_builds(root, [path for path in paths if not path.stem.startswith(PARITY)])
    pairs = [Baseline.read(path) for path in paths if path.stem.startswith(PARITY)]
    head = ["Build", "Version", "Teams", f"Cases, of {len(bundled_plans())}", "Faults", "By design", "Declared design"]
    sections = [table(head, map(build_row, builds))]
    if pairs:
        listed = ", ".join(f"{link(pair)} ({len(pair.causes)})" for pair in pairs)
        sections.append(f"Explained differences between two builds of an SDK, as `parity` finds them: {listed}.")
    for _, (first, *others) in groupby(builds, key=lambda build: build.package[:2]):
        if lines := list(listing([first, *others])):
            sections += [f"<details><summary>{escape(first.name)}</summary>", "\n".join([*lines, "</details>"])]
    return "\n\n".join(sections)


def build_row(build: Build) -> list[str]:
    baseline, declared = build.baseline, build.baseline.contents.declared
    numbers = cases_played(baseline), len(baseline.faults), len(baseline.by_design)
    name = f"[{text(build.name)}](../baselines/{baseline.path.name})"
    return [name, build.version, ", ".join(declared["kinds"]), *map(str, numbers), design(declared.get("design", {}))]


def design(declared: DeclaredDesign) -> str:
    """Kinds of team with the same traits stand together."""
    kinds: dict[str, list[str]] = defaultdict(list)
    for kind, traits in declared.items():
        kinds[", ".join(f"`{trait}={str(value).lower()}`" for trait, value in traits.items())].append(kind)
    return "; ".join(f"{', '.join(names)}: {traits}" for traits, names in kinds.items()) or "The spec's"


def listing(settings: list[Build]) -> Iterator[str]:
    """The most widespread entry of each sort. For a further setting of one package, one that no earlier setting has."""
    said: set[str] = set()
    for package, _, baseline in settings:
        setting = f", {package.setting}" if package.setting else ""
        for label, causes in (("Fault", baseline.faults), ("By design", baseline.by_design)):
            if new := [cause for cause in causes if cause.reason not in said]:
                yield f"- **{label}{setting}.** {item(new[0])}"
        said |= {cause.reason for cause in baseline.causes}


def item(cause: Entry) -> str:
    others = len(cause.cases) - 1
    more = f", {others} more" if others else ""
    return f"{text(cause.reason)} (`{min(cause.cases, key=len)}`{more}){place(cause.by_design)}"


def place(documented: str | None) -> str:
    if not documented:
        return ""
    return f" See <{documented}>." if re.fullmatch(r"https://[^\s<>]+", documented) else f" See {text(documented)}."


def link(pair: Baseline) -> str:
    return f"[{pair.path.stem.removeprefix(PARITY)}](../baselines/{pair.path.name})"


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *others = (f"| {' | '.join(row)} |" for row in (head, *rows))
    return "\n".join([first, "|---" * len(head) + "|", *others])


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
    results = load(path).results
    if not results.complete or results.shard or (results.filtered and not results.against):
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
