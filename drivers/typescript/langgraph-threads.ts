/** A conversation as a LangGraph thread: a run's config, and the checkpoints as text. */
import type * as kit from "./handoff-kit.mjs";
import { deserialize, serialize } from "node:v8";
import type { MemorySaver } from "@langchain/langgraph";

/** A model call takes two steps: the model's node, and then the tools'. */
export function configFor({ conversation, step_limit: limit }: kit.Turn | kit.Resumption) {
  return { configurable: { thread_id: conversation }, ...(limit && { recursionLimit: 2 * limit }) };
}

/** The rows that a database would hold. LangGraph has serialized them already. */
export function dump({ storage, writes }: MemorySaver) {
  return serialize({ storage, writes }).toString("base64");
}

export function load(checkpointer: MemorySaver, state: string) {
  Object.assign(checkpointer, deserialize(Buffer.from(state, "base64")));
}
