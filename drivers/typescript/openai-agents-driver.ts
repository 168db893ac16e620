/** Driver for the OpenAI Agents SDK. A graph is made of hand-offs, and a manager of agents as tools. */
import * as kit from "./handoff-kit.mjs";
import * as agents from "@openai/agents";

agents.setTracingDisabled(true); // Or traces go to OpenAI

type Calls = NonNullable<kit.Built["calls"]>;

function toolFrom(spec: kit.Tool) {
  const { name, description, parameters } = spec;
  const execute = (args: unknown) => kit.callTool(spec, args);
  return agents.tool({ name, description, parameters: parameters as never, strict: false, execute });
}

/** The agent that a team starts at. How the SDK names each transfer and delegation goes into `calls`. */
async function agentFrom(team: kit.Team, calls: Calls): Promise<agents.Agent> {
  if (team.kind === "graph") {
    const members = new Map<string, agents.Agent>();
    for (const member of team.members) members.set(member.name, await agentFrom(member, calls));
    const member = (name: string) => members.get(name) as agents.Agent;
    for (const [source, target] of team.edges) {
      const handoff = agents.handoff(member(target));
      member(source).handoffs.push(handoff);
      calls[source] = { ...calls[source], [target]: { name: handoff.toolName } };
    }
    return member(team.entry);
  }
  if (team.kind !== "agent" && team.kind !== "manager") throw new kit.Unsupported(`The SDK has no ${team.kind}.`);

  const [spec, workers] = team.kind === "manager" ? [team.lead, team.workers] : [team, []];
  const tools: agents.Tool[] = spec.tools.map(toolFrom);
  for (const worker of workers as (kit.Agent | kit.Manager)[]) {
    const tool = (await agentFrom(worker, calls)).asTool({ toolDescription: worker.description });
    tools.push(tool);
    calls[spec.name] = { ...calls[spec.name], [worker.name]: { name: tool.name, task_arg: "input" } };
  }
  const { provider, id, base_url, api_key, reasoning } = spec.model;
  const useResponses = provider === "openai-responses";
  return new agents.Agent({
    name: team.name,
    instructions: spec.instructions,
    handoffDescription: team.description,
    tools,
    model: await new agents.OpenAIProvider({ baseURL: base_url, apiKey: api_key, useResponses }).getModel(id),
    modelSettings: reasoning && useResponses ? { reasoning: { summary: "auto" } } : {},
  });
}

/** Reasoning is left out: the SDK takes it only with the id that a provider gave it. */
function* itemsFrom({ role, content, calls = [], call_id = "", name = "" }: kit.Message) {
  const text = kit.textOf(content);
  if (role === "system") yield agents.system(text);
  if (role === "user") yield { role, content: typeof content === "string" ? content : content.map(partFrom) };
  if (role === "assistant" && text) yield agents.assistant(text);
  if (role === "tool") {
    yield { type: "function_call_result", callId: call_id, name, status: "completed", output: text } as const;
  }
  for (const { id, name, args } of calls) {
    yield { type: "function_call", callId: id, name, arguments: JSON.stringify(args) } as const;
  }
}

function partFrom(part: kit.Part) {
  if (part.type === "image") return { type: "input_image", image: part.url } as const;
  return { type: "input_text", text: part.text } as const;
}

async function build(team: kit.Team): Promise<kit.Built> {
  const calls: Calls = Object.create(null); // An agent may be named `__proto__`
  const entry = await agentFrom(team, calls);
  const conversations = new Map<string, agents.AgentInputItem[]>();

  async function run({ conversation, user, history = [], stream }: kit.Turn): Promise<kit.Outcome> {
    const messages: kit.Message[] = [...history, { role: "user", content: user }];
    const items = [...(conversations.get(conversation) ?? []), ...messages.flatMap((each) => [...itemsFrom(each)])];
    const result = stream ? await agents.run(entry, items, { stream }) : await agents.run(entry, items);
    if (result instanceof agents.StreamedRunResult) {
      for await (const _ of result);
      await result.completed;
    }
    conversations.set(conversation, result.history);
    const events = result.newItems
      .filter((item) => item.type === "handoff_output_item")
      .map((item) => ({ type: "handoff", source: item.sourceAgent.name, target: item.targetAgent.name }) as const);
    return { output: result.finalOutput ?? "", events };
  }

  return { run, calls };
}

kit.serve({
  name: "@openai/agents",
  packages: ["@openai/agents"],
  kinds: ["agent", "graph", "manager"],
  providers: ["openai-chat", "openai-responses"],
  features: ["stream", "images", "history", "turns", "concurrent", "handoff-events", "nested-managers"],
  exact: [],
  build,
});
