"""`lint` on what recorders write."""

import gzip
import json
from base64 import b64encode

import pytest
import yaml

from handoff_conformance.cli import main
from providers.examples import anthropic, bedrock, gemini, openai_chat
from providers.wire import path_for, without

CHAT = "https://api.openai.com/v1/chat/completions"
GOOD = openai_chat.request({"role": "user", "content": "Été\u2028"})
BAD = openai_chat.request(openai_chat.USER, openai_chat.calls("a"))


def vcr(*calls, key="body", spell=json.dumps):
    interactions = [
        {"request": {"method": "POST", "uri": url, key: spell(body)}, "response": {"status": {"code": status}}}
        for url, body, status in calls
    ]
    return yaml.safe_dump({"interactions": interactions}, allow_unicode=True)


def ruby_vcr(*calls):
    cassette = vcr(*calls, spell=lambda body: {"base64_string": b64encode(json.dumps(body).encode()).decode()})
    return cassette.replace("interactions", "http_interactions").replace("POST", "post")


def aiohttp_vcr(*calls):
    header = "    headers:\n      ? !!python/object/new:multidict._multidict.istr [Accept]\n      : [text/plain]\n"
    return vcr(*calls).replace("- request:\n", f"- request:\n{header}")


def go_vcr(*calls):
    interactions = [
        {"request": {"url": url, "body": json.dumps(body)}, "response": {"status": f"{status} Text", "code": status}}
        for url, body, status in calls
    ]
    return yaml.safe_dump({"interactions": interactions})


def langchain(*calls):
    interactions = yaml.safe_load(vcr(*calls))["interactions"]
    return yaml.safe_dump({f"{side}s": [each[side] for each in interactions] for side in ("request", "response")})


def har(*calls):
    entries = [
        {
            "request": {"method": "POST", "url": url, "postData": {"text": json.dumps(body)}},
            "response": {"status": status},
        }
        for url, body, status in calls
    ]
    return json.dumps({"log": {"entries": entries}})


def records(*calls):
    return [json.dumps({"url": url, "body": body, "status": status}, ensure_ascii=False) for url, body, status in calls]


FORMATS = {
    "text.yaml": vcr,
    "parsed.yaml": lambda *calls: vcr(*calls, key="parsed_body", spell=dict),
    "binary.yml": lambda *calls: vcr(*calls, spell=lambda body: json.dumps(body).encode()),
    "aiohttp.yaml": aiohttp_vcr,
    "go.yaml": go_vcr,
    "langchain.yaml.gz": langchain,
    "browser.har.gz": har,
    "ruby.yml": ruby_vcr,
    "browser.har": har,
    "log.jsonl": lambda *calls: "\r\n".join(records(*calls)) + "\r\n\r\n",
    "floats.ndjson": lambda *calls: "\r".join(records(*((url, body, float(code)) for url, body, code in calls))),
    "array.json": lambda *calls: f"[{','.join(records(*calls))}]",
}


