/** Driver for the OpenAI Agents SDK. A graph is made of hand-offs, and a manager of agents as tools. */
import * as kit from "./handoff-kit.mjs";
import { parseArgs } from "node:util";
import * as agents from "@openai/agents";
import { removeAllTools } from "@openai/agents-core/extensions";
import { cancellation, once, workersOf } from "./bookkeeping.ts";
import { itemsFrom } from "./openai-agents-items.ts";

agents.setTracingDisabled(true); // Or traces go to OpenAI

/** With `--handoff remove-tools`, every hand-off has the SDK's filter that removes calls and results from the history. */
const { handoff: mode = "plain" } = parseArgs({ options: { handoff: { type: "string" } } }).values;
if (!["plain", "remove-tools"].includes(mode)) throw new Error(`--handoff is plain or remove-tools, not ${mode}.`);
const removesTools = mode === "remove-tools";

type Agent = agents.Agent<unknown, agents.AgentOutputType>;
type State = agents.RunState<unknown, Agent>;

function toolFrom(spec: kit.Tool) {
  const { name, description, parameters, approval: needsApproval } = spec;
  const execute = (args: unknown) => kit.callTool(spec, args);
  return agents.tool({ name, description, parameters: parameters as never, strict: false, needsApproval, execute });
}

async function agentFrom(team: kit.Team, workers: agents.Tool[]): Promise<Agent> {
  if (team.kind !== "agent" && team.kind !== "manager") throw new kit.Unsupported(`A ${team.kind} is no agent.`);
  const { instructions, model, tools, output_schema: schema } = kit.leadOf(team);
  const stopAtToolNames = tools.filter((tool) => tool.ends_run).map((tool) => tool.name);
  const useResponses = model.provider === "openai-responses";
  const provider = new agents.OpenAIProvider({ baseURL: model.base_url, apiKey: model.api_key, useResponses });
  return new agents.Agent<unknown, agents.AgentOutputType>({
    name: team.name,
    instructions,
    handoffDescription: team.description,
    tools: [...tools.map(toolFrom), ...workers],
    model: await provider.getModel(model.id),
    modelSettings: model.reasoning && useResponses ? { reasoning: { summary: "auto" } } : {},
    ...(stopAtToolNames.length > 0 && { toolUseBehavior: { stopAtToolNames } }),
    ...(schema && { outputType: { type: "json_schema", name: "answer", strict: true, schema: schema as never } }),
  });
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
    return agentFrom(part, tools);
  });
  if (team.kind !== "graph") return { entry: await agentOf(team), calls };

  const member = (name: string) => agentOf(team.members.find((each) => each.name === name) as kit.Team);
  for (const [source, target] of team.edges) {
    const handoff = agents.handoff(await member(target), removesTools ? { inputFilter: removeAllTools } : {});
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
    const options = { session, ...(turn.step_limit && { maxTurns: turn.step_limit }) };
    const [runner, events] = [new agents.Runner(), [] as kit.Event[]];
    runner.on("agent_handoff", (_, from, to) => events.push({ type: "handoff", source: from.name, target: to.name }));
    const result = await cancellable(turn, async (signal) => {
      if (!turn.stream) return runner.run(entry, input, { ...options, signal });
      const streamed = await runner.run(entry, input, { ...options, signal, stream: true });
      for await (const _ of streamed);
      await streamed.completed;
      return streamed;
    });
    const paused = result.interruptions.map((call, index) => {
      return { id: String(index), tool: call.name ?? "", args: JSON.parse(call.arguments || "{}") };
    });
    const items = await session.getItems(); // The SDK has no session that writes to disk
    if (paused.length > 0) return { paused, state: JSON.stringify({ run: result.state.toString(), items }), events };
    const output = result.finalOutput ?? "";
    const state = turn.store && JSON.stringify(items);
    return { output: typeof output === "string" ? output : JSON.stringify(output), state, events };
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
  ],
  exact: [],
  design: removesTools ? { graph: { carries: "text" } } : { manager: { silent_worker: "nothing" } },
  build,
});
