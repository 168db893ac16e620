/** Driver for the OpenAI Agents SDK. A graph is made of hand-offs, and a manager of agents as tools. */
import * as kit from "./handoff-kit.mjs";
import { parseArgs } from "node:util";
import * as agents from "@openai/agents";
import { removeAllTools } from "@openai/agents-core/extensions";
import { cancellation, once, workersOf } from "./bookkeeping.ts";
import { itemsFrom } from "./openai-agents-items.ts";
import * as observers from "./openai-agents-observers.ts";

agents.setTracingDisabled(true); // Or traces go to OpenAI

/** With `--options remove-tools`, every hand-off has the SDK's filter that removes calls and results from the history. */
const { options: mode = "plain" } = parseArgs({ options: { options: { type: "string" } } }).values;
if (!["plain", "remove-tools"].includes(mode)) throw new Error(`--options is plain or remove-tools, not ${mode}.`);
const removesTools = mode === "remove-tools";

type Agent = observers.Agent;
type State = agents.RunState<unknown, Agent>;

function toolFrom(spec: kit.Tool) {
  const { name, description, parameters } = spec;
  const execute = (args: unknown, run?: agents.RunContext) => kit.callTool(spec, args, observers.contextOf(run));
  const options = observers.toolOptions(spec);
  return agents.tool({ name, description, parameters: parameters as never, strict: false, execute, ...options });
}

/**
 * Whether an agent is a member that can only answer. On any other agent, even a passing output guardrail changes what
 * the SDK does: when it stores a reply's calls, and which text it takes for a worker's answer.
 */
function onlyAnswers(part: kit.Team, team: kit.Team) {
  if (part.kind !== "agent" || part.tools.length > 0) return false;
  if (team.kind !== "graph") return part === team;
  return team.members.includes(part) && !team.edges.some(([source]) => source === part.name);
}

async function agentFrom(team: kit.Team, workers: agents.Tool[], guardsOutput: boolean): Promise<Agent> {
  if (team.kind !== "agent" && team.kind !== "manager") throw new kit.Unsupported(`A ${team.kind} is no agent.`);
  const { instructions, model, tools, output_schema: schema } = kit.leadOf(team);
  const stopAtToolNames = tools.filter((tool) => tool.ends_run).map((tool) => tool.name);
  const useResponses = model.provider === "openai-responses";
  const provider = new agents.OpenAIProvider({ baseURL: model.base_url, apiKey: model.api_key, useResponses });
  const { temperature, max_tokens: maxTokens } = model.settings ?? {};
  const agent = new agents.Agent<unknown, agents.AgentOutputType>({
    name: team.name,
    instructions,
    handoffDescription: team.description,
    tools: [...tools.map(toolFrom), ...workers],
    model: await provider.getModel(model.id),
    modelSettings: {
      ...(model.settings && { temperature, maxTokens }),
      ...(model.reasoning && useResponses && { reasoning: { summary: "auto" } }),
    },
    ...(stopAtToolNames.length > 0 && { toolUseBehavior: { stopAtToolNames } }),
    ...(schema && { outputType: { type: "json_schema", name: "answer", strict: true, schema: schema as never } }),
    ...observers.agentOptions(guardsOutput),
  });
  return observers.withHooks(agent);
}

/** The agent that a team starts at, and how the SDK names each transfer and delegation. */
async function entryFrom(team: kit.Team) {
  const calls: NonNullable<kit.Built["calls"]> = Object.create(null); // An agent may be named `__proto__`
  const agentOf = once(async (part): Promise<Agent> => {
    const [lead, tools] = [kit.leadOf(part).name, [] as agents.Tool[]];
    for (const worker of workersOf(part) as (kit.Agent | kit.Manager)[]) {
      const tool = (await agentOf(worker)).asTool({ toolDescription: worker.description });
      tools.push(tool);
      calls[lead] = { ...calls[lead], [worker.name]: { name: tool.name, task_arg: "input" } };
    }
    return agentFrom(part, tools, onlyAnswers(part, team));
  });
  if (team.kind !== "graph") return { entry: await agentOf(team), calls };

  const member = (name: string) => agentOf(team.members.find((each) => each.name === name) as kit.Team);
  for (const [source, target] of team.edges) {
    const options = {
      ...observers.handoffOptions(source, target),
      ...(removesTools && { inputFilter: removeAllTools }),
    };
    const handoff = agents.handoff(await member(target), options);
    (await member(source)).handoffs.push(handoff);
    calls[source] = { ...calls[source], [target]: { name: handoff.toolName } };
  }
  return { entry: await member(team.entry), calls };
}

