/** Driver for Strands Agents. */
import * as kit from "./handoff-kit.mjs";
import * as strands from "@strands-agents/sdk";
import { MultiAgentHandoffEvent } from "@strands-agents/sdk/multiagent";
import { InMemoryStorage } from "@strands-agents/sdk/storage";
import { cancellation } from "./bookkeeping.ts";
import { declarationsOf, teamFrom } from "./strands-agents.ts";
import { blocksFrom } from "./strands-models.ts";

const textOf = (blocks: strands.ContentBlock[]) =>
  blocks.map((each) => (each.type === "textBlock" ? each.text : "")).join("");

const pausedAt = (interrupts: strands.Interrupt[]) =>
  interrupts.map(({ id, name, reason }) => ({ id, tool: name, args: reason }));

type Input = ReturnType<typeof blocksFrom> | strands.InterruptResponseContent[];

async function askAgent(agent: strands.Agent, input: Input, cancelSignal: AbortSignal): Promise<kit.Outcome> {
  const { interrupts, structuredOutput, lastMessage } = await agent.invoke(input, { cancelSignal });
  if (interrupts?.length) return { paused: pausedAt(interrupts) };
  return { output: structuredOutput ? JSON.stringify(structuredOutput) : textOf(lastMessage.content), events: [] };
}

async function askSwarm(swarm: strands.Swarm, input: Input, cancelSignal: AbortSignal): Promise<kit.Outcome> {
  const events: kit.Event[] = [];
  const unhook = swarm.addHook(MultiAgentHandoffEvent, ({ source, targets: [target] }) => {
    events.push({ type: "handoff", source, target });
  });
  const { status, interrupts, content, error, results } = await swarm.invoke(input, { cancelSignal }).finally(unhook);
  if (interrupts?.length) return { paused: pausedAt(interrupts), events };
  if (status !== "COMPLETED") throw error ?? results.at(-1)?.error ?? new Error(status);
  return { output: textOf(content), events };
}

/** What a database would hold. */
async function dump(storage: InMemoryStorage) {
  const read = async (key: string) => [key, Buffer.from((await storage.read(key)) ?? []).toString("base64")];
  return JSON.stringify(await Promise.all((await storage.list("")).map(read)));
}

async function load(storage: InMemoryStorage, state: string) {
  for (const [key, data] of JSON.parse(state)) await storage.write(key, Buffer.from(data, "base64"));
}

async function build(team: kit.Team): Promise<kit.Built> {
  const conversationOf = await kit.perConversation(() => {
    const storage = new InMemoryStorage(); // The session manager restores a team from here when the team first runs
    return { storage, own: teamFrom(team, new strands.SessionManager({ storage })) };
  });
  const { cancel, cancellable } = cancellation();
  const play = (input: Input, turn: kit.Turn | kit.Resumption) =>
    cancellable(turn, async (signal) => {
      const { own, storage } = await conversationOf(turn);
      if (turn.state) await load(storage, turn.state);
      const outcome = await (own instanceof strands.Swarm
        ? askSwarm(own, input, signal)
        : askAgent(own, input, signal));
      return "paused" in outcome || turn.store ? { ...outcome, state: await dump(storage) } : outcome;
    });
  const answerTo = ({ id, approved }: kit.Resumption["decisions"][number]) =>
    new strands.InterruptResponseContent({ interruptId: id, response: approved });
  return {
    ...declarationsOf(team),
    run: (turn) => play(blocksFrom(turn.user), turn),
    resume: (resumption) => play(resumption.decisions.map(answerTo), resumption),
    cancel,
  };
}

const swarm = {
  edges: "own",
  carries: "message",
  answer: "tool",
  next_turn: "entry",
  earlier_turns: "dropped",
} as const;

kit.serve({
  name: "@strands-agents/sdk",
  packages: ["@strands-agents/sdk", "openai", "@anthropic-ai/sdk", "@google/genai"],
  kinds: ["agent", "graph", "swarm", "manager"],
  providers: ["openai-chat", "openai-responses", "anthropic", "bedrock", "gemini"],
  features: [
    ...(["images", "turns", "concurrent", "handoff-events", "nested-managers", "manager-members"] as const),
    ...(["approval", "saved-state", "cancel", "recovery", "typed-answers"] as const),
    ...(["stored-history", "long-runs"] as const), // Neither an agent nor a swarm has a step limit by default
  ],
  exact: [],
  design: { graph: swarm, swarm, manager: { silent_worker: "nothing" } },
  build,
});
