/** LaunchDarkly's agent graphs, through `toLangGraph`. The SDK is not among this repository's dependencies. */
import { type Agent, callTool, type Event, type Group, Invalid, serve, textOf } from "./handoff-kit.mjs";
import { randomUUID } from "node:crypto";
import { stockChatModel } from "../../reference/typescript/models.ts";

// Where the OpenTelemetry SDK is installed, initClient aims an exporter at LaunchDarkly, whatever client it is given.
process.env.OTEL_TRACES_SAMPLER = "always_off";

const packages = ["@launchdarkly/ai-server", "@launchdarkly/ai-langchain-agents"];
const [{ initClient, resolveGraph }, { toLangGraph }] = await Promise.all(packages.map((name) => import(name)));

type Context = { kind: "user"; key: string };
const flags = new Map<string, unknown>();
const tracked = new Map<string, { name: string; source: string }[]>(); // By context, of which each run has its own
await initClient({
  variation: async (key: string) => flags.get(key),
  track: (name: string, context: Context, data: { configKey: string }) =>
    tracked.get(context.key)?.push({ name, source: data.configKey }),
});

function nodeFlag({ model, instructions, tools }: Agent) {
  const configs = tools.map(({ url, ...tool }) => [tool.name, { type: "function", ...tool }]);
  return {
    _ldMeta: { enabled: true },
    model: { name: model.id },
    provider: { name: model.provider },
    instructions,
    tools: Object.fromEntries(configs),
  };
}

serve({
  name: "launchdarkly",
  packages: [...packages, "@langchain/langgraph"],
  kinds: ["graph"],
  providers: ["openai-chat", "openai-responses", "anthropic", "bedrock", "gemini"],
  features: ["concurrent", "handoff-events", "fall-through", "neutral-history"],
  async build(team) {
    const { name, entry, members, edges } = team as Group;
    const agents = members as Agent[];
    const children = (agent: Agent) => edges.filter(([source]) => source === agent.name).map(([, key]) => ({ key }));
    flags.set(name, { root: entry, edges: Object.fromEntries(agents.map((agent) => [agent.name, children(agent)])) });
    const models = new Map<string, unknown>();
    const toolHandlers: Record<string, unknown> = {};
    for (const agent of agents) {
      flags.set(agent.name, nodeFlag(agent));
      models.set(agent.name, await stockChatModel(agent.model));
      for (const tool of agent.tools) toolHandlers[tool.name] = (args: unknown) => callTool(tool, args);
    }
    const modelFactory = (node: { key: string }) => models.get(node.key);

    return {
      async run({ user }) {
        const context: Context = { kind: "user", key: randomUUID() };
        tracked.set(context.key, []);
        const sent = (event: string) =>
          tracked.get(context.key)?.filter((each) => each.name === `$ld:ai:graph:${event}`) ?? [];
        try {
          const graph = toLangGraph(resolveGraph(name, { context }), { toolHandlers, modelFactory, context });
          const { response } = await graph.invoke(textOf(user));
          return {
            output: response,
            events: sent("handoff_success").map(({ source }): Event => ({ type: "handoff", source })),
          };
        } catch (error) {
          // `invoke` also builds the graph, and tracks a failure only once that is done.
          throw sent("invocation_failure").length ? error : new Invalid(String(error), { cause: error });
        } finally {
          tracked.delete(context.key);
        }
      },
    };
  },
});
