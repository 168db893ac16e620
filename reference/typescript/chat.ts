/** One model call: the protocol's messages go in, and a reply comes out. Only this file knows LangChain's messages. */
import { type Call, type Message, type Model, type Tool, textOf } from "../../drivers/typescript/handoff-kit.mjs";
import { AIMessage, type BaseMessage, HumanMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { chatModel } from "./models.ts";

export type Offer = Omit<Tool, "url">;

/** `native` is the reply as its provider gave it, with reasoning, signatures and item ids. */
export type Reply = Message & { content: string; calls: Call[]; native: BaseMessage };

export async function connect(model: Model, offers: Offer[]) {
  const client = await chatModel(model);
  const tools = offers.map(({ name, description, parameters }) => ({
    type: "function",
    function: { name, description, parameters },
  }));
  const bound = (tools.length && client.bindTools?.(tools)) || client;
  return async (messages: Message[], config: RunnableConfig): Promise<Reply> => {
    const native = await bound.invoke(messages.map(toLangChain), config);
    const calls = callsOf(native);
    native.tool_calls = calls.map(toToolCall);
    native.invalid_tool_calls = [];
    return { role: "assistant", content: native.text, calls, native };
  };
}

export function toLangChain(message: Message | Reply): BaseMessage {
  if ("native" in message) return message.native;
  const { role, content, calls = [], call_id = "" } = message;
  if (role === "system") return new SystemMessage(textOf(content));
  if (role === "assistant") return new AIMessage({ content: textOf(content), tool_calls: calls.map(toToolCall) });
  if (role === "tool") return new ToolMessage({ content: textOf(content), tool_call_id: call_id });
  if (typeof content === "string") return new HumanMessage(content);
  const parts = content.map((part) =>
    part.type === "image" ? { type: "image_url", image_url: { url: part.url } } : part,
  );
  return new HumanMessage({ content: parts });
}

function toToolCall({ id, name, args }: Call) {
  return { type: "tool_call" as const, id, name, args: args as Record<string, unknown> };
}

/** OpenAI may spell "no arguments" as "". LangChain files such a call under invalid ones, and so loses its place. */
function callsOf(reply: AIMessage): Call[] {
  const { tool_calls: valid = [], invalid_tool_calls: invalid = [] } = reply;
  const calls = [...valid, ...invalid].map(({ id = "", name = "", args }) => ({
    id,
    name,
    args: typeof args === "string" ? JSON.parse(args || "{}") : (args ?? {}),
  }));
  if (!invalid.length) return calls;
  const raw = (reply.additional_kwargs.tool_calls ?? reply.response_metadata.output ?? []) as Record<string, unknown>[];
  const order = raw.map((item) => item.call_id ?? item.id);
  return calls.sort((a, b) => order.indexOf(a.id) - order.indexOf(b.id));
}
