// The two views, and the keyboard.

import { currentState } from "./address.js";
import { showCases } from "./cases.js";
import { arrowKeys, tabStop } from "./dom.js";

const [overview, matrix] = ["overview", "matrix"].map((id) => document.getElementById(id));

// The two views share one window, so the overview's place in it is kept here.
let overviewScroll = 0;
history.scrollRestoration = "manual";

async function route() {
  const state = currentState();
  const shown = state.view === "cases" ? "cases" : "overview";
  const wasInOverview = !overview.hidden;
  const hadFocus = overview.contains(document.activeElement);
  if (wasInOverview) overviewScroll = scrollY;
  for (const view of ["overview", "cases"]) {
    document.getElementById(view).hidden = view !== shown;
    document.getElementById(`to-${view}`).ariaCurrent = view === shown ? "page" : null;
  }
  if (shown === "overview") return scrollTo(0, overviewScroll);
  if (wasInOverview) scrollTo(0, 0);
  document.getElementById("to-cases").hash = location.hash; // so that a look at the overview keeps the place
  await showCases(state);
  if (hadFocus && !state.request) document.querySelector("#list [aria-current]")?.focus({ preventScroll: true });
}

/** The nearest link in that direction: cells that were not tested have none. */
function neighbour(link, key) {
  const cell = link.parentElement;
  const column = [...matrix.tBodies[0].rows].map((row) => row.cells[cell.cellIndex]);
  const row = [...cell.parentElement.cells];
  const line = { ArrowRight: row, ArrowLeft: row.toReversed(), ArrowDown: column, ArrowUp: column.toReversed() }[key];
  const links = line?.slice(line.indexOf(cell) + 1).map((each) => each.querySelector("a"));
  return links?.find((each) => each?.checkVisibility());
}

arrowKeys(matrix, neighbour);
tabStop(matrix, matrix.querySelector("a"));
document.getElementById("troubled").addEventListener("change", () => tabStop(matrix, matrix.querySelector("a")));

addEventListener("keydown", async (event) => {
  if (event.key !== "/" || event.target.matches("input[type=search]")) return;
  event.preventDefault();
  location.hash = document.getElementById("to-cases").hash;
  await route();
  document.querySelector("input[type=search]").focus();
});
addEventListener("hashchange", route);
await route();
