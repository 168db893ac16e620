"""`lint`: whether a provider would refuse captured requests."""

from argparse import Namespace
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from handoff_conformance.captures.files import NotARecording, files_in, read_captures
from handoff_conformance.captures.model import Capture
from handoff_conformance.captures.records import json_body, looks_like_a_request
from handoff_conformance.documents.errors import DocumentError, UserError
from handoff_conformance.documents.secrets import Secrets
from handoff_conformance.documents.text import count, printable, shorten
from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.base import Objection, Provider
from handoff_conformance.providers.rules import disputed_rules, evidence
from handoff_conformance.reports.terminal import say

# Any other error, such as a bad key or a rate limit, says nothing about the request.
_REFUSING_STATUSES = (400, 404, 413, 422)


@dataclass(frozen=True)
class LintResult:
    capture: Capture
    vendor: str
    objections: list[Objection]
    has_model: bool

    @property
    def refusal(self) -> Objection | None:
        return next((objection for objection in self.objections if objection.refuses), None)

    @property
    def was_accepted(self) -> bool:
        return 200 <= (self.capture.status or 0) < 300

    @property
    def was_refused(self) -> bool:
        return self.capture.status in _REFUSING_STATUSES

    @property
    def disagrees(self) -> bool:
        return self.was_accepted if self.refusal else self.was_refused


@dataclass
class Linter:
    provider: Provider | None
    model: str | None
    disputed: frozenset[str]
    results: list[LintResult] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    other_hosts: int = 0
    other_traffic: int = 0
    other_files: int = 0
    bare_bodies: int = 0

    def lint_file(self, path: Path, *, in_folder: bool) -> None:
        """A file that the user names must be a recording or a body. A folder may hold any other file too."""
        has_model_call = False
        try:
            for capture in read_captures(path):
                if in_folder and capture.path is None and not looks_like_a_request(capture):
                    continue
                if in_folder and capture.path is None and not self.provider:
                    self.bare_bodies += 1
                    has_model_call = True
                else:
                    has_model_call |= self.lint(capture)
        except UserError as error:
            if not (in_folder and isinstance(error, NotARecording)):
                self.errors.append(str(error))
                return
        self.other_files += in_folder and not has_model_call

    def lint(self, capture: Capture) -> bool:
        """Whether the capture is a model call."""
        if not (provider := self.provider_of(capture)):
            self.other_traffic += 1
            return False
        if not self.provider and capture.host and not provider.hosts.fullmatch(capture.host):
            self.other_hosts += 1
            return True
        try:
            body = json_body(capture)
        except DocumentError as error:
            self.errors.append(f"{capture.name}: {error}")
            return True
        model = self.model or provider.model_in(capture.path or "") or None
        has_model = bool(model) or not isinstance(body, dict) or bool(body.get(provider.model_field))
        objections = [objection.unless_disputed(self.disputed) for objection in provider.lint(body, model)]
        self.results.append(LintResult(capture, provider.vendor, objections, has_model))
        _print_result(self.results[-1])
        return True

    def provider_of(self, capture: Capture) -> Provider | None:
        if (path := capture.path) is None:
            if not self.provider:
                raise UserError(f"{capture.name}: the file has no URL; if it is a request's body, give --provider")
            return self.provider
        candidates = [self.provider] if self.provider else PROVIDERS.values()
        return next((each for each in candidates if capture.method == "POST" and each.model_in(path) is not None), None)


def run(args: Namespace) -> int:
    linter = Linter(PROVIDERS[args.provider] if args.provider else None, args.model, disputed_rules(args.dispute))
    for path in args.files:
        if not (files := files_in(path) if path.is_dir() else [path]):
            linter.errors.append(f"{path}: the folder holds no YAML, HAR, JSON or JSON Lines file")
        for file in files:
            linter.lint_file(file, in_folder=file != path)
    if linter.results:
        _print_summary(linter.results)
    if linter.other_hosts:
        calls = count(linter.other_hosts, "model call")
        say(f"Left out: {calls} to hosts that are not the vendor's. Give --provider to judge them by its rules.")
    if linter.bare_bodies:
        say(f"Left out: {count(linter.bare_bodies, 'request')} without a URL. Give --provider to judge them.")
    if linter.other_files:
        say(f"Left out: {count(linter.other_files, 'file')} with no model call.")
    if linter.other_traffic:
        say(f"Left out: {count(linter.other_traffic, 'record')} of other traffic.")
    if linter.errors or not linter.results:
        raise UserError("\nerror: ".join(map(printable, linter.errors)) or "the files hold no model call to judge")
    return 1 if any(result.refusal for result in linter.results) else 0


def _print_result(result: LintResult) -> None:
    capture, refusal = result.capture, result.refusal
    if capture.path is not None and not result.objections and not result.disagrees:
        return  # a recording holds many requests, and the summary counts these
    outcome = f"refused ({refusal.status})" if refusal else "accepted"
    say(f"{capture.name}: {outcome}{f', but {capture.status} was recorded' if result.disagrees else ''}")
    for objection in result.objections:
        level = "error" if objection.refuses else "warning"
        say(f"  {level:<7}  {objection.rule}  {shorten(Secrets().masked_text(objection.message), 400)}")


def _print_summary(results: list[LintResult]) -> None:
    say()
    for rule in sorted({objection.rule for result in results for objection in result.objections}):
        if sources := evidence(rule):
            say(f"Evidence for {rule}: {sources}")
    refused = Counter(result.vendor for result in results if result.refusal)
    for vendor, total in Counter(result.vendor for result in results).items():
        say(f"{vendor} would refuse {refused[vendor]:,} of {count(total, 'request')}.")
    for outcome, recorded, ours in (
        ("accepted", [result for result in results if result.was_accepted], "refuse"),
        ("refused", [result for result in results if result.was_refused], "accept"),
    ):
        if recorded:
            differing = sum(result.disagrees for result in recorded)
            say(f"Recorded as {outcome}: {len(recorded):,}, of which these rules {ours} {differing:,}.")
    say("Not checked: rules that need to know what the provider issued (signatures, encrypted and stored items).")
    if without_model := sum(not result.has_model for result in results):
        say(f"Not checked in {count(without_model, 'request')}: rules for particular models. Name one with --model.")
