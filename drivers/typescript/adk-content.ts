/** The suite's models and messages, as Google's ADK takes them. */
import * as kit from "./handoff-kit.mjs";
import * as adk from "@google/adk";
import type { Part } from "@google/genai";

/** ADK has no option for one model's base URL. */
export class LocalGemini extends adk.Gemini {
  readonly #baseUrl: string;

  constructor({ id, api_key, base_url }: kit.Model) {
    super({ model: id, apiKey: api_key, vertexai: false });
    this.#baseUrl = base_url;
  }

  override getHttpOptions() {
    return { ...super.getHttpOptions(), baseUrl: this.#baseUrl };
  }
}

/** Reasoning is left out: Gemini takes it back only with its own signature. */
export function partsFrom(content: kit.Content): Part[] {
  if (typeof content === "string") return [{ text: content }];
  return content.flatMap((part): Part | Part[] => {
    if (part.type !== "image") return part.type === "text" ? { text: part.text } : [];
    const { mediaType, bytes } = kit.decodeDataUrl(part.url);
    return { inlineData: { mimeType: mediaType, data: Buffer.from(bytes).toString("base64") } };
  });
}

/** A history as a session's events, with `agent` as the author of its replies and results. */
export function eventsFrom(history: kit.Message[], agent: string) {
  const names = new Map(history.flatMap(({ calls = [] }) => calls.map(({ id, name }) => [id, name])));
  const event = (author: string, role: string, parts: Part[]) => adk.createEvent({ author, content: { role, parts } });
  return history.map(({ role, content, calls = [], call_id: id = "" }) => {
    if (role === "tool") {
      const response = { result: kit.textOf(content) };
      return event(agent, "user", [{ functionResponse: { id, name: names.get(id), response } }]);
    }
    if (role !== "assistant") return event("user", "user", partsFrom(content));
    const said = content ? partsFrom(content) : [];
    return event(agent, "model", [...said, ...calls.map((call) => ({ functionCall: call }) as Part)]);
  });
}

/** An event's text, or the result of the tool that ended the run. */
export function textOf(event?: adk.Event) {
  const parts = (event?.content?.parts ?? []).filter((part) => !part.thought);
  const result = parts.find((part) => part.functionResponse)?.functionResponse?.response?.result;
  return typeof result === "string" ? result : parts.map((part) => part.text ?? "").join("");
}
