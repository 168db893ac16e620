/** An agent or a manager: the model is called, each call of its reply is answered in parallel, and so on. */
import {
  type Agent,
  type Call,
  callTool,
  type Manager,
  type Message,
  type Team,
  type Tool,
  Unsupported,
} from "../../drivers/typescript/handoff-kit.mjs";
import { Annotation, Command, END, Send, START, StateGraph } from "@langchain/langgraph";
import { connect, type Offer } from "./chat.ts";
import { below, type Config, emit, inSpan, pathOf } from "./events.ts";
import { isBlank, neutralize, settle } from "./history.ts";
import { delegationOffer, render, roster, STYLES, type Style, transferOffer } from "./wording.ts";

export const MAX_MODEL_CALLS = 50;
const MAX_TOOL_NAME = 64;

/** `modelCalls` counts along the chain, which a hand-off continues. */
export type Visit = { conversation: Message[]; inputs?: Map<string, string>; modelCalls?: number };
export type Ending = { joined: Message[]; output: string; handoff?: string; modelCalls: number };
type Member = (visit: Visit, config: Config) => Promise<Ending>;

/** The hand-off that a reply makes: its first transfer. */
type Route = { callId: string; target: string };

/** A tool as the model sees it, with the tool, worker or member that it leads to. */
interface Action extends Offer {
  leadsTo: string;
  handsOff?: true;
  answer(call: Call, route: Route | undefined, config: Config): string | Promise<string>;
}

const State = Annotation.Root({
  prompt: Annotation<Message[]>,
  // LangGraph applies parallel writes in the order of their Sends, so results stand in call order.
  own: Annotation<Message[]>({ reducer: (own, more) => own.concat(more), default: () => [] }),
  output: Annotation<string>,
  handoff: Annotation<string | undefined>,
  modelCalls: Annotation<number>,
});

export function asMember(team: Team, role: string): Agent | Manager {
  if (team.kind === "agent" || team.kind === "manager") return team;
  throw new Unsupported(`The ${team.kind} "${team.name}" cannot be ${role}.`);
}

export async function buildMember(
  team: Agent | Manager,
  targets: string[] = [],
  style = STYLES.swarm,
): Promise<Member> {
  const agent = team.kind === "manager" ? team.lead : team;
  const workers = team.kind === "manager" ? team.workers.map((worker) => asMember(worker, "a worker")) : [];
  const actions = byName(agent, [
    ...agent.tools.map(ordinary),
    ...(await Promise.all(workers.map((worker) => delegation(worker, style)))),
    ...targets.map((target) => transfer(target, style)),
  ]);
  const loop = await buildLoop(agent, actions);

  const visit: Member = async ({ conversation, inputs = new Map(), modelCalls = 0 }, config) => {
    const system: Message = { role: "system", content: render(agent.instructions, inputs) + roster(workers) };
    const prompt = [system, ...(style.neutralHistory ? neutralize(conversation) : conversation)];
    const { own, ...ending } = await inSpan(config, agent, (inner) => loop.invoke({ prompt, modelCalls }, inner));
    // A manager that hands off keeps all but its last reply to itself.
    const first = workers.length && ending.handoff ? own.findLastIndex(({ role }) => role === "assistant") : 0;
    return { ...ending, joined: settle(own.slice(first)) };
  };
  return team.kind === "agent" ? visit : (start, config) => inSpan(config, team, (inner) => visit(start, inner));
}

async function buildLoop(agent: Agent, actions: Map<string, Action>) {
  const ask = await connect(agent.model, [...actions.values()]);
  const refusesToolHistory = agent.model.provider === "bedrock" && !actions.size;

  async function callModel({ prompt, own, modelCalls }: typeof State.State, config: Config) {
    if (modelCalls >= MAX_MODEL_CALLS) throw new Error(`No answer after ${MAX_MODEL_CALLS} model calls.`);
    const messages = [...prompt, ...own];
    const reply = await ask(refusesToolHistory ? neutralize(messages) : messages, config);
    if (reply.content) emit(config, { type: "text", path: pathOf(config) });
    const [route] = reply.calls.flatMap((call): Route[] => {
      const action = actions.get(call.name);
      return action?.handsOff ? [{ callId: call.id, target: action.leadsTo }] : [];
    });
    return new Command({
      update: { own: [reply], output: reply.content, handoff: route?.target, modelCalls: modelCalls + 1 },
      // As text, because Send copies its payload and would lose or reinterpret some keys, such as `__proto__`.
      goto: reply.calls.map((call) => new Send("answer", { json: JSON.stringify(call), route })),
    });
  }

  async function answer({ json, route }: { json: string; route?: Route }, config: Config) {
    const call: Call = JSON.parse(json);
    const about = { path: pathOf(config), name: call.name, call_id: call.id };
    emit(config, { type: "call", ...about });
    const action = actions.get(call.name);
    const content = (await action?.answer(call, route, config)) ?? `Error: there is no tool named ${call.name}.`;
    emit(config, { type: "result", ...about });
    return new Command({ update: { own: [{ role: "tool", call_id: call.id, content }] }, goto: route ? END : "model" });
  }

  return new StateGraph(State)
    .addNode("model", callModel, { ends: ["answer", END] })
    .addNode("answer", answer, { ends: ["model", END] })
    .addEdge(START, "model")
    .compile({ name: agent.name });
}

function ordinary(tool: Tool): Action {
  return {
    ...tool,
    leadsTo: tool.name,
    answer: ({ args }) =>
      callTool(tool, args).then(
        (result) => result || "(no output)",
        (error) => `Error: ${error.message}`,
      ),
  };
}

function transfer(target: string, style: Style): Action {
  return {
    ...transferOffer(target, style),
    leadsTo: target,
    handsOff: true,
    answer: (call, route) =>
      route && route.callId !== call.id ? style.passedOver(route.target) : style.routed(target),
  };
}

async function delegation(worker: Agent | Manager, style: Style): Promise<Action> {
  const visit = await buildMember(worker);
  return {
    ...delegationOffer(worker.name),
    leadsTo: worker.name,
    async answer({ args }, route, config) {
      if (route) return style.passedOver(route.target);
      const { task } = args as { task?: unknown };
      if (typeof task !== "string" || isBlank(task)) return "Error: the task is empty.";
      try {
        const { output } = await visit({ conversation: [{ role: "user", content: task }] }, below(config, worker.name));
        return isBlank(output) ? "(no answer)" : output;
      } catch (error) {
        console.error(error); // The lead is not told the cause, which may hold the worker's private traffic
        return `Error: ${worker.name} could not finish the task.`;
      }
    },
  };
}

function byName(agent: Agent, actions: Action[]): Map<string, Action> {
  const named = new Map<string, Action>();
  for (const action of actions) {
    const { name, leadsTo } = action;
    const rival = named.get(name);
    if (rival)
      throw new Error(`"${agent.name}" would have one tool, ${name}, for "${rival.leadsTo}" and "${leadsTo}".`);
    if (name.length > MAX_TOOL_NAME) {
      throw new Error(`The tool of "${agent.name}" for "${leadsTo}" needs a name of over ${MAX_TOOL_NAME} characters.`);
    }
    named.set(name, action);
  }
  return named;
}
