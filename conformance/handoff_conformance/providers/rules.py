"""Every provider rule's id, and the evidence for it. docs/providers.md says when each rule applies.

Most sources were read in excerpt, and some vendors' pages only in others' copies.
"""

import re
from collections.abc import Iterable

from handoff_conformance.documents.errors import UserError
from handoff_conformance.documents.schemas import suggest
from handoff_conformance.documents.text import quote

_OPENAI_TYPES = "the types of openai 3.76.1"
_ANTHROPIC_TYPES = "the types of anthropic 2.25.0"
_GEMINI_TYPES = "the types of google-genai 3.12.0"
_BOTOCORE_MODEL = "the service model of botocore 1.45.10"
_CLAUDE_PROFILES = "profiles/anthropic.py of pydantic-ai 2.85.0"
_CLAUDE_FORCING = "https://platform.claude.com/docs/en/models/fable-5-1/migration-guide"
_CLAUDE_LIMITS = "https://platform.claude.com/docs/en/build-with-claude/structured-outputs/earlier-models"
_CLAUDE_SYSTEM = "https://platform.claude.com/docs/en/build-with-claude/mid-conversation-system-messages"
_CLAUDE_THINKING = "https://platform.claude.com/docs/build-with-claude/preserved-thinking"
_CLAUDE_TOOLS = "https://platform.claude.com/docs/en/agents-and-tools/tool-use/handle-tool-calls"
_GEMINI_3_5 = "https://ai.google.dev/gemini-api/docs/whats-new-gemini-3.5"
_GEMINI_SIGNATURES = "https://ai.google.dev/gemini-api/docs/thought-signatures"
_PROBES = "https://github.com/pydantic/pydantic-ai/blob/0a12b00bbb/tests/test_history_properties.py"
_BEDROCK_NOTES = (
    "https://github.com/pydantic/pydantic-ai/blob/001cfdc3da/pydantic_ai_slim/pydantic_ai/providers/bedrock.py"
)
_PI_NOTES = "https://github.com/badlogic/pi-mono/blob/0f616a5f42/packages/ai/src/providers/amazon-bedrock.ts"
_PYDANTIC_AI = "https://github.com/pydantic/pydantic-ai/tree/4fda389/tests/models/cassettes"
_BINDING_RECORDINGS = "https://github.com/pydantic/pydantic-ai/tree/b077e2a585/tests/models/anthropic/cassettes/test_thinking_block_binding"
_RIG = "https://github.com/0xPlaygrounds/rig/tree/b75850e89/tests/cassettes/anthropic"
_VERTEX_RECORDING = "test_generate_content_invalid_role.yaml in open-telemetry/opentelemetry-python-contrib"
_DD_TRACE_RECORDING = "openai_responses_post_c4a90328.yaml in DataDog/dd-trace-js"
_UNLINKED = "error texts quoted in public code, with no stable address"
_INFERRED = "inferred from the API's other errors"

