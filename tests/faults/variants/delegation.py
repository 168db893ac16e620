"""Faults of managers."""

from dataclasses import replace

import handoff_kit as kit
from faults import chat
from faults.interruptible import Interruptible
from faults.miniature import Miniature
from faults.registry import fault, sound


@fault("delegation.tool/other-tool-name", "delegation/one-worker")
class ToolNamedAfterWorker(Miniature):
    def call_for(self, role, target):
        way = super().call_for(role, target)
        return way | {"name": f"ask_{way['name']}"}


@fault("delegation.tool/other-parameters", "delegation/one-worker")
class TaskCalledInput(Miniature):
    task_arg = "input"


@fault("delegation.roster/other-roster", "delegation/one-worker")
class NoRoster(Miniature):
    def roster(self, role):
        return ""


@fault("delegation.roster/other-roster", "delegation/roster-descriptions")
class RosterKeepsLineBreaks(Miniature):
    def about(self, worker):
        return worker.description


@fault("delegation.roster/other-roster", "delegation/roster-open-characters")
class RosterDropsControlCharacters(Miniature):
    def about(self, worker):
        return super().about(worker).replace("\x1f", "")


@sound
class RosterTakesMoreForSpace(Miniature):
    def about(self, worker):
        return " ".join(worker.description.replace("\ufeff", " ").split())


@fault("tools.offered/foreign-target-offered", "delegation/nested")
class LeadReachesNestedWorkers(Miniature):
    def tools(self, role):
        return super().tools(role) + [self.tool_for(worker, w) for worker in role.workers for w in worker.workers]


@fault("delegation.fan-out/task-not-run", "delegation/two-tasks-one-worker")
class OnlyFirstDelegationRuns(Miniature):
    async def results(self, role, chain, calls, transfer):
        later = [call for call in calls if self.target_of(role, call) in role.workers][1:]
        results = await super().results(role, chain, [call for call in calls if call not in later], transfer)
        return results + [chat.result(call, "One at a time.") for call in later]


@fault("delegation.fan-out/worker-runs-again", "delegation/one-worker")
class WorkerRunsTwice(Miniature):
    async def work(self, worker, chain):
        await super().work(worker, replace(chain, messages=list(chain.messages)))
        return await super().work(worker, chain)


@fault("delegation.fan-out/task-not-run", "delegation/one-worker")
class DelegationRaises(Miniature):
    async def delegate(self, worker, chain, task):
        raise TypeError("a worker is not callable")


@fault("delegation.isolated/user-leaked", "delegation/one-worker")
class WorkerSeesConversation(Miniature):
    def worker_chain(self, worker, chain, task):
        return replace(super().worker_chain(worker, chain, task), messages=[*chain.messages, chat.user(task)])


@fault("delegation.isolated/task-leaked", "delegation/worker-called-again")
class WorkerRemembersTasks(Miniature):
    def worker_chain(self, worker, chain, task):
        messages = self.conversation(worker)["messages"]
        messages.append(chat.user(task))
        return replace(super().worker_chain(worker, chain, task), messages=messages)


@fault("delegation.isolated/task-leaked", "delegation/same-task-twice")
class WorkerSeesTwinTask(Miniature):
    exact = ()

    async def results(self, role, chain, calls, transfer):
        chain.tasks = [call["args"].get(self.task_arg) for call in calls]
        return await super().results(role, chain, calls, transfer)

    def worker_chain(self, worker, chain, task):
        return replace(super().worker_chain(worker, chain, task), messages=list(map(chat.user, chain.tasks)))


@fault("delegation.isolated/task-leaked", "delegation/same-task-twice-beside-another")
class TwinTasksJoined(WorkerSeesTwinTask):
    def worker_chain(self, worker, chain, task):
        return Miniature.worker_chain(self, worker, chain, "\n".join([task] * chain.tasks.count(task)))


@fault("delegation.reply/answer-missing", "delegation/answer-beside-last-call")
class AnswerBesideLastCallLost(Miniature):
    async def work(self, worker, chain):
        text, _ = await self.visit(worker, chain)
        return text


@fault("calls.failure-visible/failure-not-told", "delegation/worker-fails-beside-silent-one")
class FailureReadsAsSilence(Miniature):
    def worker_failed(self, worker):
        return "(no answer)"


@fault("delegation.isolated/task-missing", "delegation/one-worker")
class TaskLost(Miniature):
    def worker_chain(self, worker, chain, task):
        return super().worker_chain(worker, chain, "Do your job.")


@fault("delegation.isolated/task-wrapped", "delegation/one-worker")
class TaskWrapped(Miniature):
    def worker_chain(self, worker, chain, task):
        return super().worker_chain(worker, chain, f"Your task: {task}")


