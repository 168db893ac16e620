/** The TypeScript reference. In a checkout: npm ci && node --import tsx drivers/typescript/reference-driver.ts */
import { serve } from "./handoff-kit.mjs";
import { neutralize } from "../../reference/typescript/history.ts";
import { buildTeam } from "../../reference/typescript/team.ts";

serve({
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
  ],
  build: buildTeam,
  neutralize,
});
