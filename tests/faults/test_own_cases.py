"""No false alarms on combinations that the bundled cases lack, and that users' cases and `explore` may have."""

from faults.judging import judge_cases
from handoff_conformance.plan.load import Case
from handoff_conformance.plan.tracking import in_two_parts
from stories import agent, desk, office

FIND = {"calls": [{"tool": "find"}]}


def findings(name, data):
    result, *_ = judge_cases(name, [Case.of("own", data | {"exact": False})])
    assert result.transcript
    return {(finding.level, finding.kind) for finding in result.findings}


def office_with_a_tool(*tasks, writer):
    data = office(*tasks) | {"tools": desk()["tools"]}
    data["team"]["workers"] = [agent("writer", tools=["find"])]
    data["script"]["writer"] = writer
    return data


def test_a_worker_that_remembers_and_runs_on_a_blank_task_only_warns():
    data = office("Plan it.")
    data["script"]["lead"].insert(1, {"calls": [{"delegate": "writer", "task": ""}]})
    assert findings("remembering-worker-runs-on-blank-task", data) == {("warn", "blank-task-runs")}


def test_an_earlier_text_may_have_the_words_of_another_workers_answer():
    writer = [{"text": "Agreed so far.", **FIND}, {"text": "Planned."}, {"text": "Agreed so far."}]
    found = findings("answer-joins-all-texts", office_with_a_tool("Plan it.", "Cost it.", writer=writer))
    assert {level for level, _ in found} <= {"warn"}


def test_two_endless_tasks_without_a_limit_only_warn():
    data = office_with_a_tool("Plan it.", "Cost it.", writer=[FIND | {"repeat": True}])
    assert findings("unbounded", data) == {("warn", "cycle-unbounded")}


def test_a_silent_workers_last_result_may_be_in_the_sdks_own_words():
    writer = [{"calls": [{"tool": "find"}, {"tool": "made_up"}]}, {"text": ""}]
    assert findings("silent-worker-gives-last-result", office_with_a_tool("Plan it.", writer=writer)) == set()


def test_a_text_in_two_parts_does_not_start_in_another_text_with_the_same_first_part():
    def places(*texts):
        prompt = {"messages": [{"role": "user", "content": text} for text in texts]}
        return list(in_two_parts("Here is u", "pdate 3.", prompt))

    assert places("Here is update 1.", "Here is u\npdate 3.") == [1]
    assert places("Here is u", "pdate 3.") == [0]


def test_a_typed_answer_may_come_with_earlier_texts_too():
    data = office_with_a_tool("Plan it.", writer=[{"text": "Looking.", **FIND}, {"object": {"plan": "Start early."}}])
    schema = {"type": "object", "properties": {"plan": {"type": "string"}}, "required": ["plan"]}
    data["team"]["workers"][0]["output_schema"] = schema | {"additionalProperties": False}
    assert findings("typed-answer-joins-all-texts", data) == {("warn", "earlier-texts")}


def test_a_refused_call_need_not_have_the_result_that_another_call_shares():
    calls = [{"tool": "find"}, {"tool": "find", "args": {"__proto__": "x"}}]
    data = office_with_a_tool("Plan it.", writer=[{"calls": calls}, {"text": "Planned."}])
    assert findings("refuses-unsafe-arguments", data) == {("warn", "arguments-refused")}


def test_a_request_that_comes_too_early_is_not_taken_for_the_start_of_another_task():
    data = office("Plan it.", "Cost it.")
    data["team"]["workers"] = [
        {"kind": "manager", "name": "writer", "lead": agent("chief"), "workers": [agent("aide")]}
    ]
    tasks = [{"delegate": "aide", "task": task} for task in ("Draw a map.", "List the stops.")]
    data["script"] |= {"chief": [{"calls": tasks}, {"text": "Planned."}, {"text": "Costed."}]}
    data["script"]["aide"] = data["script"].pop("writer")
    assert findings("only-first-delegation-runs", data) == {("fail", "task-not-run")}


def test_a_turn_that_ends_at_a_blank_task_need_not_have_paused_first():
    data = office_with_a_tool("Plan it.", writer=[FIND, {"text": "Planned."}])
    data["script"]["lead"][0]["calls"].insert(0, {"delegate": "writer", "task": ""})
    data["tools"]["find"]["approval"] = True
    assert findings("blank-task-ends-run-before-a-pause", data) == {("warn", "blank-task-runs")}


def test_a_request_on_a_blank_task_belongs_to_the_conversation_that_gave_the_task():
    data = office("Plan it.")
    data["turns"].append({"user": "And another thing.", "conversation": "other", "together": True})
    data["script"]["lead"] += [{"calls": [{"delegate": "writer", "task": ""}]}, {"text": "Nothing to do."}]
    assert findings("blank-task-runs", data) == {("warn", "blank-task-runs")}
