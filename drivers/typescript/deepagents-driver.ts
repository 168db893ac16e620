/** Driver for deepagents. Workers are subagents, behind the one tool `task`. It makes the Python driver's choices. */
import * as kit from "./handoff-kit.mjs";
import { ChatAnthropic } from "@langchain/anthropic";
import { type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { Command, type Interrupt, MemorySaver } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { type CompiledSubAgent, createDeepAgent, type SubAgent } from "deepagents";
import { createMiddleware, type HITLRequest, providerStrategy, tool } from "langchain";
import { cancellation, workersOf } from "./bookkeeping.ts";
import { toLangChain } from "./langchain-messages.ts";
import { namedAgent } from "./langgraph-observers.ts";
import { configFor, dump, load } from "./langgraph-threads.ts";
import { optionsFor, runTool, STREAM, shownText } from "./langgraph-turns.ts";

/** The same classes and options as in the Python driver. */
function modelFrom({ provider, id: model, base_url: url, api_key: apiKey, reasoning, settings }: kit.Model) {
  const common = { model, apiKey, maxRetries: 0, temperature: settings?.temperature, maxTokens: settings?.max_tokens };
  if (provider === "anthropic") {
    const thinking = reasoning ? ({ type: "adaptive" } as const) : undefined;
    return new ChatAnthropic({ ...common, anthropicApiUrl: url, maxTokens: common.maxTokens ?? 4096, thinking });
  }
  const options = reasoning ? ({ reasoning: { summary: "auto" } } as const) : {};
  return new ChatOpenAI({ ...common, ...options, configuration: { baseURL: url }, useResponsesApi: true });
}

function toolFrom(spec: kit.Tool) {
  const { name, description, parameters: schema, ends_run: returnDirect } = spec;
  const fields = { name, description, schema, returnDirect };
  return tool((args, config) => runTool(spec, args, config, namedAgent), fields);
}

/** Hooks that wrap a call add no step to the graph. */
function observerFor(owner: string) {
  return createMiddleware({
    name: "Observer",
    wrapModelCall(request, handler) {
      kit.observe("middleware-model-call", { owner, last_message: request.messages.at(-1)?.type });
      return handler(request);
    },
    wrapToolCall(request, handler) {
      kit.observe("middleware-tool-call", { owner, tool: request.toolCall.name });
      return handler(request);
    },
  });
}

function fieldsOf({ name, model, instructions, tools, output_schema: schema }: kit.Agent) {
  const gated = tools.filter(({ approval }) => approval).map(({ name }) => [name, true] as const);
  return {
    name,
    model: modelFrom(model),
    systemPrompt: instructions,
    tools: tools.map(toolFrom),
    middleware: [observerFor(name)],
    ...(gated.length > 0 && { interruptOn: Object.fromEntries(gated) }),
    ...(schema && { responseFormat: providerStrategy({ type: "object", title: "Answer", ...schema }) }),
  };
}

/** A plain subagent can have no subagents, so a nested manager is passed as a finished agent. */
function subagentFrom(worker: kit.Team): SubAgent | CompiledSubAgent {
  const { name, description = "" } = worker as kit.Agent | kit.Manager;
  if (worker.kind === "manager") return { name, description, runnable: agentFrom(worker) };
  return { description, ...fieldsOf(kit.leadOf(worker)) };
}

function agentFrom(team: kit.Team, checkpointer?: MemorySaver) {
  return createDeepAgent({ ...fieldsOf(kit.leadOf(team)), subagents: workersOf(team).map(subagentFrom), checkpointer });
}

function callsOf(team: kit.Team) {
  const callTo = ({ name }: kit.Team) => [
    name,
    { name: "task", args: { subagent_type: name }, task_arg: "description" },
  ];
  const managers = kit.walk(team).filter((part) => part.kind === "manager");
  return Object.fromEntries(managers.map(({ lead, workers }) => [lead.name, Object.fromEntries(workers.map(callTo))]));
}

function pausesIn({ id, value }: Interrupt<HITLRequest>): kit.PausedCall[] {
  return (value?.actionRequests ?? []).map(({ name, args }, index) => ({ id: `${id}/${index}`, tool: name, args }));
}

function outputOf(values: { messages: BaseMessage[]; structuredResponse?: unknown }, endingTools: string[]) {
  const { messages, structuredResponse } = values;
  if (structuredResponse) return JSON.stringify(structuredResponse);
  const lastResults = messages.slice(messages.findLastIndex((message) => !ToolMessage.isInstance(message)) + 1);
  return (lastResults.findLast(({ name = "" }) => endingTools.includes(name)) ?? messages.at(-1))?.text ?? "";
}

function build(team: kit.Team): kit.Built {
  const checkpointer = new MemorySaver();
  const agent = agentFrom(team, checkpointer);
  const endingTools = kit.leadOf(team).tools.flatMap(({ name, ends_run }) => (ends_run ? [name] : []));
  const { cancel, cancellable } = cancellation();

  async function play(input: Parameters<typeof agent.invoke>[0], turn: kit.Turn | kit.Resumption) {
    const streamed = await cancellable(turn, async (signal) => {
      const options = optionsFor(turn, signal, namedAgent);
      if (turn.stream) return shownText(await agent.stream(input, { ...options, ...STREAM }));
      await agent.invoke(input, options);
    });
    const { values, tasks } = await agent.graph.getState(configFor(turn));
    const paused = tasks.flatMap(({ result, interrupts }) => (result ? [] : interrupts.flatMap(pausesIn)));
    if (paused.length > 0) return { paused, streamed, state: dump(checkpointer) };
    return { output: outputOf(values, endingTools), streamed, state: turn.store && dump(checkpointer) };
  }

  function run(turn: kit.Turn) {
    if (turn.state) load(checkpointer, turn.state);
    const messages: kit.Message[] = [...(turn.history ?? []), { role: "user", content: turn.user }];
    return play({ messages: messages.map(toLangChain) }, turn);
  }

  function resume(resumption: kit.Resumption) {
    const isNewProcess = !checkpointer.storage[resumption.conversation];
    if (isNewProcess) load(checkpointer, resumption.state ?? "");
    const answers: Record<string, { decisions: { type: string }[] }> = {};
    for (const { id, approved } of resumption.decisions) {
      const [interrupt = ""] = id.split("/");
      answers[interrupt] ??= { decisions: [] };
      answers[interrupt].decisions.push({ type: approved ? "approve" : "reject" });
    }
    return play(new Command({ resume: answers }), resumption);
  }

  return { run, resume, cancel, calls: callsOf(team) };
}

kit.serve({
  name: "deepagents",
  packages: [
    "deepagents",
    "langchain",
    "@langchain/core",
    "@langchain/langgraph",
    "@langchain/openai",
    "@langchain/anthropic",
  ],
  kinds: ["agent", "manager"],
  providers: ["anthropic", "openai-responses"],
  features: [
    ...(["stream", "images", "history", "turns", "concurrent", "nested-managers", "shared-workers"] as const),
    ...(["approval", "worker-approval", "saved-state", "cancel", "recovery", "typed-answers", "ending-tools"] as const),
    ...(["stored-history", "long-runs", "context", "model-settings", "streamed-text", "structured-results"] as const),
    // Not `open-decisions`: the middleware throws unless a resume decides every paused call of a reply.
  ],
  exact: [],
  build,
});
