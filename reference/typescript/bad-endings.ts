/** A reply that is cut off or refused fails its turn or task, so that nobody takes a part of an answer for the whole. */
import type { AIMessage } from "@langchain/core/messages";

/** Where each client puts the provider's reason for ending a reply, and the reasons that are bad. */
const REASON_FIELDS = ["finish_reason", "finishReason", "status", "stop_reason", "stopReason"];
const BAD_REASONS = [
  "length",
  "incomplete",
  "max_tokens",
  "MAX_TOKENS",
  "refusal",
  "content_filter",
  "content_filtered",
  "SAFETY",
];

export function checkEnding({ content, additional_kwargs, response_metadata }: AIMessage): void {
  const fields: Record<string, unknown> = { ...additional_kwargs, ...response_metadata };
  Object.assign(fields, fields.messageStop);
  const reason = REASON_FIELDS.map((field) => String(fields[field])).find((each) => BAD_REASONS.includes(each));
  if (reason) throw new Error(`The model's reply ended with ${reason}.`);
  if (fields.refusal || (Array.isArray(content) && content.some(({ type }) => type === "refusal"))) {
    throw new Error("The model refused to answer.");
  }
}
