/** A tool with `ends_run` gives its agent's answer. The loop still answers every call of that reply before it ends. */
import type { Tool } from "./description.ts";
import { type Message, textOf } from "./messages.ts";

/** The first result of an ending tool. One that failed or was rejected ends nothing: the model hears of it. */
export function answerAmong(results: Message[], tools: Tool[]): string | undefined {
  const ending = results.find(
    ({ name, failed }) => !failed && tools.some((tool) => tool.name === name && tool.ends_run),
  );
  return ending && textOf(ending.content);
}
