/** Teams in Strands. A graph or swarm is a `Swarm`, and a manager is made of agents as tools. */
import * as kit from "./handoff-kit.mjs";
import * as strands from "@strands-agents/sdk";
import { z } from "zod";
import { workersOf } from "./bookkeeping.ts";
import { modelFrom } from "./strands-models.ts";
import { nameOf, observeAgent, observeSwarm } from "./strands-observers.ts";

/** An agent gives an object through this tool. A swarm's member always does, and hands off if it names an agent. */
const STRUCTURED = "strands_structured_output";

function toolFrom(spec: kit.Tool) {
  const { name, description, parameters: inputSchema } = spec;
  const callback = (args: unknown, { agent, invocationState }: strands.ToolContext) => {
    kit.observe("tool-caller", { agent: nameOf(agent), tool: name });
    return kit.callTool(spec, args, invocationState.context);
  };
  return strands.tool({ name, description, inputSchema, callback });
}

function agentFrom(team: kit.Team, sessionManager?: strands.SessionManager): strands.Agent {
  if (team.kind !== "agent" && team.kind !== "manager") throw new kit.Unsupported(`A ${team.kind} is no agent.`);
  const { instructions, model, tools, output_schema } = kit.leadOf(team);
  const agent = new strands.Agent({
    id: sessionManager ? undefined : team.name, // A swarm finds its members by id. A session refuses many names as ids
    name: team.name,
    description: team.description || undefined,
    systemPrompt: instructions,
    model: modelFrom(model),
    tools: [...tools.map(toolFrom), ...workersOf(team).map((worker) => agentFrom(worker).asTool())],
    structuredOutputSchema: output_schema && z.fromJSONSchema(output_schema),
    sessionManager,
    printer: false,
  });
  observeAgent(agent);
  agent.addHook(strands.BeforeToolCallEvent, (event) => {
    const { name, input: reason } = event.toolUse;
    const isGated = tools.some((tool) => tool.name === name && tool.approval);
    if (isGated && !event.interrupt({ name, reason })) event.cancel = "The call was rejected.";
  });
  return agent;
}

export function teamFrom(team: kit.Team, sessionManager: strands.SessionManager) {
  if (!("members" in team)) return agentFrom(team, sessionManager);
  const nodes = team.members.map((member) => agentFrom(member));
  const swarm = new strands.Swarm({ nodes, start: team.entry, sessionManager });
  observeSwarm(swarm);
  return swarm;
}

/** How Strands spells each call. In a swarm, every member reaches every other. */
export function declarationsOf(team: kit.Team) {
  const members = "members" in team ? team.members : [];
  const peersOf = (member: kit.Team) => (members.includes(member) ? members.filter((each) => each !== member) : []);
  const callsOf = (caller: kit.Team) =>
    Object.fromEntries([
      ...workersOf(caller).map(({ name }) => [name, { name, task_arg: "input" }]),
      ...peersOf(caller).map(({ name }) => [
        name,
        { name: STRUCTURED, args: { agentId: name }, message_arg: "message" },
      ]),
    ]);
  const callers = kit.walk(team).filter((each) => each.kind === "manager" || members.includes(each));
  const typed = kit.walk(team).filter((each) => "output_schema" in each);
  const answer = { name: STRUCTURED, text_arg: "message" };
  return {
    calls: Object.fromEntries(callers.map((each) => [kit.leadOf(each).name, callsOf(each)])),
    edges: members.flatMap((source) => peersOf(source).map(({ name }): [string, string] => [source.name, name])),
    answers: Object.fromEntries([
      ...typed.map(({ name }) => [name, { name: STRUCTURED }]),
      ...members.map((each) => [kit.leadOf(each).name, answer]),
    ]),
  };
}
