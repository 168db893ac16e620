// @ts-check
/**
 * Driver kit for handoff-conformance: one file for Node 20+, with no dependencies. Copy it beside your driver.
 *
 *     import { callTool, serve } from "./handoff-kit.mjs";
 *
 *     serve({
 *       name: "my-sdk", packages: ["my-sdk"], kinds: ["swarm"], providers: ["openai-chat"],
 *       build(team) {
 *         const swarm = ...;
 *         return { run: async (turn) => ({ output: await swarm.ask(turn.user) }) };
 *       },
 *     });
 *
 * Import it before the SDK: from then on, this process can reach nothing but loopback. With
 * `node --import ./handoff-kit.mjs driver.mjs`, the driver's imports may be in any order.
 */
import dns from "node:dns";
import { existsSync, readFileSync, statSync } from "node:fs";
import { createRequire, syncBuiltinESMExports } from "node:module";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * @typedef {"openai-chat" | "openai-responses" | "anthropic" | "bedrock" | "gemini"} Provider
 * @typedef {"stream" | "images" | "history" | "turns" | "concurrent" | "spans" | "handoff-events" | "delegation-events"
 *   | "fall-through" | "neutral-history" | "neutralize" | "manager-members" | "nested-managers" | "ports"
 *   | "approval" | "worker-approval" | "saved-state" | "cancel" | "recovery"
 *   | "typed-answers" | "ending-tools" | "shared-workers" | "stored-history" | "long-runs"
 *   | "context" | "model-settings" | "streamed-text" | "structured-results" | "open-decisions"} Feature
 *
 * @typedef {{provider: Provider, id: string, base_url: string, api_key: string, reasoning: boolean,
 *   settings?: {temperature?: number, max_tokens?: number}}} Model
 * @typedef {{name: string, description: string, parameters: Record<string, unknown>, url: string,
 *   approval?: boolean, ends_run?: boolean}} Tool
 * @typedef {{kind: "agent", name: string, instructions: string, description?: string, model: Model, tools: Tool[],
 *   inputs?: string[], outputs?: string[], output_schema?: Record<string, unknown>}} Agent
 * @typedef {{kind: "graph" | "swarm", name: string, entry: string, members: Team[], edges: [string, string][]}} Group
 * @typedef {{kind: "manager", name: string, description?: string, lead: Agent, workers: Team[]}} Manager
 * @typedef {{kind: "flow", name: string, inputs?: string[], steps: Team[], data?: [string, string][]}} Flow
 * @typedef {Agent | Group | Manager | Flow} Team
 *
 * @typedef {{type: "text" | "reasoning", text: string} | {type: "image", url: string}} Part
 * @typedef {string | Part[]} Content
 * @typedef {{id: string, name: string, args: unknown}} Call
 * @typedef {{role: "system" | "user" | "assistant" | "tool", content: Content, calls?: Call[], call_id?: string,
 *   name?: string}} Message
 *
 * @typedef {{conversation: string, user: Content, inputs?: Record<string, string>, history?: Message[],
 *   store?: string, step_limit?: number, state?: string, stream?: boolean, context?: string}} Turn
 * @typedef {{type: "handoff", source: string, target?: string}
 *   | {type: "call" | "result" | "text", path: string[], name?: string, call_id?: string}
 *   | {type: "span_start", id: string, parent?: string | null, kind: string, name: string}
 *   | {type: "span_end", id: string}} Event
 * @typedef {{id: string, tool: string, args: unknown}} PausedCall
 * @typedef {{name: string, value: unknown}} Observation
 * @typedef {({output: string} | {paused: PausedCall[]}) & {state?: string, events?: Event[], streamed?: string,
 *   observations?: Observation[]}} Outcome
 * @typedef {{conversation: string, decisions: {id: string, approved: boolean}[], state?: string,
 *   store?: string, step_limit?: number, stream?: boolean, context?: string}} Resumption
 * @typedef {{name: string, args?: Record<string, unknown>, task_arg?: string, message_arg?: string}} Spelling
 *
 * @typedef {{answer?: "text" | "tool", parallel_calls?: boolean, empty_reply?: "answer" | "error" | "retry"}} Traits
 * @typedef {Traits & {edges?: "given" | "own", winner?: "first" | "last", after_transfer?: "stop" | "closing-call",
 *   carries?: "all" | "text" | "message", next_turn?: "entry" | "active" | "own", earlier_turns?: "kept" | "dropped",
 *   broken_turn?: "undone" | "kept" | "replied" | "last-reply"}} GroupTraits
 * @typedef {Traits & {worker_sees?: "task" | "task-and-conversation" | "conversation",
 *   worker_memory?: "none" | "kept", silent_worker?: "last-text" | "last-result" | "nothing"}} ManagerTraits
 * @typedef {{agent?: Traits, graph?: GroupTraits, swarm?: GroupTraits, manager?: ManagerTraits, flow?: Traits}} Design
 */

