"""Request bodies for each API.

`BROKEN` has an example for each rule, `ACCEPTED` requests that are often thought to be refused, and `FULL` one
conversation that is the same in all five. `after(call_ids)` gives the messages that follow a reply.
"""

from providers.examples import anthropic, bedrock, gemini, openai_chat, openai_responses

EXAMPLES = {
    "openai-chat": openai_chat,
    "openai-responses": openai_responses,
    "anthropic": anthropic,
    "bedrock": bedrock,
    "gemini": gemini,
}
