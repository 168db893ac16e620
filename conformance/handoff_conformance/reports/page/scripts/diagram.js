// Who called whom: a sequence diagram on a CSS grid, so that its requests are buttons and its text wraps.

import { partsOf } from "./compare.js";
import { h } from "./dom.js";

// Not strings, since an agent may have any name.
const USER = { label: "user" };
const TOOLS = { label: "tools" };
const VIA = { handoff: "hand-off", "fall-through": "falls through", step: "next step" };

const textOf = (message) =>
  partsOf(message?.content ?? "")
    .map(({ type, text }) => ({ text, image: "[image]" })[type] ?? "")
    .join(" ")
    .trim();

/** Each request with its name, which findings use too, and which pairs it with another run's. */
export function named(requests) {
  const numbers = new Map();
  return requests.map((request) => {
    const number = (numbers.get(request.agent) ?? 0) + 1;
    numbers.set(request.agent, number);
    return { request, number, name: `${request.agent}, request ${number}` };
  });
}

const toolArrow = (from, kind, run) => ({ from, to: TOOLS, kind, label: `${run.tool} ${JSON.stringify(run.args)}` });

/** Top to bottom: arrows {from, to, label, kind} and requests {at, asked}. */
function* steps({ requests, tool_runs, outputs }) {
  const all = [...named(requests).entries()];
  const turns = new Set([...outputs.map((_, index) => index + 1), ...requests.map(({ turn }) => turn)]);
  for (const turn of turns) {
    const leads = new Map();
    let speaker = USER;
    for (const [index, asked] of all.filter(([, { request }]) => request.turn === turn)) {
      const { agent, via, source = USER, reply, messages } = asked.request;
      if (via === "delegation") leads.set(agent, source);
      if (via in VIA && source !== USER) yield { from: source, to: agent, kind: "handoff", label: VIA[via] };
      else if (via !== "resume" && via !== "unscripted") {
        yield {
          from: source,
          to: agent,
          kind: "task",
          label: textOf(messages.findLast(({ role }) => role === "user")),
        };
      }
      yield { at: agent, asked };
      yield* tool_runs.filter((run) => run.request === index).map((run) => toolArrow(agent, "tool", run));
      if (!leads.has(agent)) speaker = via === "unscripted" && speaker !== USER ? speaker : agent;
      else if (reply && !reply.calls) yield { from: agent, to: leads.get(agent), kind: "answer", label: textOf(reply) };
    }
    const output = outputs[turn - 1];
    if (output === null) yield { from: speaker, to: USER, kind: "answer.fail", label: "the turn fails" };
    else if (output !== undefined) yield { from: speaker, to: USER, kind: "answer", label: output };
  }
  yield* tool_runs.filter((run) => run.request === undefined).map((run) => toolArrow(TOOLS, "tool.fail", run));
}

function requestButton({ request, number, name }, status, choose) {
  const { reply, refused, via } = request;
  const calls = (reply?.calls ?? []).map((call) => `→ ${call.name}`);
  const said = refused ? [`refused: ${refused}`] : reply ? [textOf(reply), ...calls] : ["no reply"];
  return h(
    `button.request.${status ?? ""}`,
    { type: "button", "data-request": name, "aria-label": name, onclick: () => choose(name) },
    h("b", `request ${number}`, via === "unscripted" && ", not in the script"),
    said.map((line) => line && h("span", { title: line }, line)),
  );
}

/** `statuses` maps a request's name to its worst finding, and `choose(name)` opens a request. */
export function diagram(transcript, statuses, choose) {
  const all = [...steps(transcript)];
  const agents = all.flatMap(({ from, to, at }) => [from, to, at]).filter((lane) => typeof lane === "string");
  const lanes = [USER, ...new Set(agents), ...(transcript.tool_runs.length ? [TOOLS] : [])];
  // Each lane is two columns wide, so that a grid line runs down its middle.
  const middle = (lane) => 2 * lanes.indexOf(lane) + 2;
  const put = (element, row, from, to) => {
    element.style.gridArea = `${row} / ${from} / auto / ${to}`;
    return element;
  };
  const inLane = (element, row, lane) => put(element, row, middle(lane) - 1, middle(lane) + 1);
  const rows = all.map(({ from, to, kind, label, at, asked }, index) => {
    if (asked) return inLane(requestButton(asked, statuses.get(asked.name), choose), index + 2, at);
    const [start, end] = [middle(from), middle(to)];
    const title = `${from.label ?? from} → ${to.label ?? to}: ${label}`;
    const text = h("span", { title, role: "img", "aria-label": title }, label || "(empty)");
    if (start === end) return inLane(h(`div.arrow.self.${kind}`, text), index + 2, to);
    const arrow = h(`div.arrow.${start < end ? "right" : "left"}.${kind}`, text);
    return put(arrow, index + 2, Math.min(start, end), Math.max(start, end));
  });
  const lifelines = lanes.map((lane) => inLane(h("div.lifeline"), 2, lane));
  const heads = lanes.map((lane) =>
    inLane(h(lane.label ? "div.lane.outside" : "div.lane", h("span", lane.label ?? lane)), 1, lane),
  );
  for (const line of lifelines) line.style.gridRowEnd = all.length + 2;
  const grid = h("div.diagram", lifelines, heads, rows);
  grid.style.setProperty("--columns", 2 * lanes.length);
  return h("div.stage", grid);
}
