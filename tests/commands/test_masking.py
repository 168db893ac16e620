"""What varies by itself, what is secret and what a snapshot holds, through `check` and `report`."""

import json

import pytest

from commands.builds import sending
from faults.variants import command
from stories import desk, lone, read, save

SOUND = command()
TOKEN = "Zq7/kv+w9=Ab3"


def saying(expression):
    return sending(f"import os, urllib.parse; body['messages'][0]['content'] += ' Note: ' + str({expression}) + '.'")


@pytest.fixture
def check(cli, tmp_path):
    cases = save(tmp_path / "cases", lone=lone(), desk=desk())
    return lambda driver, *more: cli(
        "check", "--driver", driver, "--cases", cases, "--baseline", tmp_path / "repo" / "baseline.json", *more
    )


@pytest.fixture
def stored(tmp_path):
    return lambda: "".join(path.read_text() for path in sorted((tmp_path / "repo").rglob("*.json")))


@pytest.mark.parametrize(
    ("varying", "placeholder"),
    [
        ("uuid.uuid4()", "<uuid>"),
        ("os.getpid()", "<varies>"),
        ("''.join(random.choices('abcdefgh', k=12))", "<varies>"),
        ("globals().setdefault('once', ''.join(random.choices('abcdefgh', k=12)))", "<varies>"),
        ("time.ctime()", "<now: Weekday Month # #:#:# #>"),
        ("time.strftime('%A %Z')", "<now: Weekday>"),
        ("time.time()", "<epoch>"),
        ("model['base_url']", "<address>"),
        ("os.getcwd()", "<checkout>"),
        ("'Trace:\\n' + ''.join(__import__('traceback').format_stack())", "<frames>"),
    ],
)
def test_what_varies_by_itself_is_listed_once_and_stays_green(check, varying, placeholder, tmp_path, monkeypatch):
    driver = saying(varying)
    ran = check(driver, "--update-baseline")
    assert (ran.status, f"New placeholder {placeholder} at system in desk (and 1 other case)" in ran.out) == (0, True)
    (elsewhere := tmp_path / "another folder").mkdir()
    monkeypatch.chdir(elsewhere)
    monkeypatch.setenv("TZ", "Pacific/Kiritimati")
    ran = check(driver, "--repeat", "3")
    assert (ran.status, "race" in ran.out, "WARN" in ran.out) == (0, False, False)
    assert "placeholder" not in check(driver, "--update-baseline").out
    assert check(SOUND).status == 1


def test_a_constant_that_becomes_random_is_red(check):
    check(sending("body['prompt_cache_key'] = str(uuid.UUID(int=7))"), "--update-baseline")
    assert check(sending("body['prompt_cache_key'] = str(uuid.uuid4())")).status == 1


def test_a_user_can_mask_a_text_and_ignore_a_path(check):
    driver = sending("body['user'] = 'trace:' + ' x' * random.randrange(99); body['seed'] = [0] * random.randrange(99)")
    options = "--mask", "trace.*", "--ignore", "settings.seed"
    assert check(driver, *options, "--update-baseline").status == 0
    assert (check(driver, *options).status, check(SOUND, *options).status) == (0, 1)
    assert "not a regular expression" in check(driver, "--mask", "(").err


@pytest.mark.parametrize("option", [("--mask", r"acme-\w+"), ("--ignore", "settings.user"), ("--pass-env", "LICENCE")])
def test_an_option_that_is_added_later_rewrites_every_snapshot(check, stored, option, monkeypatch):
    monkeypatch.setenv("LICENCE", "acme-licence")
    driver = sending("body['user'] = 'acme-licence'")
    check(driver, "--update-baseline")
    assert ("acme-licence" in stored(), check(driver, *option).status) == (True, 0)
    check(driver, *option, "--update-baseline", "--case", "lone")
    assert ("acme-licence" in stored(), check(driver, *option).status) == (False, 0)


@pytest.mark.parametrize(
    "sent", ["value", "urllib.parse.quote(value, safe='')", "json.dumps(value).replace('/', chr(92) + '/')"]
)
def test_a_passed_value_with_a_plain_name_is_in_no_file_and_no_output(check, stored, sent, tmp_path, monkeypatch):
    monkeypatch.setenv("TENANT", TOKEN)
    driver = saying(f"(lambda value: {sent})(os.environ['TENANT'])")
    check(SOUND, "--update-baseline")
    reports = [part for name in ("json", "junit", "html") for part in (f"--{name}", tmp_path / f"r.{name}")]
    red = check(driver, "--pass-env", "TENANT", *reports)
    updated = check(driver, "--pass-env", "TENANT", "--update-baseline")
    for text in (red.out, updated.out, stored(), *(path.read_text() for path in reports[1::2])):
        assert ("***" in text, "Zq7" in text) == (True, False)
    monkeypatch.setenv("TENANT", TOKEN[::-1])
    assert check(driver, "--pass-env", "TENANT").status == 0


def test_report_uses_the_masks_of_the_check(check, cli, stored, tmp_path):
    driver = sending("body['user'] = 'acme-' + ' x' * random.randrange(99)")
    check(driver, "--mask", "acme-.*", "--json", results := tmp_path / "r.json")
    baseline = tmp_path / "repo" / "baseline.json"
    assert cli("report", results, "--baseline", baseline, "--update-baseline").status == 0
    assert ("acme" in stored(), check(driver, "--mask", "acme-.*").status) == (False, 0)


def with_http(query="", headers=None):
    patch = f"lambda self, method, path, data, own: real(self, method, path + {query!r} * ('/agent-' in path), data, own | {headers or {}})"  # noqa: E501
    connection = "__import__('http.client').client.HTTPConnection"
    return sending(f"real = globals().setdefault('real', {connection}.request); {connection}.request = {patch}")


@pytest.mark.parametrize(
    ("driver", "shown"),
    [
        (with_http("?api-version=2024-10-21"), "query.api-version"),
        (with_http(headers={"OpenAI-Beta": "agents=v1"}), "headers.openai-beta"),
        (sending("body['messages'][0]['name'] = 'rules'"), "system_names"),
    ],
)
def test_what_is_sent_beside_the_body_or_with_the_system_text_binds(check, driver, shown):
    check(SOUND, "--update-baseline")
    ran = check(driver)
    assert (ran.status, "(2 cases)" in ran.out, f"path: {shown}\n" in ran.out) == (1, True, True)


def test_how_the_system_text_is_cut_binds(check):
    check(sending("body['messages'][0]['content'] += '\\n\\nBe brief.'"), "--update-baseline")
    ran = check(sending("body['messages'].insert(1, {'role': 'system', 'content': 'Be brief.'})"))
    assert (ran.status, "CHANGE The system text is cut" in ran.out, ran.out.count("CHANGE")) == (1, True, 1)


def test_a_key_in_the_query_and_other_headers_are_not_stored(check):
    check(SOUND, "--update-baseline")
    assert check(with_http("?key=abc", {"X-Trace": "abc"})).status == 0


def test_an_older_snapshot_binds_none_of_that_until_it_is_updated(check, tmp_path):
    check(SOUND, "--update-baseline")
    for path in (tmp_path / "repo" / "snapshots").glob("[dl]*.json"):
        document = read(path)
        for request in document["requests"]:
            request.pop("envelope", None)
        path.write_text(json.dumps(document))
    named = sending("body['messages'][0]['name'] = 'rules'")
    assert (check(named).status, check(SOUND, "--update-baseline").status, check(named).status) == (0, 0, 1)
