/** The suite's messages, as Mastra takes them. */
import * as kit from "./handoff-kit.mjs";
import type { MessageInput } from "@mastra/core/agent/message-list";

function partFrom(part: kit.Part) {
  if (part.type !== "image") return part;
  return { type: "image", image: part.url, mediaType: kit.decodeDataUrl(part.url).mediaType };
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
    const said = content ? parts.map(partFrom) : [];
    const called = calls.map(({ id, name, args }) => ({
      type: "tool-call",
      toolCallId: id,
      toolName: name,
      input: args,
    }));
    return { role, content: [...said, ...called] };
  }) as MessageInput[];
}
