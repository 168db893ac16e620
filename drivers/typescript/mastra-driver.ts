/** Driver for Mastra. A manager is an agent with subagents. */
import * as kit from "./handoff-kit.mjs";
import type { MastraDBMessage, MessageInput } from "@mastra/core/agent/message-list";

// Or Mastra reports its use to PostHog, and may fetch its list of providers.
Object.assign(process.env, { MASTRA_TELEMETRY_DISABLED: "1", MASTRA_OFFLINE: "1" });
const { Agent } = await import("@mastra/core/agent");
const { createTool } = await import("@mastra/core/tools");

type Calls = NonNullable<kit.Built["calls"]>;

function toolFrom(spec: kit.Tool) {
  const { name, description, parameters } = spec;
  return createTool({ id: name, description, inputSchema: parameters, execute: (args) => kit.callTool(spec, args) });
}

const toolNameOf = (worker: string) => `agent-${worker}`.replace(/[^\w-]/g, "_").slice(0, 63);

function agentFrom(team: kit.Team, calls: Calls): InstanceType<typeof Agent> {
  if (team.kind !== "agent" && team.kind !== "manager") throw new kit.Unsupported(`Mastra has no ${team.kind}.`);
  const { name, instructions, model, tools } = kit.leadOf(team);
  const workers = team.kind === "manager" ? team.workers : [];
  calls[name] = Object.fromEntries(workers.map(({ name }) => [name, { name: toolNameOf(name), task_arg: "prompt" }]));
  return new Agent({
    id: team.name,
    name: team.name,
    description: team.description,
    instructions,
    model: { providerId: "stand-in", modelId: model.id, url: model.base_url, apiKey: model.api_key },
    tools: Object.fromEntries(tools.map((spec) => [spec.name, toolFrom(spec)])),
    agents: Object.fromEntries(workers.map((worker) => [worker.name, agentFrom(worker, calls)])),
  });
}

function partFrom(part: kit.Part) {
  if (part.type !== "image") return part;
  return { type: "image", image: part.url, mediaType: kit.decodeDataUrl(part.url).mediaType };
}

function messagesFrom(messages: kit.Message[]) {
  const names = new Map(messages.flatMap(({ calls = [] }) => calls.map(({ id, name }) => [id, name])));
  return messages.map(({ role, content, calls = [], call_id = "" }) => {
    if (role === "system") return { role, content: kit.textOf(content) };
    if (role === "tool") {
      const output = { type: "text", value: kit.textOf(content) };
      return { role, content: [{ type: "tool-result", toolCallId: call_id, toolName: names.get(call_id), output }] };
    }
    const parts = typeof content === "string" ? [{ type: "text", text: content } as const] : content;
    const said = content ? parts.map(partFrom) : [];
    const called = calls.map(({ id, name, args }) => ({
      type: "tool-call",
      toolCallId: id,
      toolName: name,
      input: args,
    }));
    return { role, content: [...said, ...called] };
  }) as MessageInput[];
}

async function build(team: kit.Team): Promise<kit.Built> {
  const calls: Calls = Object.create(null); // An agent may be named `__proto__`
  const agent = agentFrom(team, calls);
  await agent.getToolsForExecution({}); // Mastra refuses colliding names only when it first needs its tools
  const conversations = new Map<string, MastraDBMessage[]>();

  async function run({ conversation, user, history = [], stream }: kit.Turn): Promise<kit.Outcome> {
    const earlier = conversations.get(conversation) ?? [];
    const messages = [...earlier, ...messagesFrom([...history, { role: "user", content: user }])];
    const result = stream ? await (await agent.stream(messages)).getFullOutput() : await agent.generate(messages);
    if (result.error) throw result.error;
    conversations.set(conversation, result.messages);
    return { output: result.steps.at(-1)?.text ?? "" }; // `result.text` joins the texts of all steps
  }

  return { run, calls };
}

kit.serve({
  name: "@mastra/core",
  packages: ["@mastra/core"],
  kinds: ["agent", "manager"],
  providers: ["openai-chat"],
  features: ["stream", "images", "history", "turns", "concurrent", "nested-managers"],
  exact: [],
  design: { manager: { worker_sees: "task-and-conversation" } },
  build,
});
