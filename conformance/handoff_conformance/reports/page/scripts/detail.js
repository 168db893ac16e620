// One run of one case: its findings, its conversation and what else the driver gave.

import { evidenceView } from "./compare.js";
import { conversation, levelOf, rewriteView } from "./conversation.js";
import { card, count, folded, h } from "./dom.js";

const RUNS = ["One run", "Another run"];

function rerunView(command) {
  const code = h("code", command);
  const copy = async ({ target }) => {
    getSelection().selectAllChildren(code); // for Ctrl-C, where the page may not write to the clipboard
    await navigator.clipboard.writeText(code.textContent);
    target.textContent = "Copied";
  };
  return h("div.rerun", code, h("button", { type: "button", onclick: copy }, "Copy"));
}

function findingView(finding, pairs, sides, open) {
  const names = finding.rule === "run.deterministic" ? RUNS : sides;
  return h(
    `div.finding.${levelOf(finding)}`,
    h(
      "p",
      h("code.rule", finding.rule),
      " ",
      finding.message,
      " ",
      open && h("button.link", { type: "button", onclick: open }, "Show request"),
    ),
    "known" in finding && h("p.quiet", `In the baseline${finding.known ? `: ${finding.known}` : "."}`),
    finding.evidence?.length && evidenceView(finding.evidence, pairs, names),
  );
}

export function runView(result, build) {
  const sides = build.sides.length > 1 ? build.sides : ["Expected", "Actual"];
  const { transcript } = result;
  const asked = [transcript, result.other, result.expected].some((side) => side?.requests?.length);
  const { view, open } = transcript && asked ? conversation(result, sides) : {};
  const opener = ({ request }) => transcript?.requests[request] && (() => open(request));
  const events = result.events?.flat().map((event) => JSON.stringify(event));
  const extras = [
    folded("The SDK's errors", result.errors?.join("\n")),
    folded("Events", events?.join("\n")),
    folded("The driver's log", result.logs?.join("\n")),
    folded("Requirements put to the test", result.checked.join("\n")),
  ];
  return [
    result.reason && h(`p.note.${result.status}`, result.reason),
    transcript?.refused && h("p.note", `The SDK refused the team: ${transcript.refused}.`),
    result.racy &&
      h("p.note.warn", `Its ${result.runs ? count(result.runs, "run") : "runs"} disagreed. This is one of them.`),
    result.findings.length &&
      card(
        "Findings",
        result.findings.map((each, index) => findingView(each, result.pairs.evidence[index], sides, opener(each))),
      ),
    view,
    transcript?.messages && rewriteView(result, sides),
    extras.some(Boolean) && h("section.card", extras),
    result.rerun && card("Rerun", rerunView(result.rerun)),
  ];
}
