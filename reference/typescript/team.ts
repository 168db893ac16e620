/** The spec on LangGraph, in TypeScript. A built team keeps its conversations and runs one turn at a time of each. */
import type { Built, Event, Team, Turn } from "../../drivers/typescript/handoff-kit.mjs";
import { Annotation, START, StateGraph } from "@langchain/langgraph";
import { buildFlow, portsOf } from "./flow.ts";
import { buildRunner, type Finish, type Start } from "./group.ts";
import { settle } from "./history.ts";
import { MAX_MODEL_CALLS } from "./member.ts";

const State = Annotation.Root({ start: Annotation<Start>, finish: Annotation<Finish> });

export async function buildTeam(team: Team): Promise<Built> {
  const runner = await (team.kind === "flow" ? buildFlow(team) : buildRunner(team));
  const root = new StateGraph(State)
    .addNode("team", async ({ start }, config) => ({ finish: await runner(start, config) }))
    .addEdge(START, "team")
    .compile();
  const conversations = new Map<string, Finish>();
  const steps = team.kind === "flow" ? team.steps : [];

  async function run(turn: Turn) {
    const last = conversations.get(turn.conversation);
    const start: Start = {
      conversation: [
        ...(last?.conversation ?? []),
        ...settle(turn.history ?? []),
        { role: "user", content: turn.user },
      ],
      active: last?.active,
      inputs: team.kind === "flow" ? new Map(Object.entries(turn.inputs ?? {})) : undefined,
    };
    const stream = await root.stream(
      { start },
      {
        // Asking for "messages" is what makes the clients stream. Their own `streaming` option downloads a tokenizer.
        streamMode: turn.stream ? ["custom", "updates", "messages"] : ["custom", "updates"],
        // Never the first limit to be met: a model call takes two supersteps, and a flow step one.
        recursionLimit: 2 * (MAX_MODEL_CALLS + 1) + steps.length,
      },
    );
    const events: Event[] = [];
    let output = "";
    for await (const [mode, chunk] of stream) {
      if (mode === "custom") events.push(chunk);
      if (mode === "updates" && chunk.team?.finish) {
        conversations.set(turn.conversation, chunk.team.finish);
        output = chunk.team.finish.output;
      }
    }
    return { output, events };
  }

  return { run, ports: steps.length ? Object.fromEntries(steps.map((step) => [step.name, portsOf(step)])) : undefined };
}
