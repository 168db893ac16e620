/** The suite's messages, as the OpenAI Agents SDK takes them. */
import * as kit from "./handoff-kit.mjs";
import * as agents from "@openai/agents";

/** Reasoning is left out: the SDK takes it only with the id that a provider gave it. */
export function* itemsFrom({ role, content, calls = [], call_id = "", name = "" }: kit.Message) {
  const text = kit.textOf(content);
  if (role === "system") yield agents.system(text);
  if (role === "user") yield { role, content: typeof content === "string" ? content : content.map(partFrom) };
  if (role === "assistant" && text) yield agents.assistant(text);
  if (role === "tool") {
    yield { type: "function_call_result", callId: call_id, name, status: "completed", output: text } as const;
  }
  for (const { id, name, args } of calls) {
    yield { type: "function_call", callId: id, name, arguments: JSON.stringify(args) } as const;
  }
}

function partFrom(part: kit.Part) {
  if (part.type === "image") return { type: "input_image", image: part.url } as const;
  return { type: "input_text", text: part.text } as const;
}
