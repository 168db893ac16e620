"""The SDKs that the benchmark mutates, and the checks that guard each."""

from typing import NamedTuple


class Setting(NamedTuple):
    """One of the checks that this project's CI runs on an SDK, or a part of one."""

    options: str = ""  # of the driver
    cases: str = "*"
    streams: bool = True
    provider: str | None = None  # in place of the SDK's usual one
    is_upgrade: bool = False  # an early release plays each case up to its restart

    def __str__(self) -> str:
        return self.options or self.provider or ("an upgrade" if self.is_upgrade else "the defaults")


class Sdk(NamedTuple):
    package: str
    driver: str
    provider: str
    scope: str  # the functions for hand-offs, workers, approval and history, as a pattern for `file:function`
    settings: tuple[Setting, ...]  # the first has the SDK's defaults


SDKS = {
    "openai-agents": Sdk(
        "agents",
        "openai_agents_driver.py",
        "openai-responses",
        r"^(?!tracing|sandbox|models).*(handoff|as_tool|agent_tool|nested|approv|reject|interrupt|resum|session|history)",
        (
            Setting(),
            Setting("--options customized"),
            Setting("--options guarded-outages reviewed", "approval/*"),
            Setting("--options deferred reviewed", "approval/*", streams=False),
            Setting("--options shell reviewed short-window", "approval/*", streams=False),
            Setting("--options custom always", "approval/*", streams=False),
            Setting("--options apply-patch outages --memory previous-response", "approval/*", streams=False),
            Setting("--options mcp-policy --memory remote-session", "approval/*", streams=False),
            Setting("--options typed --memory list", "approval/*", streams=False),
            Setting(streams=False, is_upgrade=True),
            Setting("--options outages", "approval/*"),
            Setting("--options mcp always", "approval/*", streams=False),
            Setting("--options no-callbacks", streams=False),
            Setting("--options nest-history"),
            Setting("--options remove-tools", "approval/*"),
            Setting("--memory previous-response", "approval/*"),
            Setting("--memory conversation", "approval/*", streams=False),
            Setting(cases="approval/*", streams=False, provider="openai-chat"),
        ),
    ),
    "strands": Sdk(
        "strands",
        "strands_driver.py",
        "anthropic",
        r"^(?!telemetry|models).*(multiagent/swarm|as_tool|interrupt|resum|session|conversation_manager)",
        # Strands always streams, so a streamed run would repeat the plain one.
        (Setting(streams=False), Setting("--options customized", streams=False)),
    ),
}
