/** The suite's models and messages, as the Vercel AI SDK takes them. */
import * as kit from "./handoff-kit.mjs";
import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogle } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import type { ModelMessage } from "ai";

/** Each provider reads only its own entry. */
const REASONING = {
  openai: { reasoningSummary: "auto" },
  anthropic: { thinking: { type: "adaptive" } },
  bedrock: { reasoningConfig: { type: "adaptive" } },
  google: { thinkingConfig: { includeThoughts: true } },
};

/** The model is always an object: the SDK would send a bare name to Vercel's gateway. */
export function modelSettings({ provider, id, base_url: baseURL, api_key: apiKey, reasoning }: kit.Model) {
  const model = {
    "openai-chat": () => createOpenAI({ baseURL, apiKey }).chat(id),
    "openai-responses": () => createOpenAI({ baseURL, apiKey }).responses(id),
    anthropic: () => createAnthropic({ baseURL, apiKey })(id),
    bedrock: () => createAmazonBedrock({ baseURL, apiKey, region: "us-east-1" })(id),
    gemini: () => createGoogle({ baseURL, apiKey })(id),
  }[provider]();
  return { model, maxRetries: 0, ...(reasoning && provider !== "openai-chat" && { providerOptions: REASONING }) };
}

function partFrom(part: kit.Part) {
  if (part.type !== "image") return part;
  const { mediaType, bytes } = kit.decodeDataUrl(part.url);
  return { type: "file", mediaType, data: Buffer.from(bytes).toString("base64") };
}

export function messagesFrom(messages: kit.Message[]) {
  const names = new Map(messages.flatMap(({ calls = [] }) => calls.map(({ id, name }) => [id, name])));
  return messages.map(({ role, content, calls = [], call_id = "" }) => {
    if (role === "system") return { role, content: kit.textOf(content) };
    if (role === "tool") {
      const output = { type: "text", value: kit.textOf(content) };
      return { role, content: [{ type: "tool-result", toolCallId: call_id, toolName: names.get(call_id), output }] };
    }
    const parts = typeof content === "string" ? [{ type: "text", text: content } as const] : content;
    const called = calls.map(({ id, name, args }) => ({
      type: "tool-call",
      toolCallId: id,
      toolName: name,
      input: args,
    }));
    return { role, content: [...(content ? parts.map(partFrom) : []), ...called] };
  }) as ModelMessage[];
}
