"""Each reply shape catches a reader that the usual reply lets through, and no sound reader."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from faults import readers
from faults.judging import PATIENCE, corpus
from handoff_conformance.documents.locations import SCHEMAS
from handoff_conformance.providers import PROVIDERS
from handoff_conformance.results.shapes import SHAPE_NAMES
from handoff_conformance.runner.settings import Settings
from handoff_conformance.runner.shapes import ALL
from handoff_conformance.runner.suite import run_suite
from handoff_conformance.spec.requirements import KINDS
from stories import read, save

CASE = "handoff/lone-reply-shapes"
SHAPES = {(name, shape.name): shape for name, provider in PROVIDERS.items() for shape in provider.shapes}


def command(name):
    return shlex.join([sys.executable, "-S", readers.__file__, name])


def by_shape(name, **options):
    results = run_suite([corpus()[CASE]], Settings(command(name), PATIENCE, **options), rerun="").results
    return {result.shape: result for result in results}


def troubled(results):
    return {shape: result.status for shape, result in results.items() if result.status != "pass"}


def pinning(tmp_path, shape):
    return save(tmp_path / "cases", own=corpus()[CASE].data | {"shape": shape})


@pytest.mark.parametrize("name", ["Chat", "Responses", "Anthropic", "Bedrock", "Gemini"])
def test_a_sound_reader_is_played_every_shape_and_passes(name):
    results = by_shape(name)
    assert results.keys() == {None, *(shape.name for shape in PROVIDERS[readers.READERS[name].provider].shapes)}
    assert troubled(results) == {}


@pytest.mark.parametrize(("provider", "shape"), SHAPES)
def test_a_faulty_reader_is_caught_under_its_shape_alone(provider, shape):
    results = by_shape(readers.MISREADS[provider, shape])
    look_alike = SHAPES[provider, shape].look_alike
    assert troubled(results) == {shape: "warn" if look_alike or shape == "search-blocks" else "fail"}
    for finding in results[shape].findings:
        assert shape in finding.message
        assert ("look-alike" in finding.message) == look_alike


def test_every_kind_of_team_has_a_case_under_all_shapes():
    shaped = [case for case in corpus().values() if case.document.shape == ALL]
    assert sorted(case.document.team.kind for case in shaped) == sorted(KINDS)
    assert [case.id for case in shaped if case.plan.features or case.plan.choices] == []


def test_a_case_may_name_each_shape():
    schema = json.loads((SCHEMAS / "case.schema.json").read_bytes())
    assert schema["properties"]["shape"]["enum"] == [ALL, *SHAPE_NAMES]


def test_a_fault_that_needs_no_shape_is_reported_once_and_hides_none_that_does():
    results = by_shape("DropsInstructions")
    assert troubled(results).keys() == {None, "text-parts"}
    assert {finding.rule for finding in results[None].findings} == {"context.own-instructions"}
    assert {finding.rule for finding in results["text-parts"].findings} == {"run.output"}


def test_a_crash_on_a_look_alikes_shape_only_warns():
    assert troubled(by_shape("ExitsOnUsage")) == {"usage-chunk": "warn"}


def test_a_look_alikes_shape_fails_when_strict_or_pinned(cli, tmp_path):
    assert troubled(by_shape("OneCallAChunk", strict=True)) == {"whole-calls": "fail"}
    assert cli("check", "--driver", command("OneCallAChunk"), "--cases", pinning(tmp_path, "whole-calls")).status == 1


def test_the_rerun_command_plays_that_shape_alone(cli, tmp_path):
    ran = cli("check", "--driver", command("LastPartOnly"), "--case", CASE)
    rerun = shlex.split(ran.out.partition("rerun: ")[2].splitlines()[0])
    assert cli(*rerun[1:], "--json", tmp_path / "r.json").status == 1
    assert [result.get("shape") for result in read(tmp_path / "r.json")["results"]] == [None, "text-parts"]


def test_a_pinned_shape_that_is_not_played_is_a_skip(cli, tmp_path):
    ran = cli("check", "--driver", command("Bedrock"), "--cases", pinning(tmp_path, "text-parts"))
    assert "the shape text-parts changes no reply here" in ran.out


def test_an_unknown_shape_is_refused(cli, tmp_path):
    for options in (("--cases", pinning(tmp_path, "text-part")), ("--shape", "text-part")):
        ran = cli("check", "--driver", command("Chat"), *options)
        assert ran.status == 2
        assert "text-parts" in ran.err


def test_explore_finds_a_shapes_fault_and_saves_a_case_that_pins_it(cli, tmp_path):
    driver = ("--driver", command("LastPartOnly"))
    assert cli("explore", *driver, "--seed", 1, "--examples", 80, "--out", tmp_path).status == 1
    pinned = [path.stem for path in tmp_path.iterdir() if read(path).get("shape") == "text-parts"]
    assert pinned
    assert cli("check", *driver, "--cases", tmp_path, "--case", pinned[0]).status == 1
    assert cli("check", "--driver", command("Responses"), "--cases", tmp_path, "--case", pinned[0]).status == 0


def test_shards_merge_with_their_shapes(cli, tmp_path):
    check = ("check", "--driver", command("LastPartOnly"), "--case", CASE, "--case", "handoff/lone-tool-loop")
    shards = [tmp_path / "1.json", tmp_path / "2.json"]
    assert [cli(*check, "--shard", f"{path.stem}/2", "--json", path).status for path in shards] == [1, 0]
    ran = cli("report", *shards)
    assert (ran.status, "--shape text-parts" in ran.out) == (1, True)


def test_a_known_fault_under_a_shape_excuses_no_other_run(cli, tmp_path):
    def check(name, *more):
        return cli("check", "--driver", command(name), "--case", CASE, "--baseline", tmp_path / "b.json", *more).status

    check("LastPartOnly", "--update-baseline")
    assert (check("LastPartOnly"), check("LastPartOnly", "--shape", "none"), check("FirstItemOnly")) == (0, 0, 1)


def test_a_workers_search_blocks_in_its_result_fail_since_the_provider_refuses_them():
    driver = shlex.join([sys.executable, str(Path(__file__).with_name("nested_blocks.py"))])
    settings = Settings(driver, PATIENCE, ["anthropic"], shape="search-blocks", jobs=1)
    plain, shaped = run_suite([corpus()["delegation/one-worker"]], settings, rerun="").results
    assert (plain.status, shaped.status) == ("pass", "fail")
    assert {finding.rule for finding in shaped.findings if finding.level == "fail"} == {"request.accepted"}