async function build(team: kit.Team): Promise<kit.Built> {
  const { entry, calls } = await entryFrom(team);
  const sessionOf = await kit.perConversation(() => new agents.MemorySession());
  const { cancel, cancellable } = cancellation();

  async function play(input: agents.AgentInputItem[] | State, turn: kit.Turn | kit.Resumption): Promise<kit.Outcome> {
    const session = await sessionOf(turn);
    const context = "user" in turn && turn.context ? { text: turn.context } : undefined; // A saved state has its own
    const options = { session, context, ...(turn.step_limit && { maxTurns: turn.step_limit }) };
    const [runner, events] = [observers.observedRunner(), [] as kit.Event[]];
    runner.on("agent_handoff", (_, from, to) => events.push({ type: "handoff", source: from.name, target: to.name }));
    let streamed: string | undefined;
    const result = await cancellable(turn, async (signal) => {
      if (!turn.stream) return runner.run(entry, input, { ...options, signal });
      const stream = await runner.run(entry, input, { ...options, signal, stream: true });
      streamed = "";
      for await (const text of stream.toTextStream()) streamed += text;
      await stream.completed;
      return stream;
    }).finally(async () => kit.observe("session", observers.kindsOf(await session.getItems())));
    observers.observeResult(result);
    const paused = result.interruptions.map((call, index) => {
      return { id: String(index), tool: call.name ?? "", args: JSON.parse(call.arguments || "{}") };
    });
    const items = await session.getItems(); // The SDK has no session that writes to disk
    const shown = { events, streamed };
    if (paused.length > 0) return { paused, state: JSON.stringify({ run: result.state.toString(), items }), ...shown };
    const state = turn.store && JSON.stringify(items);
    return { output: observers.textOf(result.finalOutput ?? ""), state, ...shown };
  }

  async function run(turn: kit.Turn) {
    if (turn.state) await (await sessionOf(turn)).addItems(JSON.parse(turn.state));
    const messages: kit.Message[] = [...(turn.history ?? []), { role: "user", content: turn.user }];
    const items = messages.flatMap((each) => [...itemsFrom(each)]);
    return play(items, turn);
  }

  async function resume(resumption: kit.Resumption) {
    const saved = JSON.parse(resumption.state ?? "");
    const session = await sessionOf(resumption);
    if ((await session.getItems()).length === 0) await session.addItems(saved.items); // Another process began the turn
    const state: State = await agents.RunState.fromString(entry, saved.run);
    const asked = state.getInterruptions();
    observers.observePauses("restored-pause", asked);
    for (const { id, approved } of resumption.decisions) {
      state[approved ? "approve" : "reject"](asked[Number(id)] as agents.RunToolApprovalItem);
    }
    return play(state, resumption);
  }

  return { run, resume, cancel, calls };
}

kit.serve({
  name: removesTools ? "@openai/agents-remove-tools" : "@openai/agents",
  packages: ["@openai/agents"],
  kinds: removesTools ? ["graph"] : ["agent", "graph", "manager"],
  providers: ["openai-chat", "openai-responses"],
  features: [
    ...(["stream", "images", "history", "turns", "concurrent", "handoff-events", "nested-managers"] as const),
    ...(["approval", "worker-approval", "saved-state", "cancel", "recovery"] as const),
    ...(["typed-answers", "ending-tools", "shared-workers"] as const),
    ...(["stored-history", "long-runs"] as const),
    ...(["context", "model-settings", "streamed-text", "structured-results", "open-decisions"] as const),
  ],
  exact: [],
  design: removesTools ? { graph: { carries: "text" } } : { manager: { silent_worker: "nothing" } },
  build,
});
