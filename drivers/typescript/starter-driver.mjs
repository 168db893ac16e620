// @ts-check
// A driver for handoff-conformance: it creates each team with your SDK, and runs its turns.
//
// As written it passes, on a toy SDK that knows only single agents. Put your SDK in its place, and declare
// more kinds, providers and features as you map them. To import TypeScript source, run it with `node --import tsx`.

// First, so that nothing after it can reach the network.
import { callTool, serve, textOf, Unsupported } from "./handoff-kit.mjs";

/** @import { Agent } from "./handoff-kit.mjs" */

serve({
  name: "my-sdk",
  packages: [], // your SDK's packages, so that reports give their versions
  kinds: ["agent"], // agent, graph, swarm, manager, flow
  providers: ["openai-chat"],
  features: [],
  exact: [], // the kinds for which your SDK follows the spec's own wording

  // Create `team` with your SDK. Each agent's client must use its own `model.base_url`, with retries off.
  build(team) {
    if (team.kind !== "agent") throw new Unsupported(team.kind);
    return { run: async (turn) => ({ output: await runAgent(team, textOf(turn.user)) }) };
  },
});

/**
 * The toy SDK: replace it with yours.
 * @param {Agent} agent
 * @param {string} user
 */
async function runAgent(agent, user) {
  /** @type {object[]} */
  const messages = [
    { role: "system", content: agent.instructions },
    { role: "user", content: user },
  ];
  for (let calls = 0; calls < 25; calls++) {
    const reply = await ask(agent, messages);
    if (!reply.tool_calls?.length) return reply.content ?? "";
    messages.push(reply);
    for (const { id, function: called } of reply.tool_calls) {
      const tool = agent.tools.find(({ name }) => name === called.name);
      const content = tool
        ? await callTool(tool, JSON.parse(called.arguments || "{}")).catch(String)
        : `Error: there is no tool named ${called.name}.`;
      messages.push({ role: "tool", tool_call_id: id, content });
    }
  }
  throw new Error("Too many model calls.");
}

/**
 * @param {Agent} agent
 * @param {object[]} messages
 * @returns {Promise<any>}
 */
async function ask({ model, tools }, messages) {
  const functions = tools.map(({ url, ...tool }) => ({ type: "function", function: tool }));
  const response = await fetch(`${model.base_url}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ model: model.id, messages, tools: functions.length ? functions : undefined }),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return JSON.parse(text).choices[0].message;
}
