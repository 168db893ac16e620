/**
 * An agent with an output schema answers by calling a tool, which every provider takes beside other tools.
 *
 * The call is stored as a plain reply. So it needs no result, and a later agent meets no call to a tool that it lacks.
 */
import type { Action } from "./actions.ts";
import type { JsonSchema } from "./description.ts";
import type { Message } from "./messages.ts";
import { ANSWER_TOOL, answerOffer, type Style } from "./wording.ts";

/** Its call is left in a reply, and so answered, only where a hand-off has won over it. */
export function finalAnswer(schema: JsonSchema, style: Style): Action {
  return {
    ...answerOffer(schema),
    leadsTo: "its output schema",
    answer: (_call, route) => ({ content: style.passedOver(route?.target ?? "") }),
  };
}

/** The reply without its final answers, and the first of those as JSON text. */
export function splitTypedAnswer(reply: Message): { reply: Message; typedAnswer?: string } {
  const { role, content, calls = [] } = reply;
  if (!calls.length) throw new Error("The model answered in prose, and not with an object.");
  const first = calls.find(({ name }) => name === ANSWER_TOOL);
  if (!first) return { reply };
  const others = calls.filter(({ name }) => name !== ANSWER_TOOL);
  return { reply: { role, content, calls: others }, typedAnswer: JSON.stringify(first.args) };
}