/**
 * @typedef {object} Built
 * @property {(turn: Turn) => Outcome | Promise<Outcome>} run Calls overlap only if the driver declares `concurrent`
 * @property {Record<string, Record<string, Spelling>>} [calls] How the SDK spells a transfer or delegation, by calling
 *   agent and then target, where that differs from the spec
 * @property {Record<string, {inputs: string[], outputs: string[]}>} [ports] A flow's ports, by step
 * @property {[string, string][]} [edges] The source and target members that the built team really joins
 * @property {string[]} [keeps_turn] The members that take the next turn after they have answered
 * @property {Record<string, {name: string, text_arg?: string}>} [answers] By agent, the tool that takes its final answer
 * @property {Record<string, "custom" | "shell" | "apply_patch">} [tool_types] By tool, its type if it is no function
 * @property {(resumption: Resumption) => Outcome | Promise<Outcome>} [resume] Goes on with a turn that paused
 * @property {(which: {conversation: string}) => unknown} [cancel] Stops that running turn, whose `run` then rejects
 */

/**
 * @typedef {object} Driver
 * @property {string} name
 * @property {string[] | Record<string, string>} packages Names to look up from the driver's folder, or name → version
 * @property {Team["kind"][]} kinds
 * @property {Provider[]} providers
 * @property {Feature[] | Partial<Record<Team["kind"], Feature[]>>} [features]
 * @property {Team["kind"][]} [exact] The kinds for which the SDK follows the spec's wording. Left out: all
 * @property {Design} [design] Where the SDK's design differs from the spec's, by kind of team
 * @property {(team: Team) => Built | Promise<Built>} build
 * @property {(messages: Message[]) => Message[] | Promise<Message[]>} [neutralize]
 */

/** Throw this where the SDK does not implement a team, from `build` or the first `run`. */
export class Unsupported extends Error {}

/** Throw this from the first `run` of an SDK that refuses a team only then. In `build`, any error means the same. */
export class Invalid extends Error {}

/** Throw this if the driver or its installation is at fault. The case is then an error, and not the SDK's failure. */
export class Broken extends Error {}

/** The kit starts on the next request while one of these methods is still running. */
const OVERLAPPING = ["run", "resume", "cancel"];

/** Node's codes for a package that is missing, or is not the version that its importer needs. */
const IMPORT_FAILURES = [
  "ERR_MODULE_NOT_FOUND",
  "MODULE_NOT_FOUND",
  "ERR_PACKAGE_PATH_NOT_EXPORTED",
  "ERR_PACKAGE_IMPORT_NOT_DEFINED",
  "ERR_UNSUPPORTED_DIR_IMPORT",
  "ERR_DLOPEN_FAILED",
];

/**
 * Run one of an agent's tools. Resolves to its result, or rejects with the tool's own error message.
 * @param {Pick<Tool, "url">} tool
 * @param {unknown} args
 * @param {unknown} [context] The run's context, as the SDK gave it to the tool
 * @returns {Promise<any>} A text, unless the driver declares `structured-results`
 */
export async function callTool(tool, args, context) {
  const headers = { "content-type": "application/json" };
  const query = context == null ? "" : `?${new URLSearchParams({ context: String(context) })}`;
  const response = await fetch(tool.url + query, { method: "POST", headers, body: JSON.stringify(args ?? {}) });
  const text = Buffer.from(await response.arrayBuffer()).toString(); // response.text() would drop a leading U+FEFF
  if (!response.ok) throw new Error(text);
  return response.headers.get("content-type")?.startsWith("application/json") ? JSON.parse(text) : text;
}

