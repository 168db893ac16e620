"""A driver that misbehaves costs only its case, and leaves nothing behind."""

import json
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff_conformance.driver.output import KEPT_LOG_LINES, KEPT_LOG_WIDTH, STDOUT, DriverFault, Output
from stories import lone, read, save, statuses


@pytest.fixture
def arguments(tmp_path):
    def make(*misdeeds):
        cases = {f"case{number}": lone(f"Please {misdeed}.") for number, misdeed in enumerate(misdeeds)}
        driver = shlex.join([sys.executable, str(Path(__file__).with_name("unruly.py")), str(tmp_path)])
        return [
            "check",
            "--driver",
            driver,
            "--timeout=600",
            "--cases",
            save(tmp_path / "cases", **cases),
            "--json",
            tmp_path / "r.json",
        ]

    return make


def survivors(folder):
    def alive(pid):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE

    pids = [int(path.stem) for path in folder.glob("*.pid")]
    assert pids
    deadline = time.monotonic() + 60  # a kill is not instant
    while any(map(alive, pids)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return list(filter(alive, pids))


@pytest.mark.parametrize(
    ("misdeed", "reason"),
    [
        ("close stdout", "closed its stdout"),
        ("flood", "more than the limit of 256 MB"),
        ("flood stderr", "more than the limit of 256 MB"),
        ("never end the line", "a line over the limit of 32 MB"),
        ("break the JSON", "a broken response: at line 1"),
        ("use a wrong id", "which is not an open request"),
        ("misspell", 'result for run breaks the protocol: at the top level: unknown field "ouptut"'),
        ("pester", "over 1,000 requests beyond the script"),
        ("pester later", "went on calling"),
        ("stray", "did not use its agent's base_url"),
        ("send too much", "body is over the limit of 32 MB"),
    ],
)
def test_a_fault_costs_only_its_case(cli, arguments, tmp_path, misdeed, reason):
    ran = cli(*arguments("behave", misdeed, "go on", "finish"))
    assert ran.status == 1
    assert list(statuses(tmp_path / "r.json").values()) == ["pass", "error", "pass", "pass"]
    assert reason in ran.out
    assert (tmp_path / "r.json").stat().st_size < 1_000_000
    assert not survivors(tmp_path)


@pytest.mark.parametrize("others", [("go on", "finish"), ()], ids=["in the middle", "last"])
@pytest.mark.parametrize(
    ("misdeed", "shown"),
    [
        ("die", "exited with status 1, during run\n      | last words"),
        ("fork and die", "exited with status 3"),
        ("die at once afterwards", "just after the case\n      | last words"),
        ("die a little later", "just after the case\n      | last words"),
    ],
)
def test_the_end_of_the_process_is_a_finding_of_the_case_that_caused_it(
    cli, arguments, tmp_path, misdeed, shown, others
):
    check = [*arguments("behave", misdeed, *others), "--baseline", tmp_path / "b.json"]
    assert shown in cli(*check).out
    assert list(statuses(tmp_path / "r.json").values()) == ["pass", "fail", *["pass"] * len(others)]
    assert cli(*check, "--update-baseline").status == cli(*check).status == 0
    (entry,) = read(tmp_path / "b.json")["entries"]
    assert (entry["kinds"], entry["cases"]) == (["run.output/process-ends"], ["case1"])
    assert not survivors(tmp_path)


def test_a_driver_that_hangs_is_stopped_and_the_run_goes_on(cli, arguments, tmp_path):
    cli(*arguments("hang", "hang"), "--timeout", 2)
    reasons = [result["reason"] for result in read(tmp_path / "r.json")["results"]]
    assert reasons == ["the driver did not finish the case within 2 s"] * 2
    assert not survivors(tmp_path)


@pytest.mark.parametrize(
    ("misdeed", "status"), [("fail plainly", "fail"), ("fail with a trace", "fail"), ("lack a package", "error")]
)
def test_any_json_rpc_error_is_an_answer(cli, arguments, tmp_path, misdeed, status):
    assert "No module named acme" in cli(*arguments(misdeed, "go on")).out
    assert list(statuses(tmp_path / "r.json").values()) == [status, "pass"]
    assert len(list(tmp_path.glob("*.pid"))) == 1


@pytest.mark.parametrize("workers", [(), ("-n", "1")])
def test_terminating_pytest_leaves_no_process(arguments, tmp_path, workers):
    driver = arguments("hang")[2]
    plugins = ["--disable-plugin-autoload", "-p", "handoff_conformance", "-p", "xdist", *workers]
    options = [f"--handoff-driver={driver}", "--handoff-cases=cases", "--handoff-timeout=600"]
    with subprocess.Popen([sys.executable, "-m", "pytest", *plugins, *options], cwd=tmp_path) as runner:
        while not (tmp_path / "hanging").exists() and runner.poll() is None:
            time.sleep(0.02)
        runner.terminate()
    assert runner.returncode == pytest.ExitCode.INTERRUPTED
    assert not survivors(tmp_path)


def test_an_error_shows_the_last_log_lines(cli, arguments):
    assert "| log line" in cli(*arguments("flood")).out


@pytest.mark.parametrize("misdeed", ["log", "fork"])
def test_logs_and_children_are_no_fault(cli, arguments, tmp_path, misdeed):
    assert cli(*arguments(misdeed, "go on")).status == 0
    assert not survivors(tmp_path)


def test_a_driver_that_cannot_restart_is_given_up_on(cli, arguments, tmp_path):
    ran = cli(*arguments("die for good", *["go on"] * 8))
    assert list(statuses(tmp_path / "r.json").values()) == ["fail", *["error"] * 8]
    assert "cannot import the SDK" in ran.out
    assert len(list(tmp_path.glob("*.pid"))) == 1 + 3


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("no-such-program", "cannot run no-such-program"),
        (f"{shlex.quote(sys.executable)} -c 'import no_such_sdk'", "| ModuleNotFoundError"),
        (
            shlex.join(["sh", "-c", """read _; echo '{"jsonrpc": "2.0", "id": 1, "result": {"protocol": 1}}'"""]),
            'hello breaks the protocol: at the top level: "',
        ),
        ("python 'driver", "no closing quotation"),
        (" ", "--driver is empty"),
    ],
)
def test_a_driver_that_will_not_start_is_a_usage_error(cli, command, message):
    ran = cli("check", "--driver", command, "--case", "handoff/lone-*")
    assert ran.status == 2
    assert message in ran.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_finished_results_and_leaves_no_process(arguments, tmp_path, number):
    command = [sys.executable, "-m", "handoff_conformance", *arguments("behave", "hang", "go on")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as runner:
        while not (tmp_path / "hanging").exists() and runner.poll() is None:
            time.sleep(0.02)
        runner.send_signal(number)
        assert "Incomplete" in runner.communicate()[0]
    assert runner.returncode == 130
    assert statuses(tmp_path / "r.json") == {"case0": "pass"}
    assert read(tmp_path / "r.json")["complete"] is False
    assert not survivors(tmp_path)


def test_no_credential_or_proxy_reaches_a_driver_or_a_report(cli, arguments, tmp_path, monkeypatch):
    secrets = ["OPENAI_API_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE", "GITHUB_TOKEN", "LD_SDK_KEY", "PGPASSWORD"]
    for name in secrets:
        monkeypatch.setenv(name, "real-secret")
    monkeypatch.setenv("DATABASE_URL", "postgres://me:real-secret@127.0.0.1/db")
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1/real-secret")
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    ran = cli(*arguments("behave", "tell"))
    assert statuses(tmp_path / "r.json")["case0"] == "pass"
    assert read(tmp_path / "environment.json")["TOKENIZERS_PARALLELISM"] == "false"
    for text in (ran.out, (tmp_path / "r.json").read_text(), (tmp_path / "environment.json").read_text()):
        assert "real-secret" not in text


RESPONSE = {"jsonrpc": "2.0", "id": 1, "result": {"output": "a\u2028b"}}
LINE = json.dumps(RESPONSE, ensure_ascii=False).encode()


@given(st.lists(st.binary() | st.sampled_from([b"\n", LINE, LINE[:20], b'{"jsonrpc"', b"[" * 2000, b"}"])))
def test_any_output_is_responses_and_logs_or_a_fault(chunks):
    output = Output()
    with suppress(DriverFault):
        assert all(response == RESPONSE for chunk in chunks for response in output.feed(STDOUT, chunk))
    assert len(output.logs) <= KEPT_LOG_LINES + 2
    assert all(len(line) <= KEPT_LOG_WIDTH for line in output.logs)


@given(st.integers(1, 40))
def test_a_response_survives_any_chunking(size):
    data, output = b"starting\r\n" + LINE + b"\r\n" + LINE + b"\n", Output()
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    assert [response for chunk in chunks for response in output.feed(STDOUT, chunk)] == [RESPONSE, RESPONSE]
    assert output.logs == ["starting"]
