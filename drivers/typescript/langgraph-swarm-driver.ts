/** Driver for @langchain/langgraph-swarm, with stock chat clients and `createReactAgent`, the one agent it supports. */
import * as kit from "./handoff-kit.mjs";
import { tool } from "@langchain/core/tools";
import { MemorySaver } from "@langchain/langgraph";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { createHandoffTool, createSwarm } from "@langchain/langgraph-swarm";
import { toLangChain } from "../../reference/typescript/chat.ts";
import { stockChatModel } from "../../reference/typescript/models.ts";

function toolFrom(spec: kit.Tool) {
  const { name, description, parameters } = spec;
  return tool((args) => kit.callTool(spec, args), { name, description, schema: parameters });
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
  const swarm = createSwarm({ agents, defaultActiveAgent: entry }).compile({ checkpointer: new MemorySaver() });

  async function run({ conversation, user, history = [], stream }: kit.Turn): Promise<kit.Outcome> {
    const messages = [...history, { role: "user", content: user } as const].map(toLangChain);
    const config = { configurable: { thread_id: conversation } };
    if (stream) {
      for await (const _ of await swarm.stream({ messages }, { ...config, streamMode: "messages", subgraphs: true }));
    }
    const state = stream ? (await swarm.getState(config)).values : await swarm.invoke({ messages }, config);
    return { output: state.messages.at(-1).text };
  }

  return { run, calls };
}

kit.serve({
  name: "@langchain/langgraph-swarm",
  packages: ["langgraph-swarm", "langgraph", "core", "openai", "anthropic", "aws", "google-genai"].map(
    (name) => `@langchain/${name}`,
  ),
  kinds: ["swarm"],
  providers: ["openai-chat", "openai-responses", "anthropic", "bedrock", "gemini"],
  features: ["stream", "images", "history", "turns", "concurrent"],
  exact: [],
  build,
});
