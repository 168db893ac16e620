/** The TypeScript reference. In a checkout: npm ci && node --import tsx drivers/typescript/reference-driver.ts */
import * as kit from "./handoff-kit.mjs";
import { type Agent, type Team, type Tool, Unsupported } from "../../reference/typescript/description.ts";
import { portsOf } from "../../reference/typescript/flow.ts";
import { neutralize } from "../../reference/typescript/history.ts";
import { buildTeam } from "../../reference/typescript/team.ts";
import { ANSWER_TOOL } from "../../reference/typescript/wording.ts";
import { stockChatModel } from "./langchain-models.ts";

/** `made` has the teams so far by definition, so that a worker of two managers is one object. */
function teamFrom(spec: kit.Team, made: Map<string, Team>): Team {
  const definition = JSON.stringify(spec);
  const team = made.get(definition) ?? convert(spec, (child) => teamFrom(child, made));
  made.set(definition, team);
  return team;
}

function toolFrom(spec: kit.Tool): Tool {
  return {
    ...spec,
    run(args, { context, path }) {
      kit.observe("tool-caller", { tool: spec.name, path });
      return kit.callTool(spec, args, context);
    },
  };
}

function convert(spec: kit.Team, childFrom: (child: kit.Team) => Team): Team {
  switch (spec.kind) {
    case "agent":
      return {
        ...spec,
        model: { provider: spec.model.provider, newClient: () => stockChatModel(spec.model) },
        tools: spec.tools.map(toolFrom),
      };
    case "manager":
      return { ...spec, lead: childFrom(spec.lead) as Agent, workers: spec.workers.map(childFrom) };
    case "flow":
      return { ...spec, steps: spec.steps.map(childFrom) };
    default:
      return { ...spec, members: spec.members.map(childFrom) };
  }
}

async function build(spec: kit.Team): Promise<kit.Built> {
  const team = teamFrom(spec, new Map());
  const { run, resume, cancel } = await buildTeam(team).catch((error) => {
    throw error instanceof Unsupported ? new kit.Unsupported(error.message) : error;
  });
  const typed = kit.walk(spec).filter((part) => "output_schema" in part);
  return {
    run,
    resume: ({ state = "", ...rest }) => resume({ state, ...rest }),
    cancel: ({ conversation }) => cancel(conversation),
    ports: team.kind === "flow" ? Object.fromEntries(team.steps.map((step) => [step.name, portsOf(step)])) : undefined,
    answers: typed.length ? Object.fromEntries(typed.map(({ name }) => [name, { name: ANSWER_TOOL }])) : undefined,
  };
}

kit.serve({
  name: "reference",
  packages: ["langgraph", "core", "openai", "anthropic", "aws", "google-genai"].map((name) => `@langchain/${name}`),
  kinds: ["agent", "graph", "swarm", "manager", "flow"],
  providers: ["openai-chat", "openai-responses", "anthropic", "bedrock", "gemini"],
  features: [
    "stream",
    "images",
    "history",
    "turns",
    "concurrent",
    "spans",
    "handoff-events",
    "delegation-events",
    "fall-through",
    "neutral-history",
    "neutralize",
    "manager-members",
    "nested-managers",
    "ports",
    "approval",
    "worker-approval",
    "saved-state",
    "cancel",
    "recovery",
    "typed-answers",
    "ending-tools",
    "shared-workers",
    "stored-history",
    "long-runs",
    "context",
    "model-settings",
    "streamed-text",
    "structured-results",
    "open-decisions",
  ],
  build,
  neutralize,
});
