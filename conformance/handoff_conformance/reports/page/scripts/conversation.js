// A run's diagram, and the request that is chosen in it, beside the snapshot's or the second build's.

import { alone, messageRow, pairedRows, requestRows, sideBySide } from "./compare.js";
import { diagram, named } from "./diagram.js";
import { card, folded, h } from "./dom.js";

export const levelOf = (finding) => ("known" in finding ? "known" : finding.level);

/** Token by token, since parsing would change numbers and the order of keys, which may be the very fault. */
function indented(body) {
  try {
    JSON.parse(body);
  } catch {
    return body;
  }
  let depth = 0;
  const line = () => `\n${"  ".repeat(Math.min(depth, 40))}`;
  return body.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    if (["{", "[", ","].includes(token)) return token + line();
    if (["}", "]"].includes(token)) return line() + token;
    return token === ":" ? ": " : token.trim();
  });
}

/** Each request that either side has, by name. This run's come first, in order. */
function exchanges(result) {
  const all = new Map();
  for (const [index, { name, request }] of named(result.transcript.requests).entries()) {
    all.set(name, { own: request, raw: result.raw?.[index], pairs: result.pairs.requests[index] });
  }
  for (const { name, request } of named((result.expected ?? result.other)?.requests ?? [])) {
    all.set(name, { ...all.get(name), counterpart: request });
  }
  return all;
}

const rowsOf = (result, { own, counterpart }) => [own, counterpart].map((each) => requestRows(each, !result.expected));

function messagesView(result, sides, [own, counterpart], pairs) {
  if (!result.expected && !result.other) return alone("Messages", Object.values(own).flat());
  const rows = pairedRows(own, counterpart, pairs);
  return sideBySide(sides, result.expected ? rows.map((pair) => pair.toReversed()) : rows);
}

/** By request name, worst first: the level of its worst finding, or else that it differs from its counterpart. */
function statusesOf(result, all) {
  const names = [...all.keys()];
  const statuses = new Map();
  const note = (name, status) => name === undefined || statuses.has(name) || statuses.set(name, status);
  for (const level of ["fail", "warn", "known"]) {
    for (const finding of result.findings.filter((each) => levelOf(each) === level))
      note(names[finding.request], level);
  }
  for (const [name, exchange] of result.expected || result.other ? all : []) {
    const [own, counterpart] = rowsOf(result, exchange).map((side) => JSON.stringify(side));
    if (own !== counterpart && !exchange.own?.unsettled) note(name, "differs");
  }
  return statuses;
}

function diagrams({ transcript, other }, sides, statuses, choose) {
  const [first, second] = [transcript, other].map((each) => each && diagram(each, statuses, choose));
  if (!second || first.isEqualNode(second)) return first;
  return [h("h4", `− ${sides[0]}`), first, h("h4", `+ ${sides[1]}`), second];
}

/** The view, and a function that opens a request by its index. */
export function conversation(result, sides) {
  const all = exchanges(result);
  const statuses = statusesOf(result, all);
  const chosen = h("section.card", { id: "request", tabindex: -1 });
  const choose = (name) => {
    const { own, pairs, raw = "" } = all.get(name);
    const about = own ? `turn ${own.turn} · ${own.provider}` : `only in ${sides[result.expected ? 0 : 1]}`;
    const messages = messagesView(result, sides, rowsOf(result, all.get(name)), pairs);
    chosen.replaceChildren(
      h("header", h("h3", name), h("span.quiet", about)),
      messages,
      folded("Raw request", indented(raw)),
    );
    for (const button of calls.querySelectorAll("[data-request]")) button.ariaPressed = button.dataset.request === name;
  };
  const link = (name) => h("button.link", { type: "button", "data-request": name, onclick: () => choose(name) }, name);
  const unsent = result.expected ? [...all.keys()].filter((name) => !all.get(name).own) : [];
  const calls = card(
    "Who called whom",
    diagrams(result, sides, statuses, choose),
    unsent.length && h("p.unsent", "Expected, and never sent: ", unsent.map(link)),
  );
  choose([...statuses.keys(), ...all.keys()][0]);
  const open = (index) => {
    choose([...all.keys()][index]);
    chosen.focus();
  };
  return { view: h("div.conversation", calls, chosen), open };
}

export function rewriteView(result, sides) {
  const rows = (side) => (side?.messages ?? []).map((message) => messageRow(message, !result.expected));
  const both = [result.transcript, result.expected ?? result.other].map((side) => ({ messages: rows(side) }));
  return card("The neutral rewrite", messagesView(result, sides, both, result.pairs));
}
