"""Results as JUnit XML. The file is never greener than the exit status."""

from io import BytesIO

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from handoff_conformance.documents.text import printable
from handoff_conformance.reports import phrases, trouble
from handoff_conformance.results.model import Result, Results


def render(runs: list[Results]) -> str:
    document = JUnitXml("handoff-conformance")
    for results in runs:
        # `add_testsuite` would fold builds of one name into one.
        document.append(_suite(results))  # type: ignore[no-untyped-call]
    document.update_statistics()  # type: ignore[no-untyped-call]
    document.write(written := BytesIO(), pretty=True)
    return written.getvalue().decode()


def _suite(results: Results) -> TestSuite:
    suite = TestSuite(printable(phrases.title(results)))
    suite.add_property("version", printable(results.version))
    suite.add_property("spec", printable(results.spec))
    for caveat in phrases.caveats(results):
        suite.add_property("note", caveat)
    tests = [_test(results, result) for result in results.results]
    for number, fault in enumerate(phrases.faults(results), 1):
        tests.append(TestCase(f"problem {number}", _class_name(results, "run")))
        tests[-1].result = [Failure(printable(fault), "problem")]
    suite.add_testcases(tests)
    return suite


def _class_name(results: Results, group: str) -> str:
    """Viewers tell tests apart by class and name alone, so the class names the build."""
    return printable("-vs-".join(f"{build.name}-{build.language}" for build in results.builds) + f".{group}")


def _test(results: Results, result: Result) -> TestCase:
    name = printable(f"{result.case} [{phrases.variant(result)}]")
    test = TestCase(name, _class_name(results, result.case.partition("/")[0]), result.seconds or 0)
    match result.status:
        case "fail" | "error":
            outcome = _failure(result) if result.status == "fail" else Error(printable(phrases.reason(result)))
            outcome.text = trouble.plain(trouble.account(results, [result]))
            test.result = [outcome]
        case "warn":
            test.system_out = trouble.plain([trouble.heading([result]), *trouble.account(results, [result])])
        case "known":
            known = {finding.rule: finding.known for finding in result.findings if finding.known is not None}
            reasons = "; ".join(f"{rule} ({why})" if why else rule for rule, why in known.items())
            test.result = [Skipped(printable(f"known failure: {reasons}"))]
        case "skip":
            test.result = [Skipped(printable(phrases.reason(result)))]
    return test


def _failure(result: Result) -> Failure:
    for finding in trouble.new_findings(result):
        if finding.level == "fail":
            return Failure(printable(f"{finding.rule}: {finding.message}"), printable(finding.rule))
    return Failure(printable(phrases.reason(result)))