@pytest.fixture
def lint(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(files, *options, encoding="utf-8", path="."):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            data = text.encode(encoding)
            (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return main(["lint", *options, path]), "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_verdicts(lint, name, encoding):
    calls = [(CHAT, GOOD, 200), (CHAT, BAD, 400), (CHAT, BAD, 200), (CHAT, GOOD, 400), (CHAT, GOOD, 429)]
    status, output = lint({f"deep/{name}": FORMATS[name](*calls)}, encoding=encoding)
    assert status == 1
    assert [line[len(f"deep/{name}#") :] for line in output.splitlines() if line.startswith("deep/")] == [
        "2: refused (400)",
        "3: refused (400), but 200 was recorded",
        "4: accepted, but 400 was recorded",
    ]
    assert (
        "OpenAI would refuse 2 of 5 requests.\n"
        "Recorded as accepted: 2, of which these rules refuse 1.\n"
        "Recorded as refused: 2, of which these rules accept 1.\n"
    ) in output


@pytest.mark.parametrize(
    ("origin", "name", "body", "rule"),
    [
        ("api.anthropic.com", "anthropic", anthropic.request(anthropic.USER, anthropic.SAID), "AN-prefill"),
        (
            "bedrock-runtime.eu-west-1.amazonaws.com",
            "bedrock",
            bedrock.request(bedrock.SAID, model=bedrock.NOVA),
            "BR-first-user",
        ),
        ("generativelanguage.googleapis.com", "gemini", gemini.request(gemini.USER, gemini.SAID), "GE-prefill"),
        ("us-east5-aiplatform.googleapis.com", "gemini", gemini.MIXED | {"model": gemini.VERTEX}, "GE-response-mixed"),
        ("team.openai.azure.com/openai", "openai-chat", BAD, "OC-call-unanswered"),
    ],
)
def test_the_url_gives_the_provider_and_the_model(lint, origin, name, body, rule):
    url = f"https://{origin}{path_for(name, body['model'])}?key=secret"
    sent = without(body, "model") if name in ("bedrock", "gemini") else body
    status, output = lint({"a.har": har((url, sent, 0))})
    assert (status, rule in output, "secret" in output, "Recorded" in output) == (1, True, False, False)


@pytest.mark.parametrize("base", ["http://gateway.test/x", "<API_BASE>"])
def test_another_host_is_judged_only_when_the_provider_is_named(lint, base):
    calls = [(CHAT, GOOD, 200), (f"{base}/chat/completions", BAD, 200), ("http://a.test/files", {}, 200)]
    status, output = lint({"a.yaml": vcr(*calls)})
    assert status == 0
    assert "Left out: 1 model call to hosts" in output
    assert "Left out: 1 record of other traffic" in output
    assert lint({}, "--provider", "openai-chat")[0] == 1


def test_a_tag_builds_no_object(lint, tmp_path):
    assert lint({"a.yaml": vcr((CHAT, GOOD, 200)) + "made: !!python/object/apply:os.mkdir [made]"})[0] == 0
    assert not (tmp_path / "made").exists()


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
URL_LINE = f"uri: {CHAT}\n"
UNREADABLE = [
    ("a.yaml", URL_LINE + "a: [", "line 3: not valid YAML"),
    ("a.yaml", URL_LINE + "a: " + "[" * 100_000, "nest"),
    ("a.yaml", URL_LINE + ALIASES, "aliases"),
    ("a.yaml", vcr((CHAT, "{", 200), spell=str), "a.yaml#1: in the request's body"),
    ("a.yaml", vcr((CHAT, "", 200), spell=str), "without its body"),
    ("a.har", har((CHAT, GOOD, 200))[:-1], "not valid JSON"),
    ("a.jsonl", "\n" + json.dumps(GOOD)[:-1], "at line 2: column"),
]
OTHER_FILES = {
    "openapi.yaml": "paths: {/chat/completions: {}}",
    "manifests.yaml": "a: 1\n---\nb: 2",
    "template.yaml": "{{ if }}: [",
    "package.json": '{"name": "a"}',
    "tsconfig.json": "// A comment\n{}",
    "rows.jsonl": "1\n2",
    "empty.yml": "",
    "github.yaml": vcr(("https://api.github.com/user", "", 200)),
}


@pytest.mark.parametrize("options", [(), ("--provider", "openai-chat")])
def test_a_folders_other_files_are_counted_and_skipped(lint, options):
    status, output = lint({**OTHER_FILES, "b.yaml": vcr((CHAT, GOOD, 200))}, *options)
    assert (status, "Left out: 8 files with no model call." in output) == (0, True)


@pytest.mark.parametrize("name", OTHER_FILES)
def test_a_file_that_is_named_must_hold_a_model_call(lint, name):
    assert lint(OTHER_FILES, path=name)[0] == 2


def test_a_body_in_a_folder_is_judged_only_when_the_provider_is_named(lint):
    status, output = lint({"a.json": json.dumps(BAD), "b.yaml": vcr((CHAT, GOOD, 200))})
    assert (status, "1 request without a URL. Give --provider" in output) == (0, True)
    assert lint({}, "--provider", "openai-chat")[0] == 1


def test_gzip_data_must_be_whole_and_within_the_limit(lint, tmp_path, monkeypatch):
    (tmp_path / "a.yaml.gz").write_bytes(gzip.compress(vcr((CHAT, GOOD, 200)).encode())[:-20])
    monkeypatch.setattr("handoff_conformance.captures.files.MAX_FILE_BYTES", 1000)
    status, output = lint({"b.json.gz": " " * 2000})
    assert status == 2
    assert "a.yaml.gz: not valid gzip data" in output
    assert "b.json.gz: larger than the limit" in output


@pytest.mark.parametrize(("name", "text", "cause"), UNREADABLE, ids=[cause for *_, cause in UNREADABLE])
def test_a_file_that_cannot_be_read_is_named_and_the_rest_are_judged(lint, name, text, cause):
    status, output = lint({name: text, "b.yaml": vcr((CHAT, BAD, 400))})
    assert status == 2
    assert f"error: {name}" in output
    assert cause in output
    assert "would refuse 1 of 1 request" in output


@pytest.mark.parametrize("files", [{}, {"a.har": har()}], ids=["no file", "no request"])
def test_nothing_to_judge_is_no_pass(lint, files):
    assert lint(files)[0] == 2
