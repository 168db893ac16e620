/** The protocol's messages as LangChain's, and back. Nothing is joined or dropped: that is for the SDK to do. */
import type { Content, Message } from "./handoff-kit.mjs";
import {
  AIMessage,
  type BaseMessage,
  HumanMessage,
  type MessageContent,
  SystemMessage,
  type ToolCall,
  ToolMessage,
} from "@langchain/core/messages";

const ROLES: Record<string, Message["role"]> = { system: "system", human: "user", ai: "assistant", tool: "tool" };

export function toLangChain({ role, calls = [], call_id = "", name, ...message }: Message): BaseMessage {
  const content = blocksOf(message.content);
  if (role === "assistant") return new AIMessage({ content, tool_calls: calls as ToolCall[] });
  if (role === "tool") return new ToolMessage({ content, tool_call_id: call_id, name });
  return role === "system" ? new SystemMessage({ content }) : new HumanMessage({ content });
}

export function fromLangChain(message: BaseMessage): Message {
  const role = ROLES[message.type] as Message["role"];
  const content = partsOf(message.content);
  if (ToolMessage.isInstance(message)) return { role, content, call_id: message.tool_call_id };
  const calls = AIMessage.isInstance(message) ? (message.tool_calls ?? []) : [];
  if (!calls.length) return { role, content };
  return { role, content, calls: calls.map(({ id = "", name, args }) => ({ id, name, args })) };
}

function blocksOf(content: Content): MessageContent {
  if (typeof content === "string") return content;
  return content.map((part) =>
    part.type === "image"
      ? { type: "image_url", image_url: { url: part.url } }
      : { type: part.type, [part.type]: part.text },
  );
}

function partsOf(content: MessageContent): Content {
  if (typeof content === "string") return content;
  return content.map((block) =>
    block.type === "image_url"
      ? { type: "image", url: (block.image_url as { url: string }).url }
      : { type: block.type as "text" | "reasoning", text: block[block.type] as string },
  );
}