@fault("delegation.reply/answer-missing", "delegation/one-worker")
class AnswerLost(Miniature):
    async def work(self, worker, chain):
        await super().work(worker, chain)
        return "Done."


@fault("delegation.reply/answer-misplaced", "delegation/workers-finish-in-reverse")
class AnswersPairedAsTheyFinish(Miniature):
    async def results(self, role, chain, calls, transfer):
        before = len(chain.events)
        results = await super().results(role, chain, calls, transfer)
        texts = {result["call_id"]: result["content"] for result in results}
        finished = [e["call_id"] for e in chain.events[before:] if e["type"] == "result" and e["call_id"] in texts]
        return [chat.result(call, texts[other]) for call, other in zip(calls, finished, strict=True)]


@fault("delegation.reply/result-leaked", "delegation/worker-uses-tools")
class WorkerTrafficShared(Miniature):
    async def work(self, worker, chain):
        await super().work(worker, chain)
        return "\n".join(kit.text_of(message["content"]) for message in chain.messages[1:])


@fault("delegation.reply/not-resumed", "delegation/one-worker")
class WorkerEndsTurn(Miniature):
    def goes_on(self, reply, transfer):
        return super().goes_on(reply, transfer) and not any(self.task_arg in call["args"] for call in reply["calls"])


@fault("delegation.reply/answer-wrapped", "delegation/one-worker")
class AnswerWrapped(Miniature):
    async def work(self, worker, chain):
        return f"{worker.name} says: {await super().work(worker, chain)}"


@fault("delegation.reply/results-out-of-order", "delegation/two-tasks-one-worker")
class ResultsReversed(Miniature):
    async def results(self, role, chain, calls, transfer):
        return (await super().results(role, chain, calls, transfer))[::-1]


@fault("delegation.nested/task-not-run", "delegation/nested")
class NestedManagerRaises(Miniature):
    async def delegate(self, worker, chain, task):
        if worker.workers:
            raise TypeError("a manager is not an agent")
        return await super().delegate(worker, chain, task)


@fault("delegation.nested/team-refused", "delegation/nested")
class NestedManagersRefused(Miniature):
    def check_names(self, role):
        if any(worker.workers for worker in role.workers):
            raise NotImplementedError("workers are agents")
        super().check_names(role)


@fault("delegation.worker-failure/stops-at-blank-task", "delegation/blank-task")
class BlankTaskEndsRun(Miniature):
    async def delegate(self, worker, chain, task):
        if not task.strip():
            raise TypeError("a task is required")
        return await super().delegate(worker, chain, task)


@fault("delegation.fan-out/lead-too-early", "delegation/one-worker")
class LeadDoesNotWait(Miniature):
    async def results(self, role, chain, calls, transfer):
        if role.workers:
            await self.ask(role, chain, [])
        return await super().results(role, chain, calls, transfer)


@fault("delegation.reply/answer-repeated", "delegation/one-worker")
class AnswerRepeated(Miniature):
    async def work(self, worker, chain):
        return "\n".join(2 * [await super().work(worker, chain)])


@fault("delegation.worker-failure/stops-at-worker-failure", "delegation/worker-fails")
class WorkerFailureEndsRun(Miniature):
    def worker_failed(self, worker):
        raise ConnectionError(worker.name)


@fault("calls.failure-visible/failure-not-told", "delegation/worker-fails")
class WorkerFailureSwallowed(Miniature):
    def worker_failed(self, worker):
        return ""


@fault("delegation.worker-failure/answer-missing", "delegation/worker-fails")
class FailureVoidsSiblings(Miniature):
    async def results(self, role, chain, calls, transfer):
        results = await super().results(role, chain, calls, transfer)
        failed = any(result["content"].endswith("could not finish the task.") for result in results)
        return [chat.result(call, "Error: a worker failed.") for call in calls] if failed else results


@fault("delegation.worker-failure/blank-task-runs", "delegation/blank-task")
class BlankTaskRuns(Miniature):
    async def delegate(self, worker, chain, task):
        return await super().delegate(worker, chain, task if task.strip() else "(no task)")


@fault("delegation.worker-failure/blank-task-runs", "delegation/blank-task")
class BlankTaskRunsAndEndsRun(BlankTaskRuns, WorkerFailureEndsRun):
    """The turn fails only because the script has no reply for that worker."""


@fault("delegation.worker-failure/blank-task-runs", "delegation/blank-task")
class BlankTaskEndsRunBeforeAPause(BlankTaskRunsAndEndsRun, Interruptible):
    pass
