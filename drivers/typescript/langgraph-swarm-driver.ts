/** Driver for @langchain/langgraph-swarm, with stock chat clients and `createReactAgent`, the one agent it supports. */
import * as kit from "./handoff-kit.mjs";
import { tool } from "@langchain/core/tools";
import { Command, interrupt, type LangGraphRunnableConfig, MemorySaver } from "@langchain/langgraph";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { createHandoffTool, createSwarm } from "@langchain/langgraph-swarm";
import { cancellation } from "./bookkeeping.ts";
import { toLangChain } from "./langchain-messages.ts";
import { stockChatModel } from "./langchain-models.ts";
import { outermostNode } from "./langgraph-observers.ts";
import { configFor, dump, load } from "./langgraph-threads.ts";
import { optionsFor, runTool, STREAM, shownText } from "./langgraph-turns.ts";

function toolFrom(spec: kit.Tool) {
  const { name, description, parameters: schema, ends_run: returnDirect } = spec;
  async function call(args: unknown, config: LangGraphRunnableConfig) {
    const isRejected = spec.approval && !interrupt({ tool: name, args }).approved;
    return isRejected ? "The call was rejected." : runTool(spec, args, config, outermostNode);
  }
  return tool(call, { name, description, schema, returnDirect });
}

async function build(team: kit.Team): Promise<kit.Built> {
  const { members, edges, entry } = team as kit.Group;
  const agents = [];
  const calls: NonNullable<kit.Built["calls"]> = Object.create(null); // An agent may be named `__proto__`
  for (const { name, instructions, model, tools } of members as kit.Agent[]) {
    const handoffs = edges
      .filter(([source]) => source === name)
      .map(([, target]) => [target, createHandoffTool({ agentName: target })] as const);
    calls[name] = Object.fromEntries(handoffs.map(([target, handoff]) => [target, { name: handoff.name }]));
    const offered = [...tools.map(toolFrom), ...handoffs.map(([, handoff]) => handoff)];
    agents.push(createReactAgent({ llm: await stockChatModel(model), tools: offered, prompt: instructions, name }));
  }
  const checkpointer = new MemorySaver();
  const swarm = createSwarm({ agents, defaultActiveAgent: entry }).compile({ checkpointer });
  const { cancel, cancellable } = cancellation();

  async function play(
    input: Parameters<typeof swarm.invoke>[0],
    turn: kit.Turn | kit.Resumption,
  ): Promise<kit.Outcome> {
    const streamed = await cancellable(turn, async (signal) => {
      const options = optionsFor(turn, signal, outermostNode);
      if (turn.stream) return shownText(await swarm.stream(input, { ...options, ...STREAM }));
      await swarm.invoke(input, options);
    });
    const { values, tasks } = await swarm.getState(configFor(turn));
    const paused = tasks.flatMap((task) => task.interrupts.map(({ id, value }) => ({ id, ...value })));
    if (paused.length > 0) return { paused, streamed, state: dump(checkpointer) };
    return { output: values.messages.at(-1).text, streamed, state: turn.store && dump(checkpointer) };
  }

  function run(turn: kit.Turn) {
    if (turn.state) load(checkpointer, turn.state);
    const messages: kit.Message[] = [...(turn.history ?? []), { role: "user", content: turn.user }];
    return play({ messages: messages.map(toLangChain) }, turn);
  }

  function resume(resumption: kit.Resumption) {
    const isNewProcess = !checkpointer.storage[resumption.conversation];
    if (isNewProcess) load(checkpointer, resumption.state ?? "");
    const answers = resumption.decisions.map(({ id, approved }) => [id, { approved }]);
    return play(new Command({ resume: Object.fromEntries(answers) }), resumption);
  }

  return { run, resume, cancel, calls };
}

kit.serve({
  name: "@langchain/langgraph-swarm",
  packages: ["langgraph-swarm", "langgraph", "core", "openai", "anthropic", "aws", "google-genai"].map(
    (name) => `@langchain/${name}`,
  ),
  kinds: ["swarm"],
  providers: ["openai-chat", "openai-responses", "anthropic", "bedrock", "gemini"],
  features: [
    "stream",
    "images",
    "history",
    "turns",
    "concurrent",
    "approval",
    "saved-state",
    "cancel",
    "recovery",
    "ending-tools",
    "stored-history",
    "long-runs",
    "context",
    "model-settings",
    "streamed-text",
    "structured-results",
  ],
  exact: [],
  design: { swarm: { broken_turn: "kept" } }, // The checkpointer saves each step
  build,
});