/** @type {Observation[]} */
const observations = [];

/**
 * Put any JSON into the case's snapshot, such as what a hook saw.
 * @param {string} name
 * @param {unknown} value
 */
export function observe(name, value) {
  observations.push({ name, value: JSON.parse(JSON.stringify(value) ?? "null") });
}

/** @param {Outcome | {kind: string, observations?: never}} fields Of a turn's outcome, or of an error */
function withObservations(fields) {
  const all = [...(fields?.observations ?? []), ...observations.splice(0)];
  return all.length ? { ...fields, observations: all } : fields;
}

/**
 * The text parts of a message's content, joined.
 * @param {Content} content
 */
export function textOf(content) {
  if (typeof content === "string") return content;
  return content.map((part) => (part.type === "text" ? part.text : "")).join("");
}

/**
 * The media type and the bytes of an image part's `url`.
 * @param {string} url
 */
export function decodeDataUrl(url) {
  const [header = "", data = ""] = url.split(",");
  return { mediaType: header.replace(/^data:|;.*/g, ""), bytes: new Uint8Array(Buffer.from(data, "base64")) };
}

/**
 * A manager's lead, or an agent itself.
 * @param {Team} team
 */
export function leadOf(team) {
  return /** @type {Agent} */ (team.kind === "manager" ? team.lead : team);
}

/**
 * The agent whose model a team calls first.
 * @param {Team} team
 * @returns {Agent}
 */
export function entryOf(team) {
  if (team.kind === "agent" || team.kind === "manager") return leadOf(team);
  const first = team.kind === "flow" ? team.steps[0] : team.members.find(({ name }) => name === team.entry);
  return entryOf(/** @type {Team} */ (first));
}

/**
 * A team and all the teams inside it, leads too, parents first. A shared worker comes once for each manager.
 * @param {Team} team
 * @returns {Team[]}
 */
export function walk(team) {
  if (team.kind === "agent") return [team];
  if (team.kind === "manager") return [team, team.lead, ...team.workers.flatMap(walk)];
  return [team, ...(team.kind === "flow" ? team.steps : team.members).flatMap(walk)];
}

/**
 * For an SDK whose objects each hold one conversation: resolves to a function from a turn to that conversation's
 * object. The first is made at once, so that a team which the SDK refuses is refused by `build`.
 * @template T
 * @param {() => T | Promise<T>} make
 * @returns {Promise<(turn: {conversation: string}) => Promise<T>>}
 */
export async function perConversation(make) {
  const unused = [await make()];
  const live = new Map();
  return async ({ conversation }) => {
    if (!live.has(conversation)) live.set(conversation, unused.pop() ?? make());
    return live.get(conversation);
  };
}

/**
 * Answer the runner on stdin and stdout, and exit when it hangs up.
 * @param {Driver} driver
 */
export async function serve(driver) {
  const names = Array.isArray(driver.packages) ? driver.packages : Object.keys(driver.packages ?? {});
  const early = names.find(loadedBeforeTheGuard);
  if (early) {
    console.error(
      `${early} was imported before handoff-kit, and so could reach the network. ` +
        "Import the kit first, or start the driver with `node --import ./handoff-kit.mjs`.",
    );
    process.exit(1);
  }
  const send = process.stdout.write.bind(process.stdout);
  // Send the SDK's logs to stderr, since an unfinished line on stdout would corrupt the next answer.
  process.stdout.write = process.stderr.write.bind(process.stderr);
  const methods = methodsOf(driver);
  const pending = new Set();
  /** @type {Promise<unknown>} */
  let ready = Promise.resolve();
  for await (const line of lines(process.stdin)) {
    const request = JSON.parse(line);
    const sent = ready.then(() => answer(methods, request)).then((text) => new Promise((done) => send(text, done)));
    if (!OVERLAPPING.includes(request.method)) ready = sent;
    pending.add(sent);
    sent.then(() => pending.delete(sent));
  }
  // Input has ended. Give open requests two seconds, and then exit even if the SDK still has timers or a stuck run.
  await Promise.race([Promise.all(pending), sleep(2000)]);
  process.exit(0);
}

