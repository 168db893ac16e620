// Messages as rows, alone or side by side. A row is {role, parts}, and a part is {kind, text}.

import { h } from "./dom.js";

const MAX_URL = 200;

const sortedKeys = (_, value) =>
  value?.constructor === Object
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
const json = (value) => JSON.stringify(value, sortedKeys);
const part = (kind, text) => ({ kind, text });

export const partsOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content);

export function messageRow(message) {
  const said = partsOf(message.content ?? "").map(({ type, text, url }) => part(type, text ?? url));
  return {
    role: message.role,
    parts: [
      message.call_id && part("note", `answers ${message.call_id}`),
      message.name && part("note", `name: ${message.name}`),
      ...said.filter(({ text }) => text),
      ...(message.calls ?? []).map((call) => part("call", `${call.name} ${json(call.args)}  (${call.id})`)),
    ].filter(Boolean),
  };
}

const toolRow = ({ name, description, parameters, ...fields }) => ({
  role: "offered",
  parts: [
    part("code", name),
    description && part("text", description),
    part("note", json(parameters)),
    Object.keys(fields).length && part("note", json(fields)),
  ].filter(Boolean),
});

/** A request from a transcript or a snapshot, as the rows of each of its sections. */
export function requestRows(request) {
  if (!request) return { system: [], messages: [], tools: [], options: [], fields: [] };
  const { parallel_tool_calls, settings, message_fields = [] } = request;
  const options = json(request.options ?? { ...settings, parallel_tool_calls });
  const fields = message_fields.map(([path, value]) => part("code", `${path}: ${json(value)}`));
  return {
    system: [{ role: "system", parts: request.system ? [part("text", request.system)] : [] }],
    messages: request.messages.map(messageRow),
    tools: request.tools.map(toolRow),
    options: options === "{}" ? [] : [{ role: "options", parts: [part("code", options)] }],
    fields: fields.length ? [{ role: "fields", parts: fields }] : [],
  };
}

/** Pairs of rows, section by section: as the runner aligned them, or else in order. Either row may be missing. */
export function pairedRows(own, other, pairs) {
  return Object.keys(own).flatMap((section) => {
    const [left, right] = [own[section], other[section]];
    const inOrder = Array.from({ length: Math.max(left.length, right.length) }, (_, index) => [index, index]);
    return (pairs?.[section]?.length ? pairs[section] : inOrder).map(([one, two]) => [left[one], right[two]]);
  });
}

/** `text`, with what lies between the ends that it shares with `other` marked. */
function marked(text, other) {
  const [a, b] = [[...text], [...other]];
  let [start, end] = [0, 0];
  while (start < a.length && a[start] === b[start]) start++;
  while (start + end < Math.min(a.length, b.length) && a.at(-1 - end) === b.at(-1 - end)) end++;
  const middle = a.slice(start, a.length - end).join("");
  return [
    a.slice(0, start).join(""),
    middle && h("mark", middle.replaceAll("\n", "↵\n")),
    a.slice(a.length - end).join(""),
  ];
}

function partView({ kind, text }, other) {
  if (other !== undefined && other !== text) return h(`div.part.${kind}`, marked(text, other));
  return h(`div.part.${kind}`, kind === "image" && text.length > MAX_URL ? `${text.slice(0, MAX_URL)}…` : text);
}

function rowView(row, change = "", other = undefined) {
  if (!row) return h("td.gap");
  const parts = row.parts.map((each, index) => partView(each, other && (other.parts[index]?.text ?? "")));
  const body = parts.length ? parts : h("div.part.note", "empty");
  return h(`td.${change}`, h("div.message", row.role && h("span.role", row.role), h("div", body)));
}

const table = (headings, rows, caption) =>
  h(
    "table.messages",
    caption && h("caption", caption),
    h(
      "thead",
      h(
        "tr",
        headings.map((text) => h("th", { scope: "col" }, text)),
      ),
    ),
    h("tbody", rows),
  );

export const alone = (heading, rows) =>
  table(
    [heading],
    rows.map((row) => h("tr", rowView(row))),
  );

export function sideBySide([leftName, rightName], pairs, caption) {
  const rows = pairs.map(([one, other]) =>
    json(one) === json(other)
      ? h("tr", rowView(one), rowView(other))
      : h("tr", rowView(one, "minus", other), rowView(other, "plus", one)),
  );
  return table([`− ${leftName}`, `+ ${rightName}`], rows, caption);
}

/** A finding's evidence: in two columns where it has a `-` side. */
export function evidenceView(lines, pairs, names) {
  const row = (index) => (index === null ? undefined : { parts: [part("code", lines[index].slice(2))] });
  const rows = pairs.map((pair) => pair.map(row));
  if (lines.some((line) => line[0] === "-")) return sideBySide(names, rows);
  return h(
    "pre",
    lines.map((line) => h(line[0] === "+" ? "div.plus" : "div", line)),
  );
}
