/** What ADK's callbacks and a plugin see. Each returns undefined, which leaves the run as it is. */
import * as kit from "./handoff-kit.mjs";
import * as adk from "@google/adk";

function observe(name: string, { agentName: agent }: adk.Context, details: object = {}): undefined {
  kit.observe(name, { agent, ...details });
}

export const callbacks: Partial<adk.LlmAgentConfig> = {
  beforeAgentCallback: (context) => observe("agent-start", context),
  afterAgentCallback: (context) => observe("agent-end", context),
  beforeModelCallback: ({ context, request }) => observe("model-start", context, { model: request.model }),
  afterModelCallback: ({ response: { usageMetadata: usage, partial } }): undefined => {
    if (!usage || partial) return;
    // The count of input tokens follows the number of messages, which differs between the builds.
    const tokens = { has_input: Boolean(usage.promptTokenCount), output: usage.candidatesTokenCount };
    kit.observe("model-usage", tokens);
  },
  beforeToolCallback: ({ context, tool }) => observe("tool-start", context, { tool: tool.name }),
  afterToolCallback: ({ context, tool }) => observe("tool-end", context, { tool: tool.name }),
};

/** Users guard a whole team's tools with a plugin, so a tool that the plugin misses goes unguarded. */
export class Observer extends adk.BasePlugin {
  override async beforeToolCallback({ tool, toolContext }: { tool: adk.BaseTool; toolContext: adk.Context }) {
    return observe("plugin-tool-start", toolContext, { tool: tool.name });
  }
}
