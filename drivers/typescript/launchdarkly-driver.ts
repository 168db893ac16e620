/**
 * LaunchDarkly's agent graphs, through `toLangGraph`. It declares the rewrite if the installed build has one.
 * This project does not install that SDK: run `handoff-conformance init --from launchdarkly` in its repository.
 */
import * as kit from "./handoff-kit.mjs";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { devNull } from "node:os";
import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import type { BaseMessage } from "@langchain/core/messages";
import { AsyncLocalStorageProviderSingleton as runnableContext } from "@langchain/core/singletons";
import { fromLangChain, toLangChain } from "./langchain-messages.ts";
import { stockChatModel } from "./langchain-models.ts";

// Where the OpenTelemetry SDK is installed, initClient aims an exporter at LaunchDarkly, whatever client it is given.
process.env.OTEL_TRACES_SAMPLER = "always_off";
// The SDK loads .env, which would bring back the credentials that the runner withholds.
process.env.DOTENV_CONFIG_PATH = devNull;

// By name, and so without types: the SDK is not among this repository's packages.
const [SERVER, AGENTS] = ["@launchdarkly/ai-server", "@launchdarkly/ai-langchain-agents"] as [string, string];
const { initClient, resolveGraph } = await import(SERVER);
const { toLangGraph } = await import(AGENTS);

/** The package's index leaves the rewrite out, so it comes from its own module: as built, or else as source. */
async function findRewrite(): Promise<((messages: BaseMessage[]) => BaseMessage[]) | undefined> {
  const places = ["./native-graph.js", "../src/native-graph.ts"];
  const file = places.map((place) => new URL(place, import.meta.resolve(AGENTS))).find((url) => existsSync(url));
  return file && (await import(file.href)).toNeutralHistory;
}

type Context = { kind: "user"; key: string };
const GRAPH_KEY = "the graph's flag"; // Not the team's name, which a lone agent's flag has
const flags = new Map<string, unknown>();
const handoffs = new Map<string, kit.Event[]>(); // By context, of which each run has its own
await initClient({
  variation: async (key: string) => flags.get(key),
  track(event: string, context: Context, data: { configKey: string }) {
    if (event !== "$ld:ai:graph:handoff_success") return;
    handoffs.get(context.key)?.push({ type: "handoff", source: data.configKey });
  },
});

/** Notes whether LangGraph started. */
class GraphWatch extends BaseCallbackHandler {
  name = "graph-watch";
  override awaitHandlers = true;
  hasStarted = false;

  override handleChainStart() {
    this.hasStarted = true;
  }
}

function nodeFlag({ model, instructions, tools }: kit.Agent) {
  const configs = tools.map(({ url, ...tool }) => [tool.name, { type: "function", ...tool }]);
  return {
    _ldMeta: { enabled: true },
    model: { name: model.id },
    provider: { name: model.provider },
    instructions,
    tools: Object.fromEntries(configs),
  };
}

async function build(team: kit.Team): Promise<kit.Built> {
  const agents = kit.walk(team).filter((part) => part.kind === "agent");
  const edges = team.kind === "graph" ? team.edges : [];
  const children = (name: string) => edges.filter(([source]) => source === name).map(([, key]) => ({ key }));
  const topology = Object.fromEntries(agents.map(({ name }) => [name, children(name)]));
  flags.set(GRAPH_KEY, { root: kit.entryOf(team).name, edges: topology });
  const models = new Map<string, unknown>();
  const toolHandlers: Record<string, unknown> = {};
  for (const agent of agents) {
    flags.set(agent.name, nodeFlag(agent));
    models.set(agent.name, await stockChatModel(agent.model));
    for (const tool of agent.tools) toolHandlers[tool.name] = (args: unknown) => kit.callTool(tool, args);
  }
  const modelFactory = (node: { key: string }) => models.get(node.key);

  async function run({ user }: kit.Turn) {
    const context: Context = { kind: "user", key: randomUUID() };
    const graph = toLangGraph(resolveGraph(GRAPH_KEY, { context }), { toolHandlers, modelFactory, context });
    const watch = new GraphWatch();
    handoffs.set(context.key, []);
    try {
      const { response } = await runnableContext.runWithConfig({ callbacks: [watch] }, () =>
        graph.invoke(kit.textOf(user)),
      );
      return { output: response, events: handoffs.get(context.key) };
    } catch (error) {
      // `invoke` also builds the graph, and an error before that is done is a refusal.
      throw watch.hasStarted ? error : new kit.Invalid(String(error), { cause: error });
    } finally {
      handoffs.delete(context.key);
    }
  }
  return { run };
}

const rewrite = await findRewrite();
const features: kit.Feature[] = ["concurrent", "handoff-events", "fall-through", "neutral-history"];
kit.serve({
  name: "launchdarkly",
  packages: ["@launchdarkly/ai-langchain-agents", "@launchdarkly/ai-server", "@langchain/langgraph"],
  kinds: ["agent", "graph"],
  providers: ["openai-chat", "openai-responses", "anthropic", "bedrock", "gemini"],
  features: rewrite ? [...features, "neutralize"] : features,
  build,
  neutralize: rewrite && ((messages) => rewrite(messages.map(toLangChain)).map(fromLangChain)),
});
