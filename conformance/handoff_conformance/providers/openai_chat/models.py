"""The models that Chat Completions treats differently."""

from handoff_conformance.providers.models import Models

NO_PARALLEL_FLAG = Models(r"^o3-mini")
