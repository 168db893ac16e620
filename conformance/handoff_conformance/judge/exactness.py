"""The spec's own wording and choices, which bind only an SDK that is exact."""

from collections.abc import Iterator

from handoff_conformance.documents.text import quote, shorten
from handoff_conformance.judge.evaluation import Breach, breaches
from handoff_conformance.judge.run import Run
from handoff_conformance.plan.expectations.exactness import (
    AnswerAsGiven,
    AnsweredInWords,
    EndsInRoster,
    NoParallelFlag,
    OpensWithOneMessage,
    ResultsInCallOrder,
    TaskAsGiven,
    ToolAsInSpec,
)
from handoff_conformance.plan.tracking import SYSTEM
from handoff_conformance.plan.visibility import visible
from handoff_conformance.results.expected import Signature, signature
from handoff_conformance.spec.wording import TASK_ARGUMENT


@breaches.register
def _tool_as_in_spec(expected: ToolAsInSpec, run: Run) -> Iterator[Breach]:
    request, target = run.arrived[expected.step], expected.target
    name, names = request.ways[target].name, request.role.spec_tools(target)
    parameters = [TASK_ARGUMENT] if target in request.role.workers else []
    shape = Signature(types=dict.fromkeys(parameters, "string"), required=parameters)
    if name not in names and not expected.any_name:
        yield Breach("other-tool-name", f"the tool for {target} is {name}, not {names[0]}", request)
    elif name in request.tools and (actual := signature(request.tools[name])) != shape:
        evidence = [f"- {quote(shape)}", f"+ {quote(actual, 160)}"]
        yield Breach("other-parameters", f"{name} has other parameters", request, evidence)


@breaches.register
def _no_parallel_flag(expected: NoParallelFlag, run: Run) -> Iterator[Breach]:
    request = run.arrived[expected.step]
    if "parallel_tool_calls" in request.prompt["options"]:
        yield Breach("parallel-flag-set", "it sets parallel_tool_calls", request)


@breaches.register
def _ends_in_roster(expected: EndsInRoster, run: Run) -> Iterator[Breach]:
    step, request, rosters = expected.step, run.arrived[expected.step], expected.rosters
    system = request.prompt["system"]
    if any(seen.tracked.kind == "system" for seen in visible(run.plan, step)):  # the history's system text may follow
        fits = any(roster.rstrip() in system for roster in rosters)
    elif request.exchange.provider.keeps_white_space:
        fits = any(system.endswith(roster) for roster in rosters)
    else:
        fits = any(system.rstrip().endswith(roster.rstrip()) for roster in rosters)
    if not fits:
        evidence = [f"- system     {shorten(step.instructions + rosters[0])}", *request.excerpt(SYSTEM)]
        yield Breach("other-roster", "its instructions do not end in the roster", request, evidence)


@breaches.register
def _answered_in_words(expected: AnsweredInWords, run: Run) -> Iterator[Breach]:
    request, words = run.arrived[expected.step], expected.words.strip()
    result = request.result_of(expected.action.id)
    if not (any(words in text for text in request.texts) if result is None else result == words):
        text = f"the call {run.spelt(expected.action)['name']} is not answered in the spec's words"
        yield Breach("other-answer", text, request, [*request.excerpt(), f"- {expected.words}"])


@breaches.register
def _opens_with_one_message(expected: OpensWithOneMessage, run: Run) -> Iterator[Breach]:
    request = run.arrived[expected.step]
    if [message["role"] for message in request.messages] != ["user"]:
        yield Breach("other-opening", "it does not start from one user message", request, request.excerpt())


@breaches.register
def _task_as_given(expected: TaskAsGiven, run: Run) -> Iterator[Breach]:
    request = run.arrived[expected.step]
    if len(request.texts) == 1 and request.texts[0].strip() != expected.task.strip():
        yield Breach("task-wrapped", "its one message is not just the task", request, request.excerpt())


@breaches.register
def _answer_as_given(expected: AnswerAsGiven, run: Run) -> Iterator[Breach]:
    request, action = run.arrived[expected.step], expected.action
    answer, result = action.result.strip(), request.result_of(action.id) or ""
    is_wrapped = answer in result and result != answer
    if is_wrapped:
        evidence = [f"- {shorten(action.result)}", f"+ {shorten(result)}"]
        yield Breach("answer-wrapped", f"the answer of {action.target} is wrapped", request, evidence)


@breaches.register
def _results_in_call_order(expected: ResultsInCallOrder, run: Run) -> Iterator[Breach]:
    request = run.arrived[expected.step]
    if not request.has_results_in_call_order:
        yield Breach("results-out-of-order", "results are not in call order", request, request.excerpt())
