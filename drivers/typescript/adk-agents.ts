/** Teams in Google's ADK. A graph or swarm is a tree of sub-agents, a worker an `AgentTool`, a flow a sequence. */
import * as kit from "./handoff-kit.mjs";
import * as adk from "@google/adk";
import { callbacks } from "./adk-callbacks.ts";
import { LocalGemini } from "./adk-content.ts";
import { once, workersOf } from "./bookkeeping.ts";

type Options = Partial<adk.LlmAgentConfig>;

/** Where the session's state holds a turn's context. */
export const CONTEXT_KEY = "run_context";

export const stateKey = (port: string) => port.replace(/\W/g, "_");

function toolFrom(spec: kit.Tool) {
  const { name, description, parameters, approval: requireConfirmation } = spec;
  async function execute(args: unknown, context?: adk.Context) {
    const result = await kit.callTool(spec, args, context?.state.get(CONTEXT_KEY));
    if (spec.ends_run && context) context.actions.skipSummarization = true;
    return result;
  }
  return new adk.FunctionTool({ name, description, parameters, requireConfirmation, execute });
}

function configFrom({ reasoning, settings }: kit.Model) {
  return {
    ...(reasoning && { thinkingConfig: { includeThoughts: true } }),
    ...(settings && { temperature: settings.temperature, maxOutputTokens: settings.max_tokens }),
  };
}

/** Makes one team's agents, and notes what `build` must declare of them. */
export class Agents {
  readonly declared = {
    calls: Object.create(null) as NonNullable<kit.Built["calls"]>, // An agent may be named `__proto__`
    answers: {} as NonNullable<kit.Built["answers"]>,
    edges: [] as [string, string][],
    keeps_turn: [] as string[],
  };
  readonly #worker = once((team) => this.from(team));

  from(team: kit.Team, options: Options = {}): adk.BaseAgent {
    if (team.kind === "flow") return this.#sequence(team);
    if ("members" in team) return this.#tree(team, options);
    const [{ name, instructions, model, tools, output_schema }, workers] = [kit.leadOf(team), workersOf(team)];
    this.declared.calls[name] = Object.fromEntries(workers.map(({ name }) => [name, { name, task_arg: "request" }]));
    if (output_schema && tools.length + workers.length > 0)
      this.declared.answers[name] = { name: "set_model_response" };
    return new adk.LlmAgent({
      name: team.name,
      description: team.description,
      instruction: () => instructions, // In a string, ADK takes braces for placeholders
      model: new LocalGemini(model),
      generateContentConfig: configFrom(model),
      tools: [...tools.map(toolFrom), ...workers.map((each) => new adk.AgentTool({ agent: this.#worker(each) }))],
      outputSchema: output_schema,
      ...callbacks,
      ...options,
    });
  }

  /** Each member goes under the first that has an edge to it. */
  #tree({ entry, members, edges }: kit.Group, options: Options) {
    const parents = new Map<string, string | null>([[entry, null]]);
    for (const parent of parents.keys()) {
      for (const [source, target] of edges) if (source === parent && !parents.has(target)) parents.set(target, parent);
    }
    const childrenOf = (parent: string) => [...parents.keys()].filter((name) => parents.get(name) === parent);
    const subtree = (name: string, parentKeepsTurn: boolean): adk.BaseAgent => {
      const member = members.find((each) => each.name === name) as kit.Team;
      // A member also reaches its parent and its peers, and keeps the next turn, unless it has an output schema.
      const [parent, isTyped] = [parents.get(name), Boolean(kit.leadOf(member).output_schema)];
      const others = parent && !isTyped ? [parent, ...childrenOf(parent).filter((peer) => peer !== name)] : [];
      const keepsTurn = parentKeepsTurn && !isTyped;
      const subAgents = childrenOf(name).map((child) => subtree(child, keepsTurn));
      const agent = this.from(member, { ...(parent ? {} : options), subAgents });
      for (const target of [...childrenOf(name), ...others]) this.#declareTransfer(member, target);
      if (keepsTurn) this.declared.keeps_turn.push(name);
      return agent;
    };
    return subtree(entry, true);
  }

  #declareTransfer(source: kit.Team, target: string) {
    const [{ calls, edges }, caller] = [this.declared, kit.leadOf(source).name];
    calls[caller] = { ...calls[caller], [target]: { name: "transfer_to_agent", args: { agentName: target } } };
    edges.push([source.name, target]);
  }

  /** Data passes through the session's state: a step's `outputKey` writes it, and a `{placeholder}` reads it. */
  #sequence({ name, steps, data = [] }: kit.Flow) {
    const sources = new Map(data.map(([source, target]) => [target, source]));
    const subAgents = steps.map((step) => {
      const { instructions, inputs = [], outputs = [] } = kit.entryOf(step);
      const placeholder = (written: string, input: string) =>
        inputs.includes(input) ? `{${stateKey(sources.get(`${step.name}.${input}`) ?? input)}}` : written;
      return this.from(step, {
        ...(inputs.length > 0 && { instruction: instructions.replace(/\{\{([^{}]+)\}\}/g, placeholder) }),
        outputKey: outputs[0] && stateKey(`${step.name}.${outputs[0]}`),
      });
    });
    return new adk.SequentialAgent({ name, subAgents });
  }
}
