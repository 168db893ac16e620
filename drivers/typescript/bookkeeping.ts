/** What several drivers keep track of beside their SDK. */
import type * as kit from "./handoff-kit.mjs";

/** For an SDK that is stopped by an `AbortSignal`. */
export function cancellation() {
  const running = new Map<string, AbortController>();
  return {
    cancel: ({ conversation }: { conversation: string }) => running.get(conversation)?.abort(),

    /** Many SDKs return quietly once they have stopped, and a cancelled turn must fail. */
    async cancellable<T>({ conversation }: { conversation: string }, play: (signal: AbortSignal) => Promise<T>) {
      const controller = new AbortController();
      running.set(conversation, controller);
      const outcome = await play(controller.signal);
      controller.signal.throwIfAborted();
      return outcome;
    },
  };
}

/** Makes each team once, so that a worker under two managers is one object. */
export function once<T>(make: (team: kit.Team) => T) {
  const made = new Map<string, T>();
  return (team: kit.Team) => {
    if (!made.has(team.name)) made.set(team.name, make(team));
    return made.get(team.name) as T;
  };
}

export const workersOf = (team: kit.Team) => (team.kind === "manager" ? team.workers : []);
