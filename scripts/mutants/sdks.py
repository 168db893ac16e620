"""The SDKs that the benchmark mutates, and the checks that guard each."""

from typing import NamedTuple


class Setting(NamedTuple):
    """One of the checks that this project's CI runs on an SDK, or a part of one."""

    options: str = ""  # of the driver
    cases: str = "*"
    streams: bool = True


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
            Setting("--options outages", "approval/*"),
            Setting("--tools custom --options always", "approval/*", streams=False),
            Setting("--tools shell", "approval/*", streams=False),
            Setting("--tools apply_patch", "approval/*", streams=False),
            Setting("--tools mcp --options always", "approval/*", streams=False),
            Setting("--options no-callbacks", streams=False),
            Setting("--options nest-history"),
            Setting("--options remove-tools", "approval/*"),
            Setting("--memory previous-response", "approval/*"),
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
