"""Rewrite the tables of docs/sdks.md from the files that `check --json` and `parity --json` wrote."""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.files import write_file
from handoff_conformance.documents.text import printable
from handoff_conformance.protocol.model import Hello
from handoff_conformance.results.model import Results, load_results
from handoff_conformance.spec.requirements import REQUIREMENTS, SNAPSHOT

PAGE = Path(__file__).resolve().parents[1] / "docs" / "sdks.md"
START, END = "<!-- scripts/sdk_table.py writes from here -->", "<!-- to here -->"

Build = tuple[Results, str]  # with the revision that it was built from by hand, or "" for a release


def tables(builds: list[Build], pairs: list[Results]) -> str:
    names = [name(results.driver, revision) for results, revision in builds]
    verdicts = [
        [f"`{rule}`", *cells]
        for rule in (*REQUIREMENTS, SNAPSHOT)
        if any(cells := [verdict(results, rule) for results, _ in builds])
    ]
    facts = [[title, *about(results)] for title, (results, _) in zip(names, builds, strict=True)]
    sections = [
        table(["Build", "Versions", "Kinds", "Providers", "Cases played"], facts),
        table(["Requirement", *names], verdicts),
    ]
    if differing := [row for pair in pairs for row in differences(pair)]:
        sections.append(table(["First build", "Second build", "Difference", "Cases", "For example"], differing))
    return "\n\n".join(sections)


def name(driver: Hello, revision: str = "") -> str:
    return text(f"{driver.name} ({driver.language}{f', built by hand from {revision}' if revision else ''})")


def about(results: Results) -> list[str]:
    driver = results.driver
    versions = [f"{package} {version}" for package, version in driver.packages.items()]
    played = [result for result in results.results if result.checked]
    providers = dict.fromkeys(result.provider for result in played)
    how = "plain and streamed" if any(result.stream for result in played) else "plain"
    cases = f"{len({result.case for result in played})}, {how}"
    return [*(text(", ".join(words)) for words in (versions, driver.kinds, providers)), cases]


def verdict(results: Results, rule: str) -> str:
    """A case counts once, on however many providers it shows. A failure in a baseline is a failure still."""
    found = {
        (finding.level, result.case)
        for result in results.results
        for finding in result.findings
        if finding.rule == rule
    }
    for level, word in ("fail", "**fails {}**"), ("warn", "warns {}"):
        if number := sum(each == level for each, _ in found):
            return word.format(number)
    return "passes" if any(rule in result.checked for result in results.results) else ""


def differences(pair: Results) -> list[list[str]]:
    cases: dict[str, list[str]] = defaultdict(list)
    for result in pair.results:
        causes = (finding.message.partition(":")[0] for finding in result.findings if finding.level == "fail")
        for cause in dict.fromkeys(causes):
            cases[cause].append(result.case)
    rows = [
        [text(cause), str(len(ids)), text(ids[0])]
        for cause, ids in sorted(cases.items(), key=lambda item: (-len(item[1]), item[0]))
    ] or [["none", "", ""]]
    builds = [name(build) for build in pair.builds]
    return [[*(["", ""] if index else builds), *row] for index, row in enumerate(rows)]


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def text(words: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~]", r"\\\g<0>", printable(words))


def load(path: Path) -> Results:
    results = load_results(path)
    if not results.complete or results.filtered or results.shard:
        raise UserError(f"{path}: it leaves out some cases, so its faults would be undercounted")
    for result in results.results:
        if result.status == "error":
            raise UserError(f"{path}: {result.case} could not be finished, so its verdict is not known")
    return results


def rewrite(page: Path, sources: list[tuple[Path, str]]) -> None:
    before, _, rest = page.read_text(encoding="utf-8").partition(START)
    _, marked, after = rest.partition(END)
    if not marked:
        raise UserError(f"{page}: it lacks the lines {START} and {END}")
    loaded = [(load(path), revision) for path, revision in sources]
    builds = [build for build in loaded if not build[0].against]
    pairs = [results for results, _ in loaded if results.against]
    write_file(page, f"{before}{START}\n\n{tables(builds, pairs)}\n\n{END}{after}")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="of releases, and of parity")
    parser.add_argument("--by-hand", nargs=2, action="append", default=[], metavar=("RESULTS", "REVISION"))
    parser.add_argument("--page", type=Path, default=PAGE)
    args = parser.parse_args(arguments)
    try:
        rewrite(args.page, [(path, "") for path in args.results] + [(Path(path), rev) for path, rev in args.by_hand])
    except (UserError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
