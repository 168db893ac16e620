/** Driver for Strands Agents. A graph or swarm is a `Swarm`, and a manager is made of agents as tools. */
import * as kit from "./handoff-kit.mjs";
import * as strands from "@strands-agents/sdk";
import type { MultiAgentResult } from "@strands-agents/sdk/multiagent";
import { blocksFrom, modelFrom } from "./strands-models.ts";

/** A swarm's member ends every visit with this tool. It hands off if it names an agent, and else answers. */
const DECISION = "strands_structured_output";

function toolFrom(spec: kit.Tool) {
  const { name, description, parameters } = spec;
  return strands.tool({ name, description, inputSchema: parameters, callback: (args) => kit.callTool(spec, args) });
}

const workersOf = (team: kit.Team) => (team.kind === "manager" ? team.workers : []);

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

async function ask(team: strands.Agent | strands.Swarm, input: ReturnType<typeof blocksFrom>): Promise<kit.Outcome> {
  if (team instanceof strands.Agent)
    return { output: textOf((await team.invoke(input)).lastMessage.content), events: [] };
  const events: kit.Event[] = [];
  let result: MultiAgentResult | undefined;
  for await (const event of team.stream(input)) {
    if (event.type === "multiAgentHandoffEvent")
      events.push({ type: "handoff", source: event.source, target: event.targets[0] });
    if (event.type === "multiAgentResultEvent") result = event.result;
  }
  if (result?.status !== "COMPLETED") throw result?.error ?? result?.results.at(-1)?.error ?? new Error(result?.status);
  return { output: textOf(result.content), events };
}

async function build(team: kit.Team): Promise<kit.Built> {
  const teamOf = await kit.perConversation(() =>
    "members" in team ? new strands.Swarm({ nodes: team.members.map(agentFrom), start: team.entry }) : agentFrom(team),
  );
  return { ...declarationsOf(team), run: async (turn) => ask(await teamOf(turn), blocksFrom(turn.user)) };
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
  features: ["images", "turns", "concurrent", "nested-managers", "manager-members", "handoff-events"],
  exact: [],
  design: { graph: swarm, swarm },
  build,
});
