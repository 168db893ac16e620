"""Do two builds give their models the same thing? This needs only their results, and no snapshot."""

from handoff_conformance.parity.results import compare, compare_all, compare_runs, compared_providers, providers_in

__all__ = ["compare", "compare_all", "compare_runs", "compared_providers", "providers_in"]
