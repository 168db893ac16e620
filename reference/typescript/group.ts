/** A graph or a swarm: one node for each member, routed by Command. */
import { Annotation, Command, END, START, StateGraph } from "@langchain/langgraph";
import { type Agent, asMember, type Group, type Manager, Unsupported } from "./description.ts";
import { type Config, emit } from "./events.ts";
import { buildMember } from "./member.ts";
import type { Message } from "./messages.ts";
import { CONTINUE, type Inputs, STYLES } from "./wording.ts";

/** What a team is given for a turn or a flow step. `active` is the member that answered last, if it is to go on. */
export type Start = { conversation: Message[]; active?: string; inputs?: Inputs };
export type Finish = { conversation: Message[]; active?: string; output: string };
export type Runner = (start: Start, config: Config) => Promise<Finish>;

const State = Annotation.Root({
  conversation: Annotation<Message[]>({ reducer: (messages, more) => messages.concat(more), default: () => [] }),
  inputs: Annotation<Inputs | undefined>,
  active: Annotation<string>,
  output: Annotation<string>,
  modelCalls: Annotation<number>,
});

async function buildGroup(group: Group): Promise<Runner> {
  const style = STYLES[group.kind];
  const names = group.members.map(({ name }) => name);
  const stranger = [group.entry, ...group.edges.flat()].find((name) => !names.includes(name));
  if (stranger) throw new Error(`The ${group.kind} "${group.name}" has no member "${stranger}".`);
  const nodeOf = (name: string) => `member_${names.indexOf(name)}`; // LangGraph reserves some names and characters

  const graph = new StateGraph(State) as StateGraph<typeof State.spec, typeof State.State, typeof State.Update, string>;
  for (const team of group.members) {
    const { name } = team;
    if (group.kind === "graph" && team.kind !== "agent") {
      throw new Unsupported(`The ${team.kind} "${name}" cannot be a member of a graph.`);
    }
    const targets = group.edges.filter(([source]) => source === name).map(([, target]) => target);
    const visit = await buildMember(asMember(team, "a member of a swarm"), targets, style);
    const child = style.fallsThrough && targets.length === 1 ? targets[0] : undefined;

    const node = async (state: typeof State.State, config: Config) => {
      const inputs = name === group.entry ? state.inputs : undefined;
      const { joined, output, handoff, byEndingTool, modelCalls } = await visit({ ...state, inputs }, config);
      if (handoff) emit(config, { type: "handoff", source: name, target: handoff });
      const next = handoff ?? (byEndingTool ? undefined : child);
      if (next && !handoff) joined.push({ role: "user", content: CONTINUE });
      const update = { conversation: joined, active: name, output, modelCalls };
      return new Command({ update, goto: next ? nodeOf(next) : END });
    };
    graph.addNode(nodeOf(name), node, { ends: [...targets.map(nodeOf), END] });
  }
  const compiled = graph
    .addConditionalEdges(START, (state) => nodeOf(state.active), names.map(nodeOf))
    .compile({ name: group.name });

  return async ({ conversation, inputs, active = group.entry }, config) => {
    const end = await compiled.invoke({ conversation, inputs, active }, config);
    return { ...end, active: style.keepsActiveMember ? end.active : undefined };
  };
}

export async function buildRunner(team: Agent | Manager | Group): Promise<Runner> {
  if ("members" in team) return buildGroup(team);
  const visit = await buildMember(team);
  return async (start, config) => {
    const { joined, output } = await visit(start, config);
    return { conversation: [...start.conversation, ...joined], output };
  };
}