# `owner/repo#N` is a GitHub issue or pull request.
RULES: dict[str, tuple[str, ...]] = {
    "OC-call-id-dup": (_PROBES,),
    "OC-call-id-length": ("microsoft/autogen#6377", "vercel/ai#8132"),
    "OC-call-unanswered": ("pipecat-ai/pipecat#309", "BerriAI/litellm#28995"),
    "OC-choice-no-tools": (_UNLINKED,),
    "OC-content-null": ("vercel/ai#14950",),
    "OC-field-required": (_OPENAI_TYPES,),
    "OC-message-name": ("microsoft/semantic-kernel#9340",),
    "OC-parallel-model": ("langchain-ai/langgraph-supervisor-py#52",),
    "OC-parallel-no-tools": ("openai/swarm#30",),
    "OC-part-type": ("langchain-ai/langchain#31280",),
    "OC-result-orphan": ("openai/openai-go#43",),
    "OC-result-wrong-id": (_UNLINKED,),
    "OC-strict-schema": ("moeru-ai/xsai#145",),
    "OC-tool-calls-empty": ("openai/openai-node#1341",),
    "OC-tool-name-length": ("microsoft/agent-framework#1344",),
    "OC-tool-name-pattern": (_OPENAI_TYPES, "ragapp/ragapp#210"),
    "OC-tool-schema": ("kernl-sdk/kernl#62",),
    "OC-tools-empty": ("vllm-project/vllm#39780", "local-inference-lab/vllm#193"),
    "OC-unknown-field": (_OPENAI_TYPES,),
    "OR-call-id-length": ("AnswerDotAI/fastllm#45",),
    "OR-call-namespace": ("vercel/ai#15193", "earendil-works/pi#7709", "experientiallabs/experiential#784"),
    "OR-call-unanswered": ("LionSR/TeXRA#1552",),
    "OR-conversation-limit": (_OPENAI_TYPES,),
    "OR-conversation-not-found": (_INFERRED,),
    "OR-effort-model": ("BoundaryML/baml#2708",),
    "OR-encrypted-foreign": ("openai/codex#8145",),
    "OR-field-required": (_OPENAI_TYPES, "AAswordman/Operit#797"),
    "OR-item-id-dup": ("vercel/ai#13307",),
    "OR-item-id-prefix": ("BerriAI/litellm#37946", "CopilotKit/CopilotKit#6117"),
    "OR-item-no-reasoning": ("TanStack/ai#1212",),
    "OR-item-not-found": ("vercel/ai#7543",),
    "OR-message-name": ("theopenco/llmgateway#2820",),
    "OR-part-type": ("jamesrochabrun/SwiftOpenAI#136",),
    "OR-part-unknown": (_OPENAI_TYPES, "MervinPraison/PraisonAI#3934"),
    "OR-previous-not-found": ("maximhq/bifrost#2441", "bigduu/Bamboo-agent#64"),
    "OR-reasoning-content": ("musistudio/claude-code-router#1783",),
    "OR-reasoning-no-follower": ("openai/openai-agents-python#2503", "vercel/ai#15795"),
    "OR-reasoning-status": ("openai/openai-python#3008",),
    "OR-reasoning-wrong-model": ("openai/openai-agents-python#569",),
    "OR-result-orphan": ("openai/openai-agents-python#722",),
    "OR-strict-schema": (_DD_TRACE_RECORDING, "langchain-ai/langchain#38223"),
    "OR-tool-name": ("openai/openai-agents-python#4112",),
    "OR-tool-schema": ("kernl-sdk/kernl#62",),
    "OR-two-histories": (_OPENAI_TYPES,),
    "OR-unknown-field": (_OPENAI_TYPES,),
    "AN-block-type": (_ANTHROPIC_TYPES,),
    "AN-call-id-dup": (_PROBES, "trycua/cua#524"),
    "AN-call-id-pattern": ("maximhq/bifrost#5097",),
    "AN-call-unanswered": (_CLAUDE_TOOLS, "anthropics/claude-code#7929"),
    "AN-content-empty": ("anthropics/claude-code#6774",),
    "AN-error-empty": (_UNLINKED,),
    "AN-extra-field": ("amrit110/oli#7", _ANTHROPIC_TYPES),
    "AN-field-required": (_ANTHROPIC_TYPES,),
    "AN-forced-choice": (_CLAUDE_FORCING, _CLAUDE_PROFILES, "the checks of langchain-anthropic 1.9.3"),
    "AN-max-tokens": (_ANTHROPIC_TYPES,),
    "AN-messages-empty": ("langchain-ai/langchain#30764",),
    "AN-prefill": (_ANTHROPIC_TYPES, "agno-agi/docs#570"),
    "AN-prefill-space": ("langchain-ai/deepagents#586",),
    "AN-result-block": (_ANTHROPIC_TYPES, "langchain-ai/deepagentsjs#608"),
    "AN-result-dup": (_UNLINKED,),
    "AN-result-not-first": (_CLAUDE_TOOLS,),
    "AN-result-orphan": ("anthropics/claude-code#18947",),
    "AN-strict-limit": (_RIG, "camel-ai/camel#4171", _CLAUDE_LIMITS, _CLAUDE_PROFILES),
    "AN-strict-schema": ("future-agi/future-agi#412", "vercel/ai#17597"),
    "AN-system-model": (_CLAUDE_SYSTEM, "pydantic/pydantic-ai#6765"),
    "AN-system-position": (_CLAUDE_SYSTEM,),
    "AN-text-after-call": ("anthropics/claude-code#473", "vercel/ai#13013"),
    "AN-text-blank": (_PROBES,),
    "AN-text-empty": (_PROBES,),
    "AN-thinking-forced": ("anthropics/claude-code#19414", "can1357/oh-my-pi#341"),
    "AN-thinking-foreign": ("ENTERPILOT/GoModel#964",),
    "AN-thinking-missing": ("openai/openai-agents-python#1704",),
    "AN-thinking-modified": (_ANTHROPIC_TYPES, "minpeter/minpeter.v2#78"),
    "AN-thinking-prefix": (_CLAUDE_THINKING, _BINDING_RECORDINGS, _CLAUDE_PROFILES),
    "AN-thinking-unsigned": (_ANTHROPIC_TYPES,),
    "AN-tool-name": (_UNLINKED,),
    "AN-tool-name-dup": ("anthropics/claude-code#10669",),
    "AN-tool-schema": (_RIG, "anthropics/claude-code#40075"),
    "BR-block-type": (_BOTOCORE_MODEL,),
    "BR-call-id-dup": ("BerriAI/litellm#20049",),
    "BR-call-id-pattern": (_BOTOCORE_MODEL,),
    "BR-call-mixed": ("quarkiverse/quarkus-langchain4j#1983",),
    "BR-call-unanswered": ("NousResearch/hermes-agent#108584",),
    "BR-content-empty": ("archestra-ai/archestra#4220",),
    "BR-document-alone": ("BerriAI/litellm#36499",),
    "BR-empty-string": (_BOTOCORE_MODEL,),
    "BR-error-empty": ("aws-samples/sample-multi-agent-orchestration-chat-on-agentcore#15",),
    "BR-field-required": (_BOTOCORE_MODEL,),
    "BR-first-user": (_BEDROCK_NOTES,),
    "BR-json-object": ("vercel/ai#19023", "aws/aws-sdk-js-v3#7330"),
    "BR-parallel-flag": (_BOTOCORE_MODEL, "BerriAI/litellm#13825"),
    "BR-prefill": ("strands-agents/harness-sdk#1694",),
    "BR-reasoning-refused": (_BEDROCK_NOTES,),
    "BR-reasoning-signature": (_PI_NOTES,),
    "BR-reasoning-text": (_BOTOCORE_MODEL,),
    "BR-result-dup": ("BerriAI/litellm#20048",),
    "BR-result-excess": ("Just-Curieous/Curie#16",),
    "BR-result-mixed": (_BEDROCK_NOTES, "pydantic/pydantic-ai#6318"),
    "BR-role": (_BOTOCORE_MODEL,),
    "BR-system-unsupported": (_UNLINKED,),
    "BR-text-blank": ("LibreChat-AI/agents#501",),
    "BR-tool-name": (_BOTOCORE_MODEL,),
    "BR-tool-name-dup": (_UNLINKED,),
    "BR-tool-schema": ("earendil-works/pi#8279",),
    "BR-toolconfig-missing": ("vxcontrol/pentagi#196",),
    "BR-tools-empty": (_BOTOCORE_MODEL,),
    "BR-video-model": (_PYDANTIC_AI,),
    "GE-additional-properties": (_GEMINI_TYPES, "felinics/Memoh#620"),
    "GE-call-id-dup": (_PROBES,),
    "GE-call-position": ("diegosouzapw/OmniRoute#13573",),
    "GE-json-with-functions": ("googleapis/python-genai#867", "symfony/ai#803"),
    "GE-part-no-data": ("router-for-me/CLIProxyAPI#1292",),
    "GE-parts-empty": ("vercel/ai#3775",),
    "GE-prefill": ("LibreChat-AI/agents#323",),
    "GE-response-count": ("docker/docker-agent#2958", _GEMINI_3_5),
    "GE-response-mixed": ("Prism-Shadow/agenthub#189",),
    "GE-response-position": ("BerriAI/litellm#26755",),
    "GE-response-shape": (_GEMINI_TYPES,),
    "GE-role": (_VERTEX_RECORDING, "sashiko-dev/sashiko#500"),
    "GE-signature-invalid": (_UNLINKED,),
    "GE-signature-missing": (_GEMINI_SIGNATURES,),
    "GE-tool-empty": (_UNLINKED,),
    "GE-tool-name": (_GEMINI_TYPES,),
    "GE-tool-name-dup": (_UNLINKED,),
    "GE-tool-schema": ("diegosouzapw/OmniRoute#3357",),
    "GE-unknown-field": ("looplj/axonhub#874", _GEMINI_TYPES),
}


def evidence(rule: str) -> str:
    """Empty for an unreadable body and an unknown path, which need none."""
    sources = RULES.get(rule, ())
    return ", ".join(re.sub(r"^(\S+)#(\d+)$", r"https://github.com/\1/issues/\2", source) for source in sources)


def cite(rule: str) -> str:
    return f"[{rule}] Evidence: {sources}" if (sources := evidence(rule)) else f"[{rule}]"


def disputed_rules(ids: Iterable[str]) -> frozenset[str]:
    """The rules that a user has turned into warnings. Raises `UserError` for an id that is no rule's."""
    for rule in (ids := list(ids)):
        if rule not in RULES:
            raise UserError(f"there is no provider rule {quote(rule)} to dispute; {suggest(rule, list(RULES))}")
    return frozenset(ids)
