/** What Strands tells its users and no model, with the names and spellings of the Python driver. */
import * as kit from "./handoff-kit.mjs";
import * as strands from "@strands-agents/sdk";
import * as multiagent from "@strands-agents/sdk/multiagent";

/** Hooks and tools get the agent under a narrower type, which has no name. */
export const nameOf = (agent: strands.LocalAgent) => (agent as strands.Agent).name;

const snakeCase = (word?: string) => word?.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`) ?? null;

const contextIn = (event: { invocationState: strands.InvocationState }) => event.invocationState.context ?? null;

const tokens = (usage?: strands.Usage) => ({
  input: usage?.inputTokens,
  output: usage?.outputTokens,
  total: usage?.totalTokens,
});

export function observeAgent(agent: strands.Agent) {
  const observe = (name: string, event: { agent: strands.LocalAgent }, facts = {}) =>
    kit.observe(name, { agent: nameOf(event.agent), ...facts });
  agent.addHook(strands.BeforeInvocationEvent, (event) => observe("agent-start", event, { context: contextIn(event) }));
  agent.addHook(strands.AfterInvocationEvent, (event) => observe("agent-end", event));
  agent.addHook(strands.AgentResultEvent, (event) => {
    const { stopReason, metrics, interrupts = [] } = event.result;
    observe("agent-result", event, { stop_reason: snakeCase(stopReason) });
    observe("agent-usage", event, tokens(metrics?.latestAgentInvocation?.usage));
    for (const { name } of interrupts) observe("pause", event, { tool: name });
  });
  agent.addHook(strands.AfterModelCallEvent, (event) =>
    observe("model-end", event, { stop_reason: snakeCase(event.stopData?.stopReason) }),
  );
  agent.addHook(strands.BeforeToolCallEvent, (event) => observe("tool-start", event, { tool: event.toolUse.name }));
  agent.addHook(strands.AfterToolCallEvent, (event) =>
    observe("tool-end", event, { tool: event.toolUse.name, status: event.result.status }),
  );
}

export function observeSwarm(swarm: strands.Swarm) {
  const observer = (name: string) => (event: { nodeId?: string; invocationState: strands.InvocationState }) =>
    kit.observe(name, { node: event.nodeId, context: contextIn(event) });
  swarm.addHook(multiagent.BeforeMultiAgentInvocationEvent, observer("swarm-start"));
  swarm.addHook(multiagent.AfterMultiAgentInvocationEvent, observer("swarm-end"));
  swarm.addHook(multiagent.BeforeNodeCallEvent, observer("node-start"));
  swarm.addHook(multiagent.AfterNodeCallEvent, observer("node-end"));
  swarm.addHook(multiagent.NodeResultEvent, ({ nodeId: node, result }) => {
    kit.observe("node-result", { node, status: result.status.toLowerCase() });
    kit.observe("node-usage", { node, ...tokens(result.usage) });
    for (const { name } of result.interrupts ?? []) kit.observe("node-pause", { node, tool: name });
  });
  swarm.addHook(multiagent.MultiAgentResultEvent, ({ result }) => {
    const history = result.results.map(({ nodeId }) => nodeId);
    kit.observe("swarm-result", { status: result.status.toLowerCase() });
    kit.observe("node-history", history);
    kit.observe("swarm-usage", tokens(result.usage));
  });
}
