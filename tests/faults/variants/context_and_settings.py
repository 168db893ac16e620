"""What a user gives a run or an agent, and a tool gives back: the context, model settings and structured results."""

import json
from contextvars import ContextVar

import handoff_kit as kit
from faults.interruptible import Interruptible
from faults.miniature import Miniature
from faults.registry import fault, sound

# Context


@sound
class PassesContext(Interruptible):
    features = (*Interruptible.features, "context", "open-decisions")
    path = ContextVar("path")

    async def answer(self, role, chain, call, transfer):
        self.path.set(chain.path)
        return await super().answer(role, chain, call, transfer)

    async def run_tool(self, tool, args):
        return await kit.acall_tool(tool["url"], args, self.context())

    def context(self):
        return self.journal.get().turn["context"]


@fault("run.context/context-missing", "approval/nested-worker-pauses")
class ContextStopsAtTheFirstWorker(PassesContext):
    def context(self):
        return super().context() if len(self.path.get()) < 2 else None


@fault("run.context/context-missing", "approval/saved-in-target")
class ContextLostOnResume(PassesContext):
    def context(self):
        return None if self.journal.get().decisions else super().context()


@fault("run.context/context-leaked", "delegation/context-in-turns-at-once")
class ContextKeptOnTheTeam(PassesContext):
    async def run(self, turn):
        self.latest = turn["context"]
        return await super().run(turn)

    def context(self):
        return self.latest


@fault("run.context/context-stale", "delegation/context-in-turns-at-once")
class FirstTurnsContextStays(PassesContext):
    def context(self):
        return self.conversation(self.journal.get().turn["conversation"]).setdefault("context", super().context())


@fault("run.context/context-leaked", "handoff/conversations-in-turn")
class AllContextsInThePrompt(PassesContext):
    def system(self, role, chain):
        known = self.conversation(None).setdefault("contexts", {})
        known[self.context()] = None
        return "\n".join([super().system(role, chain), *known])


@fault("approval.gated/ran-unapproved", "approval/decision-left-open")
class OneDecisionHoldsForAll(PassesContext):
    def decision(self, journal, call):
        return next(iter(journal.decisions.values()), None)


@fault("approval.resumes/called-while-paused", "approval/decision-left-open")
class OpenDecisionIsARejection(PassesContext):
    def decision(self, journal, call):
        return journal.decisions.get(call["id"], False if journal.decisions else None)


# Model settings


@sound
class SendsSettings(Miniature):
    features = (*Miniature.features, "model-settings")

    def body(self, role, chain, own):
        return super().body(role, chain, own) | self.settings(role)

    def settings(self, role):
        return role.agent["model"].get("settings", {})


@sound
class SendsSettingsOverItsDefaults(SendsSettings):
    def settings(self, role):
        own = {"temperature": 0.5, "max_tokens": 4096} | super().settings(role)
        return {"temperature": own["temperature"] + 1e-8, "max_completion_tokens": own["max_tokens"]}


@fault("request.settings/settings-missing", "delegation/own-settings")
class OnlyTheEntryHasSettings(SendsSettings):
    def settings(self, role):
        return super().settings(role) if role in self.entries.values() else {}


@fault("request.settings/settings-leaked", "swarm/own-settings")
class SettingsPileUp(SendsSettings):
    def settings(self, role):
        self.conversation(None).setdefault("settings", {}).update(super().settings(role))
        return self.conversation(None)["settings"]


# Structured results


@sound
class ResultsAsJson(Miniature):
    features = (*Miniature.features, "structured-results")
    written = staticmethod(json.dumps)

    async def run_tool(self, tool, args):
        result = await super().run_tool(tool, args)
        return result if isinstance(result, str) else self.written(result)


@sound
class ResultsInPythonsNotation(ResultsAsJson):
    written = staticmethod(repr)


@fault("tools.result-delivered/result-missing", "handoff/lone-structured-results")
class ObjectBecomesItsTypesName(ResultsAsJson):
    def written(self, result):
        return "[object Object]"


@fault("tools.result-delivered/result-missing", "handoff/lone-structured-results")
class OnlyAListsFirstItem(ResultsAsJson):
    def written(self, result):
        return json.dumps(result[:1] if isinstance(result, list) else result)
