"""Tools for delegation that have optional parameters, or take their task deep in the arguments."""

from faults.miniature import Miniature
from faults.registry import fault, sound


@sound
class TaskAsAListOfMessages(Miniature):
    exact = ()

    def call_for(self, role, target):
        deep = {"args": {"messages": [{"role": "user"}]}, "task_arg": "/messages/0/content"}
        return super().call_for(role, target) | (deep if target in role.workers else {})

    def tool_for(self, role, target):
        messages = {"type": "object", "properties": {"messages": {"type": "array"}}, "required": ["messages"]}
        return super().tool_for(role, target) | ({"parameters": messages} if target in role.workers else {})

    def target_of(self, role, call):
        targets = self.targets(role) if isinstance(call["args"], dict) else ()
        return next((target for target in targets if self.call_for(role, target)["name"] == call["name"]), None)

    async def answer(self, role, chain, call, transfer):
        if self.target_of(role, call) in role.workers and (messages := call["args"].get("messages")):
            assert messages[0]["role"] == "user"
            call = call | {"args": {self.task_arg: messages[0]["content"]}}
        return await super().answer(role, chain, call, transfer)


@sound
class OptionalParameters(Miniature):
    """It refuses a value that the schema forbids or that asks for something, as a model's filling never does."""

    exact = ()

    def tool_for(self, role, target):
        tool = super().tool_for(role, target)
        tool["parameters"]["properties"] |= {
            "resume": {"type": "object"},
            "thread": {"type": "string", "minLength": 8},
            "model": {"enum": ["small", "large"]},
            "steps": {"type": ["integer", "string"]},
            "effort": {"type": "string", "default": "normal"},
        }
        return tool

    async def answer(self, role, chain, call, transfer):
        if self.target_of(role, call) and self.refuses(call["args"]):
            return "Error: the agent could not be run."
        return await super().answer(role, chain, call, transfer)

    def refuses(self, args):
        return args.keys() & {"thread", "model", "steps"} or args.get("effort", "normal") != "normal"


@fault("calls.optional-arguments/task-not-run", "delegation/optional-arguments")
class BlankResumeDataResumes(OptionalParameters):
    def refuses(self, args):
        return "resume" in args


@fault("calls.optional-arguments/filled-call-fails", "swarm/optional-arguments")
class FilledTransferDoesNotRoute(BlankResumeDataResumes):
    def winner(self, transfers):
        return super().winner([call for call in transfers if not self.refuses(call["args"])])
