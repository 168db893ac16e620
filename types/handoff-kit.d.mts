export type Provider = "openai-chat" | "openai-responses" | "anthropic" | "bedrock" | "gemini";
export type Feature = "stream" | "images" | "history" | "turns" | "concurrent" | "spans" | "handoff-events" | "delegation-events" | "fall-through" | "neutral-history" | "neutralize" | "manager-members" | "nested-managers" | "ports" | "approval" | "worker-approval" | "saved-state" | "cancel" | "recovery" | "typed-answers" | "ending-tools" | "shared-workers" | "stored-history" | "long-runs" | "context" | "model-settings" | "streamed-text" | "structured-results" | "open-decisions";
export type Model = {
    provider: Provider;
    id: string;
    base_url: string;
    api_key: string;
    reasoning: boolean;
    settings?: {
        temperature?: number;
        max_tokens?: number;
    };
};
export type Tool = {
    name: string;
    description: string;
    parameters: Record<string, unknown>;
    url: string;
    approval?: boolean;
    ends_run?: boolean;
};
export type Agent = {
    kind: "agent";
    name: string;
    instructions: string;
    description?: string;
    model: Model;
    tools: Tool[];
    inputs?: string[];
    outputs?: string[];
    output_schema?: Record<string, unknown>;
};
export type Group = {
    kind: "graph" | "swarm";
    name: string;
    entry: string;
    members: Team[];
    edges: [string, string][];
};
export type Manager = {
    kind: "manager";
    name: string;
    description?: string;
    lead: Agent;
    workers: Team[];
};
export type Flow = {
    kind: "flow";
    name: string;
    inputs?: string[];
    steps: Team[];
    data?: [string, string][];
};
export type Team = Agent | Group | Manager | Flow;
export type Part = {
    type: "text" | "reasoning";
    text: string;
} | {
    type: "image";
    url: string;
};
export type Content = string | Part[];
export type Call = {
    id: string;
    name: string;
    args: unknown;
};
export type Message = {
    role: "system" | "user" | "assistant" | "tool";
    content: Content;
    calls?: Call[];
    call_id?: string;
    name?: string;
};
export type Turn = {
    conversation: string;
    user: Content;
    inputs?: Record<string, string>;
    history?: Message[];
    store?: string;
    step_limit?: number;
    state?: string;
    stream?: boolean;
    context?: string;
};
export type Event = {
    type: "handoff";
    source: string;
    target?: string;
} | {
    type: "call" | "result" | "text";
    path: string[];
    name?: string;
    call_id?: string;
} | {
    type: "span_start";
    id: string;
    parent?: string | null;
    kind: string;
    name: string;
} | {
    type: "span_end";
    id: string;
};
export type PausedCall = {
    id: string;
    tool: string;
    args: unknown;
};
export type Observation = {
    name: string;
    value: unknown;
};
export type Outcome = ({
    output: string;
} | {
    paused: PausedCall[];
}) & {
    state?: string;
    events?: Event[];
    streamed?: string;
    observations?: Observation[];
};
export type Resumption = {
    conversation: string;
    decisions: {
        id: string;
        approved: boolean;
    }[];
    state?: string;
    store?: string;
    step_limit?: number;
    stream?: boolean;
    context?: string;
};
export type Spelling = {
    name: string;
    args?: Record<string, unknown>;
    task_arg?: string;
    message_arg?: string;
};
export type Traits = {
    answer?: "text" | "tool";
    parallel_calls?: boolean;
    empty_reply?: "answer" | "error" | "retry";
};
export type GroupTraits = Traits & {
    edges?: "given" | "own";
    winner?: "first" | "last";
    after_transfer?: "stop" | "closing-call";
    carries?: "all" | "text" | "message";
    next_turn?: "entry" | "active" | "own";
    earlier_turns?: "kept" | "dropped";
    broken_turn?: "undone" | "kept" | "replied" | "last-reply";
};
export type ManagerTraits = Traits & {
    worker_sees?: "task" | "task-and-conversation" | "conversation";
    worker_memory?: "none" | "kept";
    silent_worker?: "last-text" | "last-result" | "nothing";
};
export type Design = {
    agent?: Traits;
    graph?: GroupTraits;
    swarm?: GroupTraits;
    manager?: ManagerTraits;
    flow?: Traits;
};
export type Built = {
    /**
     * Calls overlap only if the driver declares `concurrent`
     */
    run: (turn: Turn) => Outcome | Promise<Outcome>;
    /**
     * How the SDK spells a transfer or delegation, by calling
     * agent and then target, where that differs from the spec
     */
    calls?: Record<string, Record<string, Spelling>>;
    /**
     * A flow's ports, by step
     */
    ports?: Record<string, {
        inputs: string[];
        outputs: string[];
    }>;
    /**
     * The source and target members that the built team really joins
     */
    edges?: [string, string][];
    /**
     * The members that take the next turn after they have answered
     */
    keeps_turn?: string[];
    /**
     * By agent, the tool that takes its final answer
     */
    answers?: Record<string, {
        name: string;
        text_arg?: string;
    }>;
    /**
     * By tool, its type if it is no function
     */
    tool_types?: Record<string, "custom" | "shell" | "apply_patch">;
    /**
     * Goes on with a turn that paused
     */
    resume?: (resumption: Resumption) => Outcome | Promise<Outcome>;
    /**
     * Stops that running turn, whose `run` then rejects
     */
    cancel?: (which: {
        conversation: string;
    }) => unknown;
};
export type Driver = {
    name: string;
    /**
     * Names to look up from the driver's folder, or name → version
     */
    packages: string[] | Record<string, string>;
    kinds: Team["kind"][];
    providers: Provider[];
    features?: Feature[] | Partial<Record<Team["kind"], Feature[]>>;
    /**
     * The kinds for which the SDK follows the spec's wording. Left out: all
     */
    exact?: Team["kind"][];
    /**
     * Where the SDK's design differs from the spec's, by kind of team
     */
    design?: Design;
    build: (team: Team) => Built | Promise<Built>;
    neutralize?: (messages: Message[]) => Message[] | Promise<Message[]>;
};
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
export declare class Unsupported extends Error {
}
/** Throw this from the first `run` of an SDK that refuses a team only then. In `build`, any error means the same. */
export declare class Invalid extends Error {
}
/** Throw this if the driver or its installation is at fault. The case is then an error, and not the SDK's failure. */
export declare class Broken extends Error {
}
/**
 * Run one of an agent's tools. Resolves to its result, or rejects with the tool's own error message.
 * @param {Pick<Tool, "url">} tool
 * @param {unknown} args
 * @param {unknown} [context] The run's context, as the SDK gave it to the tool
 * @returns {Promise<any>} A text, unless the driver declares `structured-results`
 */