/**
 * @param {Driver} driver
 * @returns {Record<string, (params: any) => Promise<object>>}
 */
function methodsOf(driver) {
  /** @type {Built | undefined} */
  let built;
  const team = () => {
    if (!built) throw new Error("No team has been built.");
    return built;
  };
  return {
    async hello() {
      const { name, kinds, providers, features = [], exact, design } = driver;
      const packages = Array.isArray(driver.packages)
        ? Object.fromEntries(driver.packages.map((each) => [each, versionOf(each)]))
        : driver.packages;
      return { protocol: 1, name, language: "typescript", packages, kinds, providers, features, exact, design };
    },
    async build(params) {
      built = undefined; // A refused team must not leave the last one in place
      observations.length = 0; // Discard what came after the last case had ended
      built = await driver.build(params.team);
      const { calls, ports, edges, keeps_turn, answers, tool_types } = built;
      return { calls, ports, edges, keeps_turn, answers, tool_types };
    },
    async run(turn) {
      return withObservations(await team().run(turn));
    },
    async resume(resumption) {
      const current = team();
      if (!current.resume) throw new Broken("The driver's build gave no resume.");
      return withObservations(await current.resume(resumption));
    },
    async cancel(which) {
      const current = team();
      if (!current.cancel) throw new Broken("The driver's build gave no cancel.");
      await current.cancel(which);
      return {};
    },
    async neutralize({ messages }) {
      if (!driver.neutralize) throw new Unsupported("This driver has no neutralize.");
      return { messages: await driver.neutralize(messages) };
    },
  };
}

/**
 * @param {ReturnType<typeof methodsOf>} methods
 * @param {{id: number, method: string, params: unknown}} request
 */
async function answer(methods, { id, method, params }) {
  const line = (/** @type {object} */ body) => `${JSON.stringify({ jsonrpc: "2.0", id, ...body })}\n`;
  const handle = methods[method];
  if (!handle) return line({ error: { code: -32601, message: `No method ${method}.`, data: { kind: "unsupported" } } });
  try {
    return line({ result: await handle(params) });
  } catch (error) {
    console.error(error);
    const message = (error instanceof Error ? error.message || error.name : String(error)) + causedBy(error);
    return line({ error: { code: -32000, message, data: withObservations({ kind: kindOf(error, method) }) } });
  }
}

/**
 * A last line for the error's text that names its innermost cause, or "" if the error wraps no other.
 * @param {any} error
 */
function causedBy(error) {
  const chain = new Set([error]);
  for (const each of chain) {
    // An AggregateError lists its causes in `errors`, and the OpenAI Agents SDK keeps one in `error`.
    const inner = [each?.cause, each?.errors?.[0], each?.error].find((candidate) => candidate instanceof Error);
    if (inner) chain.add(inner);
  }
  const innermost = [...chain].at(-1);
  return innermost === error ? "" : `\nCaused by: ${innermost.name}: ${innermost.message}`;
}

/**
 * @param {unknown} error
 * @param {string} method
 */
function kindOf(error, method) {
  // SDKs wrap a missing package in an error of their own.
  const causes = new Set(/** @type {any[]} */ ([error]));
  for (const each of causes) {
    if (each instanceof Broken || IMPORT_FAILURES.includes(each?.code)) return "broken";
    causes.add(each?.cause);
  }
  if (error instanceof Unsupported) return "unsupported";
  return error instanceof Invalid || method === "build" ? "invalid" : "failed";
}

/**
 * Lines that end at "\n" alone. node:readline also splits at U+2028, which JSON text may hold.
 * @param {import("node:stream").Readable} stream
 */
async function* lines(stream) {
  let unfinished = "";
  for await (const chunk of stream.setEncoding("utf8")) {
    const pieces = /** @type {string} */ (chunk).split("\n");
    pieces[0] = unfinished + pieces[0];
    unfinished = pieces.pop() ?? "";
    yield* pieces.filter((piece) => piece.trim());
  }
  if (unfinished.trim()) yield unfinished;
}

/**
 * The version of a package that the driver can import, or that it lives in. Many packages do not export their
 * package.json, so it is read as a file.
 * @param {string} name
 * @returns {string}
 */
