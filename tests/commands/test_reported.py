"""What a snapshot holds though no model sees it: observations, the user's stream, and whether calls overlap."""

import pytest

from commands.builds import build
from faults.variants import command
from stories import agent, desk, office, read, save

TOOLS = "handoff/lone-parallel-calls"


def observing(call):
    """`call` is Python that runs before each tool, with its arguments in `args`."""
    code = f"""
import asyncio, random, uuid
run_tool = miniature.Miniature.run_tool
async def observed(self, tool, args):
    {call}
    return await run_tool(self, tool, args)
miniature.Miniature.run_tool = observed
"""
    return build(build=f"exec({code!r}, globals()) or build if 'observed' not in globals() else build")


@pytest.fixture
def check(cli, tmp_path):
    def run(driver, case, *more):
        return cli("check", "--driver", driver, "--case", case, "--baseline", tmp_path / "baseline.json", *more)

    return run


def test_another_observed_value_is_a_change_and_breaks_no_requirement(check):
    before, after = (observing(f"kit.observe('hook', dict(agent={name!r}, args=args))") for name in ("own", "lead"))
    assert check(before, TOOLS, "--update-baseline").status == check(before, TOOLS).status == 0
    changed = check(after, TOOLS)
    assert changed.status == 1
    assert changed.out.count('The field agent of the observation "hook" changed') == 1
    assert "FAIL" not in changed.out


def test_a_tool_that_is_credited_to_the_lead_is_one_item_in_all_cases(check):
    own, lead = (
        observing(f"[kit.observe('hook', dict(agent={agent}, n=n)) for n, role in enumerate(self.roles.values())]")
        for agent in ("role.agent['name']", "self.team['lead']['name']")
    )
    cases = "delegation/worker-uses-tools", "--case", "delegation/parallel-tool-loops", "--case", "delegation/overlap"
    assert check(own, *cases, "--update-baseline").status == 0
    assert check(lead, *cases).out.count("CHANGE") == 1


def test_a_hook_that_is_no_longer_called_or_called_twice_is_a_change(check):
    assert check(observing("kit.observe('hook', 1)"), TOOLS, "--update-baseline").status == 0
    assert 'The driver no longer observes "hook"' in check(command(), TOOLS).out
    assert (
        'The driver now observes "hook"'
        in check(observing("kit.observe('hook', 1); kit.observe('hook', 1)"), TOOLS).out
    )


def test_the_order_of_observations_and_a_random_id_change_nothing(check):
    shuffled = "[kit.observe('hook', dict(a_run=str(uuid.uuid4()), step=each)) for each in random.sample('abcd', 4)]"
    assert check(observing(shuffled), TOOLS, "--update-baseline").status == 0
    assert [check(observing(shuffled), TOOLS).status for _ in range(3)] == [0, 0, 0]


def test_an_id_that_the_sdk_makes_up_for_a_call_is_observed_as_the_scripts(check, tmp_path):
    code = """
result = miniature.Miniature.result
async def observed(self, role, chain, call, transfer):
    kit.observe("pending", {f"v1:{call['id']}": call["id"]})
    return await result(self, role, chain, call, transfer)
miniature.Miniature.result = observed
"""
    driver = build("json-and-own-ids", build=f"exec({code!r}, globals()) or build")
    assert check(driver, TOOLS, "--update-baseline").status == check(driver, TOOLS, "--repeat", 3).status == 0
    observed = [each["value"] for each in read(tmp_path / f"snapshots/{TOOLS}.json")["observations"]]
    assert observed == [{f"v1:{id}": id} for id in ("call_a", "call_m", "call_z")]


def recovering(call):
    return observing(call).replace("dict()", 'dict(features=[*hello["features"], "recovery"])')


def test_a_change_in_what_a_failed_turn_observes_is_a_change(check):
    case, driver = "recovery/model-fails-after-tool", recovering("kit.observe('hook', 1)")
    assert check(driver, case, "--update-baseline").status == check(driver, case).status == 0
    assert 'The observation "hook" changed' in check(recovering("kit.observe('hook', 2)"), case).out


def test_a_secret_that_a_failed_turn_observes_is_stored_nowhere(check, tmp_path, monkeypatch):
    monkeypatch.setenv("ACME_KEY", secret := "open-sesame-1234")
    driver = recovering("kit.observe('error', __import__('os').environ['ACME_KEY'])")
    options = "--pass-env", "ACME_KEY", "--json", tmp_path / "results.json", "--update-baseline"
    assert check(driver, case := "recovery/model-fails-after-tool", *options).status == 0
    assert {"name": "error", "value": "***"} in read(tmp_path / f"snapshots/{case}.json")["observations"]
    assert secret not in str(read(tmp_path / "results.json"))


def test_observations_of_a_turn_that_fails_beside_other_calls_reach_no_snapshot(cli, tmp_path):
    case = office("Plan it.", "Cost it.") | {"exact": False}
    case["team"]["workers"] = [agent("writer", tools=["find"])]
    case["script"]["writer"] = [{"calls": [{"tool": "find"}]}, {"text": "Planned."}, {"text": "Costed."}]
    cases = save(tmp_path / "cases", two=case | {"tools": desk()["tools"]})

    def stored(driver, folder):
        baseline = tmp_path / folder / "baseline.json"
        cli(
            "check", "--driver", driver, "--cases", cases, "--case", "*two", "--baseline", baseline, "--update-baseline"
        )
        (snapshot,) = baseline.parent.rglob("*two.json")
        return read(snapshot)

    assert stored(observing("kit.observe('hook', 1)"), "ends")["observations"] == [{"name": "hook", "value": 1}]
    failed = stored(observing("kit.observe('hook', 1); raise asyncio.CancelledError"), "fails")
    assert (failed["outputs"], failed.get("observations")) == ([None], None)


def test_parity_compares_only_the_names_that_both_builds_use_in_any_case(cli):
    def parity(*calls):
        drivers = [word for call in calls for word in ("--driver", observing(call))]
        return cli("parity", *drivers, "--case", TOOLS, "--case", "handoff/tool-then-transfer")

    assert parity("kit.observe('hook', 1); kit.observe('own', 1)", "kit.observe('hook', 1)").status == 0
    assert parity("kit.observe('hook', 1)", "kit.observe('hook', 2)").status == 1
    in_one_case = parity("kit.observe('hook', 1)", "self.team['kind'] == 'agent' and kit.observe('hook', 1)")
    assert in_one_case.status == 1
    assert 'observes "hook" only in the first build' in in_one_case.out


def test_workers_that_start_to_run_one_by_one_are_a_change(check):
    one_by_one = """
async def results(self, role, chain, calls, transfer):
    return [await self.result(role, chain, call, transfer) for call in calls]
miniature.Miniature.results = results
"""
    serial = build(build=f"exec({one_by_one!r}, globals()) or build")
    assert check(command(), "delegation/overlap", "--update-baseline").status == 0
    changed = check(serial, "delegation/overlap", "--fail-fast")
    assert changed.status == 1
    assert "- 2 workers run at once" in changed.out
    assert "+ workers run one by one" in changed.out


def test_a_workers_reply_that_starts_to_show_in_the_stream_is_a_change(check):
    case = "delegation/one-worker"
    assert check(command("shows-only-the-answer-with-a-label"), case, "--update-baseline").status == 0
    changed = check(command("shows-every-reply"), case)
    assert changed.status == 1
    assert "The stream now shows a reply" in changed.out
    assert "+ a worker says" in changed.out
