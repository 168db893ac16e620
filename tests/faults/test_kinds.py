"""Every kind of finding that `fixtures/spec.json` declares can be caused. `test_faults.py` tests the converse."""

from faults.variants import FAULTS
from handoff_conformance.spec.model import SPEC
from handoff_conformance.spec.requirements import REQUIREMENTS


def test_each_declared_kind_of_finding_has_a_fault():
    planted = {fault.full_kind.partition("/")[2] for fault in FAULTS.values()}
    planted |= {f"<text>{kind.removeprefix(text)}" for kind in planted for text in SPEC.finding_texts}
    # `test_faults.py`, `test_shapes.py` and `tests/runner` cause the first three, and `tests/providers` the last.
    planted |= {"when-missing", "unfinished", "process-ends", "<objection>"}
    assert {kind for row in REQUIREMENTS.values() for kind in row.findings} - planted == set()