export declare function callTool(tool: Pick<Tool, "url">, args: unknown, context?: unknown): Promise<any>;
/**
 * Put any JSON into the case's snapshot, such as what a hook saw.
 * @param {string} name
 * @param {unknown} value
 */
export declare function observe(name: string, value: unknown): void;
/**
 * The text parts of a message's content, joined.
 * @param {Content} content
 */
export declare function textOf(content: Content): string;
/**
 * The media type and the bytes of an image part's `url`.
 * @param {string} url
 */
export declare function decodeDataUrl(url: string): {
    mediaType: string;
    bytes: Uint8Array<ArrayBuffer>;
};
/**
 * A manager's lead, or an agent itself.
 * @param {Team} team
 */
export declare function leadOf(team: Team): Agent;
/**
 * The agent whose model a team calls first.
 * @param {Team} team
 * @returns {Agent}
 */
export declare function entryOf(team: Team): Agent;
/**
 * A team and all the teams inside it, leads too, parents first. A shared worker comes once for each manager.
 * @param {Team} team
 * @returns {Team[]}
 */
export declare function walk(team: Team): Team[];
/**
 * For an SDK whose objects each hold one conversation: resolves to a function from a turn to that conversation's
 * object. The first is made at once, so that a team which the SDK refuses is refused by `build`.
 * @template T
 * @param {() => T | Promise<T>} make
 * @returns {Promise<(turn: {conversation: string}) => Promise<T>>}
 */
export declare function perConversation<T>(make: () => T | Promise<T>): Promise<(turn: {
    conversation: string;
}) => Promise<T>>;
/**
 * Answer the runner on stdin and stdout, and exit when it hangs up.
 * @param {Driver} driver
 */
export declare function serve(driver: Driver): Promise<void>;
export declare const guard: {
    /**
     * May this process connect to the host, or look it up?
     * @param {string} host
     */
    allows(host: string): boolean;
};
