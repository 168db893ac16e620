// The list of cases, its filters, and the choice of a case and a run. All of it is kept in the address.

import { runView } from "./detail.js";
import { arrowKeys, count, h, tabStop, unpack } from "./dom.js";

const data = JSON.parse(document.getElementById("data").textContent);
const { signs, builds, cases } = await unpack(data.index);
const [filters, list, detail] = ["filters", "list", "detail"].map((id) => document.getElementById(id));

const rank = (status) => Object.keys(signs).indexOf(status);
const sign = (status) => h(`b.sign.${status}`, { "aria-hidden": true }, signs[status]);

function address(state, changes) {
  const kept = Object.entries({ ...state, ...changes }).filter(([, value]) => value !== "");
  return `#${new URLSearchParams(kept)}`;
}

/** The cases that pass the filters, worst first, each with its worst run. Under a rule, that rule's mark counts. */
function matching({ q = "", status, rule, build, provider }) {
  const terms = q.toLowerCase().split(/\s+/);
  const found = cases.flatMap((each, position) => {
    const runs = each.runs
      .map((run, index) => ({ ...run, index, mark: rule ? run.marks[rule] : run.status }))
      .filter((run) => run.mark && (!status || run.mark === status))
      .filter((run) => (!build || run.build === Number(build)) && (!provider || run.provider === provider))
      .filter((run) => {
        const text = [each.id, each.description, run.text, ...broken(run)].join(" ").toLowerCase();
        return terms.every((term) => text.includes(term));
      })
      .sort((a, b) => rank(a.mark) - rank(b.mark));
    return runs.length ? [{ ...each, position, worst: runs[0] }] : [];
  });
  return found.sort((a, b) => rank(a.worst.mark) - rank(b.worst.mark));
}

const broken = (run) => Object.keys(run.marks).filter((rule) => run.marks[rule] !== "pass");

function listItem(state, { id, description, worst }, current) {
  return h(
    "a",
    {
      href: address(state, { case: id, run: "" }),
      "aria-current": current ? "true" : undefined,
      title: builds[worst.build].words[worst.mark],
    },
    sign(worst.mark),
    h("span", id),
    h("small", broken(worst).join(", ") || description),
  );
}

function runChoices(state, { id, runs }, chosen) {
  const choice = (run) =>
    h(
      `a.pill.${run.status}`,
      {
        href: address(state, { case: id, run: runs.indexOf(run) }),
        "aria-current": run === runs[chosen] ? "true" : undefined,
        title: `${run.variant}: ${builds[run.build].words[run.status]}`,
      },
      `${signs[run.status]} ${run.stream ? "streamed" : run.provider}`,
    );
  const rows = builds.map((build, number) => {
    const own = runs.filter((run) => run.build === number);
    const pairs = [...Map.groupBy(own, (run) => run.provider).values()].map((pair) => h("span.pair", pair.map(choice)));
    return own.length && [h("span.quiet", build.name), h("div", pairs)];
  });
  return h("nav.runs", { "aria-label": "Runs" }, rows);
}

/** Redrawing drops the focused link, so the one that took its place is focused. */
function redraw(container, children) {
  const focused = container.contains(document.activeElement);
  container.replaceChildren(...h("div", children).childNodes);
  if (focused) container.querySelector("[aria-current]")?.focus();
}

let latest;

export async function showCases(state) {
  latest = state;
  for (const field of filters.elements) field.value = state[field.name] ?? "";
  const found = matching(state);
  const chosen = found.find(({ id }) => id === state.case) ?? found[0];
  document.getElementById("found").textContent = `${found.length} of ${count(cases.length, "case")}`;
  redraw(
    list,
    found.map((each) => listItem(state, each, each === chosen)),
  );
  const current = list.querySelector("[aria-current]");
  tabStop(list, current);
  if (!chosen) return redraw(detail, h("p.note", "No case passes these filters."));
  list.scrollTop = Math.min(
    Math.max(list.scrollTop, current.offsetTop + current.offsetHeight - list.clientHeight),
    current.offsetTop,
  );

  const results = await unpack(data.details[chosen.position]);
  if (latest !== state) return;
  const index = chosen.runs[state.run] ? Number(state.run) : chosen.worst.index;
  const header = h("header", h("h2", chosen.id), h("p", results[index].description), runChoices(state, chosen, index));
  redraw(detail, [header, runView(results[index], builds[chosen.runs[index].build])]);
  detail.scrollTop = 0;
  for (const request of detail.querySelectorAll(".stage [aria-pressed=true]")) {
    const stage = request.closest(".stage");
    stage.scrollTop = request.offsetTop + 2 * request.offsetHeight - stage.clientHeight;
  }
}

filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", () =>
  location.replace(address({ view: "cases" }, Object.fromEntries(new FormData(filters)))),
);
arrowKeys(
  list,
  (link, key) =>
    ({ ArrowDown: link.nextSibling, ArrowUp: link.previousSibling, Home: list.firstChild, End: list.lastChild })[key],
);
