// One run of one case: its findings, its conversation and what else the driver gave.

import { evidenceView } from "./compare.js";
import { conversation, levelOf, rewriteView } from "./conversation.js";
import { rules } from "./data.js";
import { card, count, folded, h, prose } from "./dom.js";

const RUNS = ["One run", "Another run"];
const NO_CONVERSATION = { has: () => false, choose() {}, leads() {} };

function rerunView(command) {
  const code = h("code", command);
  const copy = async ({ target }) => {
    getSelection().selectAllChildren(code); // for Ctrl-C, where the page may not write to the clipboard
    await navigator.clipboard.writeText(code.textContent);
    target.textContent = "Copied";
  };
  return h("div.rerun", code, h("button", { type: "button", onclick: copy }, "Copy"));
}

function findingView(finding, pairs, sides, { link, ids } = {}) {
  const names = finding.rule === "run.deterministic" ? RUNS : sides;
  const [level, sentence] = Object.hasOwn(rules, finding.rule) ? rules[finding.rule] : [];
  return h(
    `div.finding.${levelOf(finding)}`,
    h("p", h("code.rule", finding.rule), " ", finding.message, " ", link),
    sentence && h("p.quiet.sentence", `Requirement (${level}): `, prose(sentence)),
    finding.other_run && h("p.note.elsewhere", "Seen in another run of this case, and not in the one drawn below."),
    "known" in finding &&
      h("p.quiet", `Known, and excused by the baseline${finding.known ? `: ${finding.known}` : "."}`),
    finding.evidence?.length && evidenceView(finding.evidence, pairs, names),
    ids,
  );
}

/** The `parts` to draw, with the conversation's means of choosing a request. */
export function runView(result, build, open) {
  const sides = build.sides.length > 1 ? build.sides : ["Expected", "Actual"];
  const { transcript } = result;
  const asked = [transcript, result.other, result.expected].some((side) => side?.requests?.length);
  const talk = transcript && asked ? conversation(result, sides, open) : NO_CONVERSATION;
  const events = result.events?.flat().map((event) => JSON.stringify(event));
  const extras = [
    folded("The SDK's errors", result.errors?.join("\n")),
    folded("Events", events?.join("\n")),
    folded("The driver's log", result.logs?.join("\n")),
    folded("Requirements put to the test", result.checked.join("\n")),
  ];
  const parts = [
    result.reason && h(`p.note.${result.status}`, result.reason),
    transcript?.refused && h("p.note", `The SDK refused the team: ${transcript.refused}.`),
    result.shape &&
      h("p.note", "The replies had the shape ", h("code", result.shape), ". What the usual run finds is not repeated."),
    result.reversed && h("p.note", "Calls that ran side by side were answered in the reverse of the script's order."),
    result.racy &&
      h("p.note.warn", `Its ${result.runs ? count(result.runs, "run") : "runs"} disagreed. This is one of them.`),
    result.findings.length &&
      card(
        "Findings",
        result.findings.map((each, index) => findingView(each, result.pairs.evidence[index], sides, talk.leads(each))),
      ),
    talk.element,
    transcript?.messages && rewriteView(result, sides),
    extras.some(Boolean) && h("section.card", extras),
    result.rerun && card("Rerun", rerunView(result.rerun)),
  ];
  return { ...talk, parts };
}
