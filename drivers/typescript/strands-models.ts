/** The suite's models and messages, as Strands takes them. Its clients always stream. */
import * as kit from "./handoff-kit.mjs";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import * as strands from "@strands-agents/sdk";
import { AnthropicModel } from "@strands-agents/sdk/models/anthropic";
import { GoogleModel } from "@strands-agents/sdk/models/google";
import { OpenAIModel } from "@strands-agents/sdk/models/openai";

const THINKING = { thinking: { type: "adaptive" } };

export function modelFrom(model: kit.Model): strands.Model {
  const { provider, id: modelId, base_url, api_key: apiKey, reasoning, settings } = model;
  const config = { modelId, ...(settings && { temperature: settings.temperature, maxTokens: settings.max_tokens }) };
  const common = { ...config, apiKey, clientConfig: { baseURL: base_url, maxRetries: 0 } };
  const ifReasoning = <T>(params: T) => (reasoning ? params : undefined);
  switch (provider) {
    case "openai-chat":
      return new OpenAIModel({ ...common, api: "chat" });
    case "openai-responses":
      return new OpenAIModel({ ...common, params: ifReasoning({ reasoning: { summary: "auto" } }) });
    case "anthropic":
      return new AnthropicModel({ ...common, params: ifReasoning(THINKING) });
    case "gemini": {
      const own = settings && { temperature: settings.temperature, maxOutputTokens: settings.max_tokens };
      const params = { ...own, ...ifReasoning({ thinkingConfig: { includeThoughts: true } }) };
      return new GoogleModel({ modelId, apiKey, params, clientConfig: { httpOptions: { baseUrl: base_url } } });
    }
    case "bedrock": {
      const credentials = { accessKeyId: apiKey, secretAccessKey: apiKey }; // Or the client looks for real ones
      const clientConfig = { endpoint: base_url, credentials, maxAttempts: 1, requestHandler: new NodeHttpHandler() };
      const additionalRequestFields = ifReasoning(THINKING);
      return new strands.BedrockModel({ ...config, region: "us-east-1", clientConfig, additionalRequestFields });
    }
  }
}

/** Reasoning is left out: a provider takes it back only with its own signature. */
export function blocksFrom(content: kit.Content) {
  const parts = typeof content === "string" ? [{ type: "text", text: content } as const] : content;
  return parts.flatMap((part): (strands.TextBlock | strands.ImageBlock)[] => {
    if (part.type !== "image") return part.type === "text" && part.text ? [new strands.TextBlock(part.text)] : [];
    const { mediaType, bytes } = kit.decodeDataUrl(part.url);
    return [new strands.ImageBlock({ format: mediaType.replace("image/", "") as "png", source: { bytes } })];
  });
}
