/** What the drivers of SDKs on LangGraph share: a run's options, a tool's run, and the text of a stream. */
import * as kit from "./handoff-kit.mjs";
import type { BaseMessage } from "@langchain/core/messages";
import type { LangGraphRunnableConfig } from "@langchain/langgraph";
import { type AgentIn, callbacks } from "./langgraph-observers.ts";
import { configFor } from "./langgraph-threads.ts";

export const STREAM = { streamMode: "messages", subgraphs: true } as const;

export function optionsFor(turn: kit.Turn | kit.Resumption, signal: AbortSignal, agentIn: AgentIn) {
  return { ...configFor(turn), signal, context: { text: turn.context }, callbacks: callbacks(agentIn) };
}

export function runTool(
  spec: kit.Tool,
  args: unknown,
  { metadata, context }: LangGraphRunnableConfig,
  agentIn: AgentIn,
) {
  kit.observe("tool-caller", { agent: agentIn(metadata), tool: spec.name });
  return kit.callTool(spec, args, context?.text);
}

/** The stream also holds tools' results, which are not shown to a user. */
export async function shownText(stream: AsyncIterable<[string[], [BaseMessage, unknown]]>) {
  let shown = "";
  for await (const [, [message]] of stream) if (message.type === "ai") shown += message.text;
  return shown;
}
