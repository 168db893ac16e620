/** Driver for Strands Agents. A graph or swarm is a `Swarm`, and a manager is made of agents as tools. */
import * as kit from "./handoff-kit.mjs";
import * as strands from "@strands-agents/sdk";
import { MultiAgentHandoffEvent } from "@strands-agents/sdk/multiagent";
import { cancellation, workersOf } from "./bookkeeping.ts";
import { blocksFrom, modelFrom } from "./strands-models.ts";

/** A swarm's member ends every visit with this tool. It hands off if it names an agent, and else answers. */
const DECISION = "strands_structured_output";

function toolFrom(spec: kit.Tool) {
  const { name, description, parameters: inputSchema } = spec;
  function callback(args: unknown, context: strands.ToolContext) {
    const isRejected = spec.approval && !context.interrupt({ name, reason: args as strands.JSONValue });
    return isRejected ? "The call was rejected." : kit.callTool(spec, args);
  }
  return strands.tool({ name, description, inputSchema, callback });
}

function agentFrom(team: kit.Team): strands.Agent {
  if (team.kind !== "agent" && team.kind !== "manager") throw new kit.Unsupported(`A ${team.kind} is no agent.`);
  const { instructions, model, tools } = kit.leadOf(team);
  return new strands.Agent({
    id: team.name,
    name: team.name,
    description: team.description,
    systemPrompt: instructions,
    model: modelFrom(model),
    tools: [...tools.map(toolFrom), ...workersOf(team).map((worker) => agentFrom(worker).asTool())],
    printer: false,
  });
}

function teamFrom(team: kit.Team) {
  return "members" in team
    ? new strands.Swarm({ nodes: team.members.map(agentFrom), start: team.entry })
    : agentFrom(team);
}

/** How Strands spells each call. In a swarm, every member reaches every other. */
function declarationsOf(team: kit.Team) {
  const members = "members" in team ? team.members : [];
  const peersOf = (member: kit.Team) => (members.includes(member) ? members.filter((each) => each !== member) : []);
  const callsOf = (caller: kit.Team) =>
    Object.fromEntries([
      ...workersOf(caller).map(({ name }) => [name, { name, task_arg: "input" }]),
      ...peersOf(caller).map(({ name }) => [name, { name: DECISION, args: { agentId: name }, message_arg: "message" }]),
    ]);
  const callers = kit.walk(team).filter((each) => each.kind === "manager" || members.includes(each));
  const answer = { name: DECISION, text_arg: "message" };
  return {
    calls: Object.fromEntries(callers.map((each) => [kit.leadOf(each).name, callsOf(each)])),
    edges: members.flatMap((source) => peersOf(source).map(({ name }): [string, string] => [source.name, name])),
    answers: Object.fromEntries(members.map((each) => [kit.leadOf(each).name, answer])),
  };
}

const textOf = (blocks: strands.ContentBlock[]) =>
  blocks.map((each) => (each.type === "textBlock" ? each.text : "")).join("");

const pausedAt = (interrupts: strands.Interrupt[]) =>
  interrupts.map(({ id, name, reason }) => ({ id, tool: name, args: reason }));

type Input = ReturnType<typeof blocksFrom> | strands.InterruptResponseContent[];

async function askAgent(agent: strands.Agent, input: Input, cancelSignal: AbortSignal): Promise<kit.Outcome> {
  const { interrupts, lastMessage } = await agent.invoke(input, { cancelSignal });
  if (interrupts?.length) return { paused: pausedAt(interrupts) };
  return { output: textOf(lastMessage.content), events: [] };
}

async function askSwarm(swarm: strands.Swarm, input: Input, cancelSignal: AbortSignal): Promise<kit.Outcome> {
  const events: kit.Event[] = [];
  const unhook = swarm.addHook(MultiAgentHandoffEvent, ({ source, targets: [target] }) => {
    events.push({ type: "handoff", source, target });
  });
  const { status, interrupts, content, error, results } = await swarm.invoke(input, { cancelSignal }).finally(unhook);
  if (interrupts?.length) return { paused: pausedAt(interrupts), events };
  if (status !== "COMPLETED") throw error ?? results.at(-1)?.error ?? new Error(status);
  return { output: textOf(content), events };
}

async function build(team: kit.Team): Promise<kit.Built> {
  const teamOf = await kit.perConversation(() => teamFrom(team));
  const { cancel, cancellable } = cancellation();
  const play = (input: Input, turn: { conversation: string }) =>
    cancellable(turn, async (signal) => {
      const own = await teamOf(turn);
      return own instanceof strands.Swarm ? askSwarm(own, input, signal) : askAgent(own, input, signal);
    });
  const answerTo = ({ id, approved }: kit.Resumption["decisions"][number]) =>
    new strands.InterruptResponseContent({ interruptId: id, response: approved });
  return {
    ...declarationsOf(team),
    run: (turn) => play(blocksFrom(turn.user), turn),
    resume: (resumption) => play(resumption.decisions.map(answerTo), resumption),
    cancel,
  };
}

const swarm = {
  edges: "own",
  carries: "message",
  answer: "tool",
  next_turn: "entry",
  earlier_turns: "dropped",
} as const;

kit.serve({
  name: "@strands-agents/sdk",
  packages: ["@strands-agents/sdk", "openai", "@anthropic-ai/sdk", "@google/genai"],
  kinds: ["agent", "graph", "swarm", "manager"],
  providers: ["openai-chat", "openai-responses", "anthropic", "bedrock", "gemini"],
  features: [
    ...(["images", "turns", "concurrent", "handoff-events", "nested-managers", "manager-members"] as const),
    ...(["approval", "cancel", "recovery"] as const),
  ],
  exact: [],
  design: { graph: swarm, swarm },
  build,
});
