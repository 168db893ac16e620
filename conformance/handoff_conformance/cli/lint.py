"""`lint`: whether a provider would refuse captured requests."""

from argparse import Namespace
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from handoff_conformance.captures.files import files_in, read_captures
from handoff_conformance.captures.model import Capture
from handoff_conformance.captures.records import json_body
from handoff_conformance.documents.errors import DocumentError, UserError
from handoff_conformance.documents.text import count, printable, shorten
from handoff_conformance.providers import PROVIDERS
from handoff_conformance.providers.base import Objection, Provider
from handoff_conformance.reports.terminal import say

# Any other error, such as a bad key or a rate limit, says nothing about the request.
_REFUSING_STATUSES = (400, 404, 413, 422)


@dataclass(frozen=True)
class Verdict:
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
    verdicts: list[Verdict] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    other_hosts: int = 0
    other_traffic: int = 0

    def lint_file(self, path: Path) -> None:
        try:
            for capture in read_captures(path):
                self.lint(capture)
        except UserError as error:
            self.errors.append(str(error))

    def lint(self, capture: Capture) -> None:
        if not (provider := self.provider_of(capture)):
            return
        try:
            body = json_body(capture)
        except DocumentError as error:
            self.errors.append(f"{capture.name}: {error}")
            return
        model = self.model or provider.model_in(capture.path or "") or None
        has_model = bool(model) or not isinstance(body, dict) or bool(body.get(provider.model_field))
        self.verdicts.append(Verdict(capture, provider.vendor, provider.lint(body, model), has_model))
        _print_verdict(self.verdicts[-1])

    def provider_of(self, capture: Capture) -> Provider | None:
        if capture.path is None:
            if not self.provider:
                raise UserError(f"{capture.name}: it names no URL; if it is a request's body, give --provider")
            return self.provider
        for provider in [self.provider] if self.provider else PROVIDERS.values():
            if capture.method == "POST" and provider.model_in(capture.path) is not None:
                if self.provider or not capture.host or provider.hosts.fullmatch(capture.host):
                    return provider
                self.other_hosts += 1
                return None
        self.other_traffic += 1
        return None


def run(args: Namespace) -> int:
    linter = Linter(PROVIDERS[args.provider] if args.provider else None, args.model)
    for path in args.files:
        if not (files := files_in(path)):
            linter.errors.append(f"{path}: the folder holds no YAML, HAR, JSON or JSON Lines file")
        for file in files:
            linter.lint_file(file)
    if linter.verdicts:
        _print_summary(linter.verdicts)
    if linter.other_hosts:
        calls = count(linter.other_hosts, "model call")
        say(f"Left out: {calls} to hosts that are not the vendor's. Give --provider to judge them by its rules.")
    if linter.other_traffic:
        say(f"Left out: {count(linter.other_traffic, 'record')} of other traffic.")
    if linter.errors or not linter.verdicts:
        raise UserError("\nerror: ".join(map(printable, linter.errors)) or "the files hold no model call to judge")
    return 1 if any(verdict.refusal for verdict in linter.verdicts) else 0


def _print_verdict(verdict: Verdict) -> None:
    capture, refusal = verdict.capture, verdict.refusal
    if capture.path is not None and not verdict.objections and not verdict.disagrees:
        return  # a recording holds many requests, and the summary counts these
    outcome = f"refused ({refusal.status})" if refusal else "accepted"
    say(f"{capture.name}: {outcome}{f', but {capture.status} was recorded' if verdict.disagrees else ''}")
    for objection in verdict.objections:
        level = "error" if objection.refuses else "warning"
        say(f"  {level:<7}  {objection.rule}  {shorten(objection.message, 400)}")


def _print_summary(verdicts: list[Verdict]) -> None:
    say()
    refused = Counter(verdict.vendor for verdict in verdicts if verdict.refusal)
    for vendor, total in Counter(verdict.vendor for verdict in verdicts).items():
        say(f"{vendor} would refuse {refused[vendor]:,} of {count(total, 'request')}.")
    for outcome, recorded, ours in (
        ("accepted", [verdict for verdict in verdicts if verdict.was_accepted], "refuse"),
        ("refused", [verdict for verdict in verdicts if verdict.was_refused], "accept"),
    ):
        if recorded:
            differing = sum(verdict.disagrees for verdict in recorded)
            say(f"Recorded as {outcome}: {len(recorded):,}, of which these rules {ours} {differing:,}.")
    say("Not checked: rules that need to know what the provider issued (signatures, encrypted and stored items).")
    if without_model := sum(not verdict.has_model for verdict in verdicts):
        say(f"Not checked in {count(without_model, 'request')}: rules for particular models. Name one with --model.")
