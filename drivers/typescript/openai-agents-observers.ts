/**
 * The OpenAI Agents SDK's hooks, guardrails and other callbacks. Each one observes what it is given, and lets it pass.
 * There is no `sessionInputCallback` or `callModelInputFilter`, since with either the SDK keeps a session's history by
 * other code than its default.
 */
import * as kit from "./handoff-kit.mjs";
import * as agents from "@openai/agents";

export type Agent = agents.Agent<unknown, agents.AgentOutputType>;
type Named = { name: string };
type Result = agents.RunResult<unknown, Agent> | agents.StreamedRunResult<unknown, Agent>;

export const contextOf = (wrapper?: agents.RunContext) => (wrapper?.context as { text?: string })?.text ?? null;

export const textOf = (output: unknown) => (typeof output === "string" ? output : JSON.stringify(output));

/** In the words of the Responses API, which the Python build uses. */
export function kindsOf(items: agents.AgentInputItem[]) {
  return items.map((item) => ("role" in item ? item.role : item.type?.replace("call_result", "call_output")));
}

function callOf(agent: Named, call: object) {
  const { name, callId } = call as agents.protocol.FunctionCallItem;
  return { agent: agent.name, tool: name, call: callId };
}

export function observedRunner() {
  const runner = new agents.Runner({
    toolErrorFormatter({ kind, toolName: tool, callId: call }) {
      kit.observe(kind === "approval_rejected" ? "rejection-formatter" : "error-formatter", { tool, call });
      return undefined;
    },
  });
  runner.on("agent_start", (run, { name }) => kit.observe("run-agent-start", { agent: name, context: contextOf(run) }));
  runner.on("agent_end", (_, { name }, output) => kit.observe("run-agent-end", { agent: name, output }));
  runner.on("agent_handoff", (run, from, to) => {
    kit.observe("run-handoff", { source: from.name, target: to.name, context: contextOf(run) });
  });
  runner.on("agent_tool_start", (_, agent, _tool, { toolCall }) => {
    kit.observe("run-tool-start", callOf(agent, toolCall));
  });
  runner.on("agent_tool_end", (_, agent, _tool, _result, { toolCall }) => {
    kit.observe("run-tool-end", callOf(agent, toolCall));
  });
  return runner;
}

/** Unlike a runner's hooks, an agent's are called in a worker too. */
export function withHooks(agent: Agent) {
  const owner = agent.name;
  agent.on("agent_start", (run, { name }) => kit.observe("agent-start", { agent: name, context: contextOf(run) }));
  agent.on("agent_end", (_, output) => kit.observe("agent-end", { agent: owner, output }));
  agent.on("agent_handoff", (_, { name }) => kit.observe("agent-handoff", { owner, source: owner, target: name }));
  agent.on("agent_tool_start", (_, _tool, { toolCall }) => kit.observe("agent-tool-start", callOf(agent, toolCall)));
  agent.on("agent_tool_end", (_, _tool, _result, { toolCall }) => {
    kit.observe("agent-tool-end", callOf(agent, toolCall));
  });
  return agent;
}

export function agentOptions(guardsOutput: boolean) {
  const passed = { tripwireTriggered: false, outputInfo: null };
  const input: agents.InputGuardrail = {
    name: "check_input",
    async execute({ agent, context }) {
      kit.observe("input-guardrail", { agent: agent.name, context: contextOf(context) });
      return passed;
    },
  };
  const output: agents.OutputGuardrail<agents.AgentOutputType> = {
    name: "check_output",
    async execute({ agent, agentOutput }) {
      kit.observe("output-guardrail", { agent: agent.name, output: textOf(agentOutput) });
      return passed;
    },
  };
  return { inputGuardrails: [input], outputGuardrails: guardsOutput ? [output] : [] };
}

export function toolOptions(spec: kit.Tool) {
  async function needsApproval(run: agents.RunContext, args: unknown, call?: string) {
    kit.observe("approval-policy", { tool: spec.name, args, call, context: contextOf(run) });
    return true;
  }
  const guardrail = (name: string) => ({
    name,
    async run({ agent, toolCall }: agents.ToolInputGuardrailData) {
      kit.observe(name, callOf(agent, toolCall));
      return agents.ToolGuardrailFunctionOutputFactory.allow();
    },
  });
  return {
    // Other tools get no policy, since the SDK pauses whenever it cannot give a policy the arguments.
    needsApproval: spec.approval ? needsApproval : false,
    inputGuardrails: [guardrail("tool-input-guardrail")],
    outputGuardrails: [guardrail("tool-output-guardrail")],
  };
}

export function handoffOptions(source: string, target: string) {
  return {
    onHandoff: (run: agents.RunContext) => kit.observe("on-handoff", { source, target, context: contextOf(run) }),
  };
}

export function observePauses(name: string, interruptions: agents.RunToolApprovalItem[]) {
  for (const item of interruptions) kit.observe(name, callOf(item.agent, item.rawItem));
}

export function observeResult(result: Result) {
  observePauses("pause", result.interruptions);
  kit.observe("last-agent", result.lastAgent?.name);
  for (const item of result.newItems) {
    kit.observe("new-item", { agent: ("agent" in item ? item.agent : item.sourceAgent).name, kind: item.type });
  }
  kit.observe("next-input", kindsOf(result.history));
  const { requests, inputTokens: input, outputTokens: output } = result.state.usage;
  kit.observe("usage", { requests });
  // Parity must skip the tokens: the Python build asks a Chat Completions stream for them only on OpenAI's own host.
  kit.observe("typescript-tokens", { input, output });
  kit.observe("guardrail-results", {
    input: result.inputGuardrailResults.length,
    output: result.outputGuardrailResults.length,
    "tool-input": result.toolInputGuardrailResults.length,
    "tool-output": result.toolOutputGuardrailResults.length,
  });
}
