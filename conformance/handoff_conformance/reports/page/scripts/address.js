// All that is chosen on the page is kept in its address, so that a link and the Back button lead to the same view.

export const currentState = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function address(state, changes) {
  const kept = Object.entries({ ...state, ...changes }).filter(([, value]) => value !== "" && value !== undefined);
  return `#${new URLSearchParams(kept)}`;
}
