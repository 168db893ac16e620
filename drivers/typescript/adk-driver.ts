/** Driver for Google's ADK. A graph or swarm is a tree of sub-agents, a worker an `AgentTool`, a flow a sequence. */
import * as kit from "./handoff-kit.mjs";
import * as adk from "@google/adk";
import { eventsFrom, LocalGemini, partsFrom, textOf } from "./adk-content.ts";

adk.setLogLevel(adk.LogLevel.ERROR);

const USER = { appName: "conformance", userId: "user" };

type Declared = Required<Pick<kit.Built, "calls" | "edges">>;
type Options = Partial<adk.LlmAgentConfig>;

function toolFrom(spec: kit.Tool) {
  const { name, description, parameters } = spec;
  return new adk.FunctionTool({ name, description, parameters, execute: (args) => kit.callTool(spec, args) });
}

function agentFrom(team: kit.Team, declared: Declared, options: Options = {}): adk.LlmAgent {
  if ("members" in team) return treeFrom(team, declared, options);
  if (team.kind === "flow") throw new kit.Unsupported("This driver nests no flow.");
  const [spec, workers] = [kit.leadOf(team), team.kind === "manager" ? team.workers : []];
  declared.calls[spec.name] = Object.fromEntries(workers.map(({ name }) => [name, { name, task_arg: "request" }]));
  return new adk.LlmAgent({
    name: team.name,
    description: team.description,
    instruction: () => spec.instructions, // In a string, ADK takes braces for placeholders
    model: new LocalGemini(spec.model),
    generateContentConfig: spec.model.reasoning ? { thinkingConfig: { includeThoughts: true } } : {},
    tools: [
      ...spec.tools.map(toolFrom),
      ...workers.map((each) => new adk.AgentTool({ agent: agentFrom(each, declared) })),
    ],
    ...options,
  });
}

/** Each member goes under the first that has an edge to it. It then reaches its children, its parent and its peers. */
function treeFrom({ entry, members, edges }: kit.Group, declared: Declared, options: Options) {
  const parents = new Map<string, string | null>([[entry, null]]);
  for (const parent of parents.keys()) {
    for (const [source, target] of edges) if (source === parent && !parents.has(target)) parents.set(target, parent);
  }
  const childrenOf = (parent: string) => [...parents.keys()].filter((name) => parents.get(name) === parent);

  function subtree(name: string): adk.LlmAgent {
    const member = members.find((each) => each.name === name) as kit.Team;
    const own = name === entry ? options : { outputKey: options.outputKey };
    const agent = agentFrom(member, declared, { ...own, subAgents: childrenOf(name).map(subtree) });
    const parent = parents.get(name);
    const targets = [...childrenOf(name), ...(parent ? [parent, ...childrenOf(parent)] : [])];
    const transfers = targets
      .filter((target) => target !== name)
      .map((target) => [target, { name: "transfer_to_agent", args: { agentName: target } }] as const);
    const caller = kit.leadOf(member).name;
    declared.calls[caller] = { ...declared.calls[caller], ...Object.fromEntries(transfers) };
    for (const [target] of transfers) declared.edges.push([name, target]);
    return agent;
  }
  return subtree(entry);
}

/** Data passes through the session's state: a step's `outputKey` writes it, and a `{placeholder}` reads it. */
function sequenceFrom({ name, steps, data = [] }: kit.Flow, declared: Declared) {
  const sources = new Map(data.map(([source, target]) => [target, source]));
  const subAgents = steps.map((step) => {
    const { instructions, inputs = [], outputs = [] } = kit.entryOf(step);
    const placeholder = (written: string, input: string) =>
      inputs.includes(input) ? `{${stateKey(sources.get(`${step.name}.${input}`) ?? input)}}` : written;
    return agentFrom(step, declared, {
      ...(inputs.length && { instruction: instructions.replace(/\{\{([^{}]+)\}\}/g, placeholder) }),
      outputKey: outputs[0] && stateKey(`${step.name}.${outputs[0]}`),
    });
  });
  return new adk.SequentialAgent({ name, subAgents });
}

const stateKey = (port: string) => port.replace(/\W/g, "_");

function build(team: kit.Team): kit.Built {
  const declared: Declared = { calls: Object.create(null), edges: [] };
  const agent = team.kind === "flow" ? sequenceFrom(team, declared) : agentFrom(team, declared);
  const sessionService = new adk.InMemorySessionService();
  const runner = new adk.Runner({ appName: USER.appName, agent, sessionService });

  async function run({ conversation, user, inputs = {}, history = [], stream }: kit.Turn): Promise<kit.Outcome> {
    const sessionId = team.kind === "flow" ? crypto.randomUUID() : conversation;
    const state = Object.fromEntries(Object.entries(inputs).map(([name, text]) => [stateKey(`inputs.${name}`), text]));
    const session = await sessionService.getOrCreateSession({ ...USER, sessionId, state });
    for (const event of eventsFrom(history, agent.name)) await sessionService.appendEvent({ session, event });

    const newMessage = { role: "user", parts: partsFrom(user) };
    const runConfig = { streamingMode: stream ? adk.StreamingMode.SSE : adk.StreamingMode.NONE };
    const events: kit.Event[] = [];
    let last: adk.Event | undefined;
    for await (const event of runner.runAsync({ ...USER, sessionId, newMessage, runConfig })) {
      if (event.partial) continue;
      const { author: source = "", actions } = event;
      if (actions.transferToAgent) events.push({ type: "handoff", source, target: actions.transferToAgent });
      last = event;
    }
    if (last?.errorCode) throw new Error(`${last.errorCode}: ${last.errorMessage}`); // How ADK reports a model's failure
    return { output: textOf(last), events };
  }

  return { run, calls: declared.calls, edges: declared.edges };
}

const tree = { edges: "own", winner: "last", next_turn: "active" } as const;

kit.serve({
  name: "@google/adk",
  packages: ["@google/adk", "@google/genai"],
  kinds: ["agent", "graph", "swarm", "manager", "flow"],
  providers: ["gemini"],
  features: [
    "stream",
    "images",
    "history",
    "turns",
    "concurrent",
    "nested-managers",
    "manager-members",
    "handoff-events",
  ],
  exact: [],
  design: { graph: tree, swarm: tree },
  build,
});