function versionOf(name) {
  const script = path.resolve(process.argv[1] ?? "driver");
  for (const modules of createRequire(script).resolve.paths(name) ?? []) {
    for (const file of [path.join(modules, name, "package.json"), path.join(modules, "..", "package.json")]) {
      const manifest = existsSync(file) && JSON.parse(readFileSync(file, "utf8"));
      if (manifest.name === name) return manifest.version ?? "unversioned";
    }
  }
  throw new Error(
    `The package ${name} is not installed for ${script}. Install it, or give packages as {name: version}.`,
  );
}

// The loopback guard. Several model clients and trace exporters reach for real hosts by default. This stops such
// accidents in this thread; it is no sandbox, and does not follow workers, child processes or native addons.

const loopback = new net.BlockList();
loopback.addSubnet("127.0.0.0", 8);
loopback.addAddress("::1", "ipv6");

export const guard = {
  /**
   * May this process connect to the host, or look it up?
   * @param {string} host
   */
  allows(host) {
    const family = net.isIP(host);
    return family ? loopback.check(host, family === 4 ? "ipv4" : "ipv6") : host.toLowerCase() === "localhost";
  },
};

/**
 * Whether the driver imports this package before the kit. Node does not say which ES modules have run, so this reads
 * the driver's import lines. It stops at the first local file, which may be the kit or may import it.
 * @param {string} name
 */
function loadedBeforeTheGuard(name) {
  const script = process.argv[1] ?? "";
  const options = `${process.execArgv.join(" ")} ${process.env.NODE_OPTIONS}`;
  if (/handoff-kit|[= ]handoff-conformance\b/.test(options) || !existsSync(script)) return false;
  if (!statSync(script).isFile()) return false;
  const source = readFileSync(script, "utf8").replace(/\/\*[\s\S]*?\*\//g, "");
  for (const [, from = ""] of source.matchAll(/^import\s+(?!type\s)(?:[^"';]*\sfrom\s*)?["']([^"']+)/gm)) {
    if (/^([./#]|file:|handoff-conformance)/.test(from)) return false;
    if (`${from}/`.startsWith(`${name}/`)) return true;
  }
  return false;
}

/** @param {string} host */
function refusal(host) {
  const message = `handoff-kit refused to reach ${host}: a driver may use loopback only.`;
  console.error(message); // Clients tend to bury the cause under "Connection error"
  return Object.assign(new Error(message), { code: "EACCES" });
}

/**
 * The host among the arguments of socket.connect(), or nothing for a local pipe.
 * @param {any[]} args
 * @returns {string | undefined}
 */
function hostOf(args) {
  const [first, second] = args.flat(); // net.connect() passes its arguments on as one array
  if (typeof first === "object") return first.path ? undefined : first.host || "localhost";
  if (Number.isNaN(Number(first))) return undefined;
  return typeof second === "string" ? second : "localhost";
}

// net, tls, http, http2 and fetch all open their connections here.
net.Socket.prototype.connect = new Proxy(net.Socket.prototype.connect, {
  apply(connect, socket, args) {
    const host = hostOf(args);
    if (host === undefined || guard.allows(host)) return Reflect.apply(connect, socket, args);
    // Fail as a real connection does: later, by an "error" event, with writes held until then.
    socket.connecting = true;
    setImmediate(() => socket.destroy(refusal(host)));
    return socket;
  },
});

// Refuse name look-ups too, since they leave the machine. lookup() of an address or of localhost does not, and is
// allowed.
for (const api of /** @type {any[]} */ ([dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype])) {
  for (const name of Object.getOwnPropertyNames(api).filter((each) => /^(lookup|resolve|reverse)/.test(each))) {
    api[name] = new Proxy(api[name], {
      apply(query, self, args) {
        const [host, callback] = [args[0], args.at(-1)];
        if (name === "lookup" && (!host || net.isIP(host) || guard.allows(host)))
          return Reflect.apply(query, self, args);
        if (typeof callback !== "function") return Promise.reject(refusal(host));
        return setImmediate(callback, refusal(host));
      },
    });
  }
}
syncBuiltinESMExports();
