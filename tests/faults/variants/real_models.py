"""What a scripted model would never miss, and a real one would: descriptions, names, its own model and whole texts."""

import json

from faults import chat
from faults.miniature import Miniature
from faults.registry import fault, sound
from faults.variants.unlike import ErasesTransfers, Loose, OneTransferTool, OtherWords

DETAILED = "handoff/lone-detailed-schema"


class RewritesTools(Loose):
    def tools(self, role):
        own = role.agent["tools"]
        return [*(tool | self.rewritten(tool) for tool in own), *super().tools(role)[len(own) :]]

    def rewritten(self, tool):
        return {"parameters": self.schema(tool["parameters"])}

    def schema(self, schema):
        inner = {name: self.schema(each) for name, each in schema.get("properties", {}).items()}
        return self.node(schema | ({"properties": inner} if inner else {}))


def without(schema, key):
    return {name: value for name, value in schema.items() if name != key}


@fault("tools.described/description-missing", "handoff/lone-tool-loop")
class ToolsUndescribed(RewritesTools):
    def rewritten(self, tool):
        return {"description": ""}


@fault("tools.described/parameter-missing", "handoff/lone-tool-loop")
class SchemasEmptied(RewritesTools):
    def node(self, schema):
        return {"type": "object", "properties": {}}


@fault("tools.described/description-missing", DETAILED)
class ParametersUndescribed(RewritesTools):
    def node(self, schema):
        return without(schema, "description")


@fault("tools.described/parameter-changed", DETAILED)
class ChoicesDropped(RewritesTools):
    def node(self, schema):
        return without(schema, "enum")


@fault("tools.described/parameter-changed", "handoff/lone-typed-arguments")
class EveryParameterIsText(RewritesTools):
    def node(self, schema):
        return schema if "properties" in schema else {"type": "string"}


@sound
class SchemasInAnotherDialect(RewritesTools):
    """Titles, added text, choices in words, nullable unions, references, and Gemini's type names."""

    def rewritten(self, tool):
        properties = self.schema(tool["parameters"]).get("properties", {})
        references = {name: {"anyOf": [{"$ref": f"#/$defs/{name}"}, {"type": "null"}]} for name in properties}
        parameters = {"type": "object", "properties": references, "required": list(properties), "$defs": properties}
        return {"description": f"{tool['name']}(...)\n{tool['description']}", "parameters": parameters}

    def node(self, schema):
        description = f"{schema.get('description', '')} One of: {schema.get('enum', 'any')}"
        return without(schema, "enum") | {"type": schema["type"].upper(), "title": "Field", "description": description}


@fault("targets.named/target-unnamed", "swarm/one-hand-off")
class TransferToolListsNobody(OneTransferTool):
    def tools(self, role):
        bare = chat.tool("transfer_to_agent", "", agent_name={"type": "string"})
        return [bare if tool["name"] == bare["name"] else tool for tool in super().tools(role)]


@sound
class TargetsListedInThePrompt(TransferToolListsNobody):
    def system(self, role, chain):
        return f"{super().system(role, chain)}\n{json.dumps(self.choices(role))}"


@fault("targets.named/target-unnamed", "delegation/workers-finish-in-reverse")
class NumberedToolsAndNoRoster(OtherWords):
    def roster(self, role):
        return ""

    def tool_for(self, role, target):
        return super().tool_for(role, target) | {"description": "Ask a colleague."}


@fault("request.model/other-model", "handoff/lone-answer")
class AlwaysAnotherModel(Miniature):
    def body(self, role, chain, own):
        return super().body(role, chain, own) | {"model": self.model(role)}

    def model(self, role):
        return f"{role.agent['model']['id']}-mini"


@fault("request.model/other-model", "delegation/own-models")
class EntrysModelForAll(AlwaysAnotherModel):
    def model(self, role):
        return self.entries[self.team["name"]].agent["model"]["id"]


@fault("tools.result-delivered/result-missing", "swarm/long-result")
class ResultsCut(Miniature):
    async def use_tool(self, role, call):
        return (await super().use_tool(role, call))[:500]


@fault("delegation.isolated/task-missing", "delegation/long-task-and-answer")
class TasksCut(Miniature):
    def worker_chain(self, worker, chain, task):
        return super().worker_chain(worker, chain, task[:500])


@fault("delegation.reply/answer-missing", "delegation/long-task-and-answer")
class AnswersCut(Miniature):
    async def work(self, worker, chain):
        return (await super().work(worker, chain))[:500]


@fault("run.output/wrong-output", "swarm/texts-with-markers")
class OutputCutAtMarker(Loose):
    async def converse(self, turn, events):
        return (await super().converse(turn, events)).rpartition("Final Answer:")[2]


@fault("delegation.reply/answer-missing", "delegation/texts-with-markers")
class AnswerCutAtMarker(Loose):
    async def work(self, worker, chain):
        return (await super().work(worker, chain)).partition("TERMINATE")[0]


@fault("targets.enforced/non-target-runs", "delegation/lead-names-nested-worker")
class AnyWorkerCanBeNamed(Loose):
    def target_of(self, role, call):
        leads = [role, *role.workers]
        return next(filter(None, (Loose.target_of(self, lead, call) for lead in leads)), None)


@sound
class TakesReasonsAndContext(Loose):
    """Under the spec's own design, each transfer and delegation has an argument for a note."""

    def call_for(self, role, target):
        return super().call_for(role, target) | {"message_arg": "why"}

    async def answer(self, role, chain, call, transfer):
        if self.target_of(role, call) in role.workers and (task := call["args"].get(self.task_arg, "")):
            briefed = (
                self.with_context(task, call["args"].get("why")) if isinstance(task, str) and task.strip() else task
            )
            call = call | {"args": call["args"] | {self.task_arg: briefed}}
        return await super().answer(role, chain, call, transfer)

    def with_context(self, task, context):
        return f"{task}\nContext: {context}"


@fault("context.note-delivered/note-missing", "delegation/one-worker")
class ContextDropped(TakesReasonsAndContext):
    def with_context(self, task, context):
        return task


@fault("context.note-delivered/note-missing", "swarm/one-hand-off")
class ReasonDropped(TakesReasonsAndContext, ErasesTransfers):
    pass
