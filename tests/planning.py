"""Plans for tests."""

from handoff_conformance.plan.expectations import Expectations
from handoff_conformance.plan.load import Case
from handoff_conformance.plan.terms import Terms
from handoff_conformance.protocol.model import Hello
from handoff_conformance.providers import PROVIDERS
from handoff_conformance.spec.requirements import KINDS, REQUIREMENTS

FEATURES = {"stream", "images", "history", "worker-approval"} | {
    row.feature for row in REQUIREMENTS.values() if row.feature
}
FULL = Hello(
    protocol=1,
    name="full",
    language="python",
    packages={},
    kinds=list(KINDS),
    providers=list(PROVIDERS),
    features=sorted(FEATURES),
)
# No one run can break these: they compare it with another, or with its snapshot.
COMPARED = {"run.deterministic", "history.rewrite"}


def plan(data):
    return Case.of("test", data).plan


def expected_of(made, provider):
    """The requirements of all that a plan expects of a driver that declares everything."""
    return {expectation.requirement for expectation in Expectations(made, Terms(FULL, provider, stream=True))}
