/** Driver for Mastra. A manager is an agent with subagents. */
import * as kit from "./handoff-kit.mjs";
import type { Agent as MastraAgent } from "@mastra/core/agent";
import { cancellation, once, workersOf } from "./bookkeeping.ts";
import { messagesFrom } from "./mastra-messages.ts";

// Or Mastra reports its use to PostHog, and may fetch its list of providers.
Object.assign(process.env, { MASTRA_TELEMETRY_DISABLED: "1", MASTRA_OFFLINE: "1" });
const { Agent } = await import("@mastra/core/agent");
const { Mastra } = await import("@mastra/core/mastra");
const { createTool } = await import("@mastra/core/tools");

type Decision = kit.Resumption["decisions"][number];
type Result = Awaited<ReturnType<MastraAgent["generate"]>>;

function toolFrom(spec: kit.Tool) {
  const { name: id, description, parameters: inputSchema, approval: requireApproval } = spec;
  return createTool({ id, description, inputSchema, requireApproval, execute: (args) => kit.callTool(spec, args) });
}

const callTo = (worker: string) => ({
  name: `agent-${worker}`.replace(/[^\w-]/g, "_").slice(0, 63),
  task_arg: "prompt",
});

async function entryFrom(team: kit.Team) {
  const calls: NonNullable<kit.Built["calls"]> = Object.create(null); // An agent may be named `__proto__`
  const agentOf = once((part): MastraAgent => {
    if (part.kind !== "agent" && part.kind !== "manager") throw new kit.Unsupported(`Mastra has no ${part.kind}.`);
    const { name, instructions, model, tools, output_schema: schema } = kit.leadOf(part);
    calls[name] = Object.fromEntries(workersOf(part).map((worker) => [worker.name, callTo(worker.name)]));
    return new Agent({
      id: part.name,
      name: part.name,
      description: part.description,
      instructions,
      model: { providerId: "stand-in", modelId: model.id, url: model.base_url, apiKey: model.api_key },
      tools: Object.fromEntries(tools.map((spec) => [spec.name, toolFrom(spec)])),
      agents: Object.fromEntries(workersOf(part).map((worker) => [worker.name, agentOf(worker)])),
      ...(schema && { defaultOptions: { structuredOutput: { schema } } as never }),
    });
  });
  const mastra = new Mastra({ agents: { entry: agentOf(team) }, logger: false });
  const agent = mastra.getAgent("entry");
  await agent.getToolsForExecution({}); // Mastra refuses colliding names only when it first needs its tools
  const storedRuns = await mastra.getStorage()?.getStore("workflows"); // Where Mastra keeps each paused run
  if (!storedRuns) throw new kit.Broken("Mastra has no default storage for runs.");
  return { agent, calls, storedRuns };
}

type Suspension = { toolName?: string; args?: unknown; suspendPayload?: unknown };

/** A worker's pause may come wrapped in one for each delegation that led to it. */
function innermost({ toolName: tool = "", args, suspendPayload }: Suspension): Omit<kit.PausedCall, "id"> {
  return suspendPayload ? innermost(suspendPayload) : { tool, args };
}

async function pausesOf(agent: MastraAgent, { runId }: Result) {
  const calls = (await agent.listSuspendedRuns({})).runs.find((run) => run.runId === runId)?.toolCalls ?? [];
  return calls.map((call) => ({ id: call.toolCallId ?? "", ...innermost(call) }));
}

async function build(team: kit.Team): Promise<kit.Built> {
  const { agent, calls, storedRuns } = await entryFrom(team);
  const conversations = new Map<string, Result>();
  const { cancel, cancellable } = cancellation();

  async function play(
    turn: { conversation: string; store?: string },
    start: (abortSignal: AbortSignal) => Promise<Result>,
  ) {
    const result = await cancellable(turn, start);
    if (result.error) throw result.error;
    conversations.set(turn.conversation, result);
    if (result.finishReason === "suspended") {
      const { runs } = await storedRuns.listWorkflowRuns(); // What a database would hold
      const state = JSON.stringify({ runId: result.runId, runs });
      return { paused: await pausesOf(agent, result), state };
    }
    // `result.text` would join the texts of all steps.
    const output = result.object ? JSON.stringify(result.object) : (result.steps.at(-1)?.text ?? "");
    return { output, state: turn.store && JSON.stringify(result.messages) };
  }

  function run(turn: kit.Turn) {
    const earlier = turn.state ? JSON.parse(turn.state) : (conversations.get(turn.conversation)?.messages ?? []);
    const messages = [...earlier, ...messagesFrom([...(turn.history ?? []), { role: "user", content: turn.user }])];
    return play(turn, async (abortSignal) => {
      const options = { abortSignal, ...(turn.step_limit && { maxSteps: turn.step_limit }) };
      if (!turn.stream) return agent.generate(messages, options);
      return (await agent.stream(messages, options)).getFullOutput();
    });
  }

  async function decide(runId: string, { id, approved }: Decision, stream: boolean, abortSignal: AbortSignal) {
    const [verb, options] = [approved ? "approve" : "decline", { runId, toolCallId: id, abortSignal }] as const;
    if (!stream) return agent[`${verb}ToolCallGenerate`](options);
    return (await agent[`${verb}ToolCall`](options)).getFullOutput();
  }

  async function resume({ conversation, decisions, state = "", stream = false, store }: kit.Resumption) {
    const { runId, runs } = JSON.parse(state);
    const isNewProcess = !conversations.has(conversation);
    for (const { workflowName, runId, resourceId, snapshot } of isNewProcess ? runs : []) {
      await storedRuns.persistWorkflowSnapshot({ workflowName, runId, resourceId, snapshot });
    }
    return play({ conversation, store }, async (signal) => {
      let result: Result | undefined;
      for (const decision of decisions) result = await decide(runId, decision, stream, signal);
      return result as Result;
    });
  }

  return { run, resume, cancel, calls };
}

kit.serve({
  name: "@mastra/core",
  packages: ["@mastra/core"],
  kinds: ["agent", "manager"],
  providers: ["openai-chat"],
  features: [
    ...(["stream", "images", "history", "turns", "concurrent", "nested-managers"] as const),
    ...(["approval", "worker-approval", "saved-state", "cancel", "typed-answers", "shared-workers"] as const),
    ...(["stored-history", "long-runs"] as const),
  ],
  exact: [],
  design: { manager: { worker_sees: "task-and-conversation" } },
  build,
});
