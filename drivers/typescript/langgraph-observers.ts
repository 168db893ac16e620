/** What LangChain tells a user's tools and callbacks. These observers change nothing. */
import * as kit from "./handoff-kit.mjs";
import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import type { AIMessage } from "@langchain/core/messages";
import type { ChatGeneration } from "@langchain/core/outputs";

/** Reads from a run's metadata which agent the run belongs to. */
export type AgentIn = (metadata?: Record<string, unknown>) => unknown;

export const namedAgent: AgentIn = (metadata) => metadata?.lc_agent_name ?? null;

/** `createReactAgent` leaves its name out of the metadata, but a swarm's member is a node of that name. */
export const outermostNode: AgentIn = (metadata) => String(metadata?.langgraph_checkpoint_ns).split(":")[0];

/** Given to a run at the top of the team, so a worker's calls show only if the SDK passes callbacks on. */
export function callbacks(agentIn: AgentIn) {
  const askers = new Map<string, unknown>();
  const handler = BaseCallbackHandler.fromMethods({
    handleChatModelStart(_model, _messages, runId, _parentRunId, _options, _tags, metadata) {
      askers.set(runId, agentIn(metadata));
    },
    handleLLMEnd({ generations }, runId) {
      const { message } = generations.flat()[0] as ChatGeneration;
      const { input_tokens: input = null, output_tokens: output = null } = (message as AIMessage).usage_metadata ?? {};
      kit.observe("usage", { agent: askers.get(runId) ?? null, input, output });
    },
    handleToolStart(_tool, _input, _runId, _parentRunId, _tags, metadata, name) {
      kit.observe("tool-start", { agent: agentIn(metadata), tool: name });
    },
  });
  handler.awaitHandlers = true; // By default a handler runs in the background, perhaps after its turn
  return [handler];
}
