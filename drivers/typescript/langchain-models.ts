/** The LangChain chat client for each provider: aimed at the given base URL alone, with retries off. */

import type { Model } from "./handoff-kit.mjs";
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";

const THINKING = { type: "adaptive" } as const;

/** A client's package is imported on first use, since each is slow to load. */
export function stockChatModel(model: Model): Promise<BaseChatModel> {
  return { "openai-chat": openai, "openai-responses": openai, anthropic, bedrock, gemini }[model.provider](model);
}

/** Under the names that most clients have for them. */
function settingsOf({ settings }: Model) {
  return { temperature: settings?.temperature, maxTokens: settings?.max_tokens };
}

async function openai(model: Model) {
  const { ChatOpenAICompletions, ChatOpenAIResponses } = await import("@langchain/openai");
  const fields = {
    model: model.id,
    apiKey: model.api_key,
    configuration: { baseURL: model.base_url },
    maxRetries: 0,
    ...settingsOf(model),
  };
  if (model.provider === "openai-chat") return new ChatOpenAICompletions(fields);
  return new ChatOpenAIResponses({ ...fields, reasoning: model.reasoning ? { summary: "auto" } : undefined });
}

async function anthropic(model: Model) {
  const { ChatAnthropic } = await import("@langchain/anthropic");
  return new ChatAnthropic({
    model: model.id,
    apiKey: model.api_key,
    anthropicApiUrl: model.base_url,
    maxRetries: 0,
    ...settingsOf(model),
    maxTokens: model.settings?.max_tokens ?? 4096,
    thinking: model.reasoning ? THINKING : undefined,
  });
}

async function bedrock(model: Model) {
  const { ChatBedrockConverse } = await import("@langchain/aws");
  const { BedrockRuntimeClient } = await import("@aws-sdk/client-bedrock-runtime");
  const { NodeHttpHandler } = await import("@smithy/node-http-handler");
  const account = { region: "us-east-1", credentials: { accessKeyId: model.api_key, secretAccessKey: model.api_key } };
  // The client that LangChain would make ignores `clientOptions.endpoint`, goes to AWS and speaks only HTTP/2.
  const client = new BedrockRuntimeClient({
    ...account,
    endpoint: model.base_url,
    requestHandler: new NodeHttpHandler(),
    maxAttempts: 1,
  });
  return new ChatBedrockConverse({
    ...account,
    ...settingsOf(model),
    client,
    model: model.id,
    additionalModelRequestFields: model.reasoning ? { thinking: THINKING } : undefined,
  });
}

async function gemini(model: Model) {
  const { ChatGoogleGenerativeAI } = await import("@langchain/google-genai");
  return new ChatGoogleGenerativeAI({
    model: model.id,
    apiKey: model.api_key,
    baseUrl: model.base_url,
    maxRetries: 0,
    temperature: model.settings?.temperature,
    maxOutputTokens: model.settings?.max_tokens,
    thinkingConfig: model.reasoning ? { includeThoughts: true } : undefined,
  });
}
