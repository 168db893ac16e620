/** The spec's names and fixed texts. */
import type { Agent, Manager } from "../../drivers/typescript/handoff-kit.mjs";
import type { Offer } from "./chat.ts";

/** All that sets a graph's hand-offs apart from a swarm's. */
export interface Style {
  toolName(target: string): string;
  routed(target: string): string;
  passedOver(target: string): string;
  neutralHistory: boolean;
  fallsThrough: boolean;
  keepsActiveMember: boolean;
}

export const STYLES: Record<"graph" | "swarm", Style> = {
  graph: {
    toolName: (target) => `transfer_to_${target.replace(/[^A-Za-z0-9_-]/gu, "_")}`,
    routed: (target) => `Handed off to ${target}.`,
    passedOver: () => "Ignored: only the first transfer in a turn routes.",
    neutralHistory: true,
    fallsThrough: true,
    keepsActiveMember: false,
  },
  swarm: {
    toolName: (target) => `transfer_to_${identifier(target)}`,
    routed: (target) => `Successfully transferred to ${target}`,
    passedOver: (target) => `Not executed: the conversation was handed off to ${target}.`,
    neutralHistory: false,
    fallsThrough: false,
    keepsActiveMember: true,
  },
};

function identifier(name: string): string {
  const words = name.toLowerCase().match(/[a-z0-9]+/g);
  if (!words) throw new Error(`The name "${name}" has no letter or digit from which to make a tool name.`);
  return words.join("_");
}

export function transferOffer(target: string, style: Style): Offer {
  return {
    name: style.toolName(target),
    description: `Hand the conversation to ${target}.`,
    parameters: { type: "object", properties: {} },
  };
}

export function delegationOffer(worker: string): Offer {
  return {
    name: `delegate_to_${identifier(worker)}`,
    description: `Give ${worker} a task and get its answer.`,
    parameters: { type: "object", properties: { task: { type: "string" } }, required: ["task"] },
  };
}

/** What follows a lead's instructions. */
export function roster(workers: (Agent | Manager)[]): string {
  if (!workers.length) return "";
  const lines = workers.map(({ name, description = "" }) => {
    const words = description.match(/\P{White_Space}+/gu) ?? [];
    return `- ${identifier(name)}: ${words.join(" ")}`;
  });
  return ["\n\nAvailable workers:", ...lines].join("\n");
}

/** One pass, so that a placeholder inside a value stays. */
export function render(instructions: string, inputs: Map<string, string>): string {
  return instructions.replace(/\{\{(\w+)\}\}/g, (placeholder, name) => inputs.get(name) ?? placeholder);
}
