"""Which differences are shown as one cause, and that each path is still named."""

from handoff_conformance.messages.gist import gist
from handoff_conformance.results.causes import causes
from reports.samples import finding, hello, result, run, saved, typed

LIMIT, OFFSET = "tools.read.parameters.properties.limit.type", "tools.grep.parameters.properties.offset.type"
RESULT, SIGNATURE = "messages.tool.content", "fields.messages.content.signature"


def differs(path, one, other):
    values = [one], [other]
    return finding("parity.text", f"{path} differs", kind=gist(*values), difference={"path": path, "values": values})


def paths(*results):
    found = causes(typed(run(*results))[0].results)
    return sorted([cause.first.difference.path, *cause.other_paths] for cause in found)


def test_the_same_values_in_several_tools_are_one_cause_that_names_each_path(cli, tmp_path):
    both = result("a", "fail", differs(LIMIT, "integer", "number"), differs(OFFSET, "integer", "number"))
    assert paths(both) == [[LIMIT, OFFSET]]
    files = saved(tmp_path, run(both, against=hello("acme", "typescript")))
    out = cli("report", *files, "--html", tmp_path / "page.html").out
    assert f"FAIL {LIMIT} differs in 1 case" in out
    assert f"also at: {OFFSET}" in out
    assert f"Also at <code>{OFFSET}</code>" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_other_values_in_another_tool_are_another_cause():
    assert paths(result("a", "fail", differs(LIMIT, 1, 2), differs(OFFSET, 3, 4))) == [[OFFSET], [LIMIT]]


def test_a_difference_that_each_provider_words_otherwise_is_one_cause():
    one, other = differs(RESULT, "Denied", "Error"), differs(RESULT, "Forbidden", "Failed")
    assert len(paths(result("a", "fail", one), result("a", "fail", other, provider="bedrock"))) == 1
    assert len(paths(result("a", "fail", one), result("b", "fail", other, provider="bedrock"))) == 2
    assert len(paths(result("a", "fail", one, other))) == 2


def test_fields_stand_under_a_message_only_if_they_never_differ_alone():
    field, message = differs(SIGNATURE, "x", "y"), differs("messages", "a reply", "another")
    assert paths(result("a", "fail", field, message)) == [["messages", SIGNATURE]]
    assert paths(result("a", "fail", field, message), result("b", "fail", field)) == [[SIGNATURE], ["messages"]]


def test_texts_that_are_only_cut_otherwise_are_one_cause():
    assert gist(["Let me"], ["Let", "[next part]", " me"]) == gist(["Done\n"], ["Done"]) != gist(["Done"], ["Do"])
