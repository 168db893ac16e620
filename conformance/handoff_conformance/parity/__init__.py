"""Do two builds give their models the same thing? This needs only their results, and no snapshot."""

from handoff_conformance.parity.results import compare, compare_all

__all__ = ["compare", "compare_all"]
