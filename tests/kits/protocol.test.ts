import {
  callTool,
  decodeDataUrl,
  entryOf,
  leadOf,
  perConversation,
  type Team,
  textOf,
  walk,
} from "../../drivers/typescript/handoff-kit.mjs";
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";

const KIT = new URL("../../drivers/typescript/handoff-kit.mjs", import.meta.url);
const ECHO = "build: () => ({ run: ({ user }) => ({ output: user }) })";
const BUILD: Request = ["build", { team: {} }];
type Request = [method: string, params: object];

const folder = mkdtempSync(path.join(tmpdir(), "kit-"));
after(() => rmSync(folder, { recursive: true }));
mkdirSync(path.join(folder, "node_modules/@toy/sdk"), { recursive: true });
writeFileSync(path.join(folder, "package.json"), '{"name": "home", "version": "0.3.0"}');
writeFileSync(
  path.join(folder, "node_modules/@toy/sdk/package.json"),
  '{"name": "@toy/sdk", "version": "1.2.3", "exports": {}}',
);

/** Pipe the requests through a driver with these fields, under plain Node. */
function drive(fields: string, ...requests: Request[]) {
  const script = path.join(folder, "driver.mjs");
  const defaults = 'name: "toy", packages: [], kinds: ["agent"], providers: ["gemini"]';
  writeFileSync(
    script,
    `import { Broken, Invalid, observe, serve, Unsupported } from "${KIT}"; serve({ ${defaults}, ${fields} });`,
  );
  const input = requests
    .map(([method, params], id) => JSON.stringify({ jsonrpc: "2.0", id, method, params }))
    .join("\n");
  const { status, stdout, stderr } = spawnSync(process.execPath, [script], {
    input,
    encoding: "utf8",
    timeout: 20_000,
  });
  assert.equal(status, 0, stderr);
  const answers = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  return { answers, last: answers.find(({ id }) => id === requests.length - 1), stderr };
}

function run(user: string): Request {
  return ["run", { conversation: "c", user }];
}

test("hello gives the versions of installed packages and of the driver's own", () => {
  const { last } = drive(`${ECHO}, packages: ["@toy/sdk", "home"], exact: []`, ["hello", { protocol: 1 }]);
  assert.deepEqual(last, {
    jsonrpc: "2.0",
    id: 0,
    result: {
      protocol: 1,
      name: "toy",
      language: "typescript",
      packages: { "@toy/sdk": "1.2.3", home: "0.3.0" },
      kinds: ["agent"],
      providers: ["gemini"],
      features: [],
      exact: [],
    },
  });
});

test("hello names a package that is missing", () => {
  const { last } = drive(`${ECHO}, packages: ["@toy/absent"]`, ["hello", { protocol: 1 }]);
  assert.match(last.error.message, /@toy\/absent is not installed/);
});

test("build passes on calls and ports", () => {
  const { last } = drive("build: () => ({ run() {}, calls: { a: {} }, ports: { b: {} } })", BUILD);
  assert.deepEqual(last.result, { calls: { a: {} }, ports: { b: {} } });
});

test("a design and what it needs from build are passed on", () => {
  const design = { swarm: { edges: "own" } };
  const facts = { edges: [["a", "b"]], keeps_turn: [], answers: { a: { name: "finish" } } };
  const fields = `design: ${JSON.stringify(design)}, build: () => (${JSON.stringify(facts)})`;
  const [hello, built] = drive(fields, ["hello", { protocol: 1 }], BUILD).answers;
  assert.deepEqual([hello.result.design, built.result], [design, facts]);
});

test("a missing package is broken, wrapped or not", () => {
  const wrapped = '() => import("@toy/sdk/gone").catch((cause) => { throw new Error("Install it.", { cause }); })';
  assert.equal(drive('build: () => import("@toy/absent")', BUILD).last.error.data.kind, "broken");
  assert.equal(drive(`build: () => ({ run: ${wrapped} })`, BUILD, run("")).last.error.data.kind, "broken");
});

test("an error ends with its innermost cause", () => {
  const messageOf = (error: string) => drive(`build() { throw ${error}; }`, BUILD).last.error.message;
  const inner = 'new TypeError("No id.")';
  for (const wrapped of [
    `new Error("No.", { cause: new Error("Between.", { cause: ${inner} }) })`,
    `new AggregateError([${inner}, new Error("Second.")], "No.")`,
    `Object.assign(new Error("No."), { error: ${inner} })`,
  ])
    assert.equal(messageOf(wrapped), "No.\nCaused by: TypeError: No id.");
  assert.equal(messageOf('((error) => Object.assign(error, { cause: error }))(new Error("No."))'), "No.");
});

test("cancel reaches a resumed turn while it runs", () => {
  const build = `build() {
    let stop;
    return { resume: () => new Promise((_, reject) => { stop = reject; }), cancel: (which) => stop(which.conversation) };
  }`;
  const { answers, last } = drive(build, BUILD, ["resume", {}], ["cancel", { conversation: "c" }]);
  assert.deepEqual(last.result, {});
  assert.deepEqual(answers.find(({ id }) => id === 1).error, { code: -32000, message: "c", data: { kind: "failed" } });
});

test("a driver that lacks resume or cancel is broken", () => {
  for (const method of ["resume", "cancel"])
    assert.equal(drive(ECHO, BUILD, [method, {}]).last.error.data.kind, "broken");
});

test("the helpers find their way through a team", () => {
  const agent = (name: string) => ({ kind: "agent", name });
  const manager = { kind: "manager", name: "firm", lead: agent("boss"), workers: [agent("aide")] } as Team;
  const swarm = { kind: "swarm", name: "desk", entry: "firm", members: [agent("clerk"), manager] };
  const flow = { kind: "flow", name: "job", steps: [swarm, agent("last")] } as Team;
  assert.deepEqual([leadOf(manager).name, leadOf(leadOf(manager)).name, entryOf(flow).name], ["boss", "boss", "boss"]);
  assert.deepEqual(
    walk(flow).map(({ name }) => name),
    ["job", "desk", "clerk", "firm", "boss", "aide", "last"],
  );
});

test("a data URL gives its media type and bytes", () => {
  assert.deepEqual(decodeDataUrl("data:image/png;base64,AP8="), {
    mediaType: "image/png",
    bytes: Uint8Array.of(0, 255),
  });
});

test("each conversation keeps one object, and the first is made at once", async () => {
  let made = 0;
  const objectFor = await perConversation(async () => ++made);
  assert.equal(made, 1);
  assert.deepEqual(await Promise.all([..."abba"].map((conversation) => objectFor({ conversation }))), [1, 2, 2, 1]);
});

test("text survives, however long and whatever it holds", () => {
  const user = "a\u2028b\u2029c\r\n\u0085é😀\ud800".repeat(20_000);
  assert.equal(drive(ECHO, BUILD, run(user)).last.result.output, user);
});

test("a run waits for a slow build", () => {
  const build = `async build() { await new Promise((done) => setTimeout(done, 50)); return { run: () => ({ output: "ran" }) }; }`;
  assert.deepEqual(drive(build, BUILD, run("")).last.result, { output: "ran" });
});

test("runs overlap", () => {
  const build = `build() {
    let release;
    const held = new Promise((done) => { release = done; });
    return { async run({ user }) { if (user === "first") await held; else setImmediate(release); return { output: user }; } };
  }`;
  const { answers } = drive(build, BUILD, run("first"), run("second"));
  assert.deepEqual(
    answers.map(({ id }) => id),
    [0, 2, 1],
  );
});

test("logs go to stderr, half a line too", () => {
  const build = 'build() { console.log("whole"); process.stdout.write("half"); return { run() {} }; }';
  const { answers, stderr } = drive(build, BUILD);
  assert.equal(answers.length, 1);
  assert.equal(stderr, "whole\nhalf");
});

for (const [where, thrown, kind] of [
  ["build", "Error", "invalid"],
  ["build", "Unsupported", "unsupported"],
  ["build", "Broken", "broken"],
  ["run", "Broken", "broken"],
  ["run", "Error", "failed"],
  ["run", "Invalid", "invalid"],
  ["run", "Unsupported", "unsupported"],
]) {
  test(`${thrown} from ${where} is ${kind}, with its stack on stderr`, () => {
    const fail = `() { throw new ${thrown}("No."); }`;
    const { last, stderr } =
      where === "build" ? drive(`build${fail}`, BUILD) : drive(`build: () => ({ run${fail} })`, BUILD, run(""));
    assert.deepEqual(last.error, { code: -32000, message: "No.", data: { kind } });
    assert.match(stderr, /at .*driver\.mjs/);
  });
}

test("a refused team does not leave the last one in place", () => {
  const build = 'build(team) { if (team.bad) throw "bad"; return { run: () => ({ output: "stale" }) }; }';
  const { last } = drive(build, BUILD, ["build", { team: { bad: true } }], run(""));
  assert.equal(last.error.data.kind, "failed");
});

test("neutralize is optional, and unknown methods are answered", () => {
  const request: Request = ["neutralize", { messages: [1, 2] }];
  assert.deepEqual(drive(`${ECHO}, neutralize: (all) => all.slice(1)`, request).last.result, { messages: [2] });
  assert.equal(drive(ECHO, request).last.error.data.kind, "unsupported");
  assert.equal(drive(ECHO, ["dance", {}]).last.error.code, -32601);
});

test("the driver exits at the end of input, despite a timer and a stuck run", () => {
  const { answers } = drive(
    "build: () => ({ run: () => new Promise(() => setInterval(() => {}, 9)) })",
    BUILD,
    run(""),
  );
  assert.equal(answers.length, 1);
});

test("a tool gets its arguments as JSON, and gives its text or its error", async (context) => {
  const server = createServer(async (request, response) => {
    response.statusCode = request.url === "/broken" ? 500 : 200;
    response.end(`\ufeff${request.method} ${await text(request)}`);
  });
  context.after(() => server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const base = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  assert.equal(await callTool({ url: `${base}/echo` }, { city: "Köln" }), '\ufeffPOST {"city":"Köln"}');
  await assert.rejects(callTool({ url: `${base}/broken` }, undefined), { message: "\ufeffPOST {}" });
});

test("textOf joins text and leaves out the rest", () => {
  assert.equal(
    textOf([
      { type: "text", text: "a" },
      { type: "reasoning", text: "x" },
      { type: "image", url: "y" },
      { type: "text", text: "b" },
    ]),
    "ab",
  );
});

test("an observation comes once, as it was when it was made", () => {
  const build = `build: () => ({ run({ user }) {
    const seen = [user]; if (user) observe("user", seen); seen.pop(); return { output: user }; } })`;
  const { answers } = drive(build, BUILD, run("a"), run(""));
  const observed = answers.flatMap(({ result }) => result.observations ?? []);
  assert.deepEqual(observed, [{ name: "user", value: ["a"] }]);
});

test("a failed turn gives its observations", () => {
  const build = `build: () => ({ run() { observe("hook", 1); throw new Error("The model failed."); } })`;
  const { answers } = drive(build, BUILD, run("a"));
  assert.deepEqual(answers.at(-1)?.error.data, { kind: "failed", observations: [{ name: "hook", value: 1 }] });
});

test("an SDK that is imported before the kit is refused, unless the kit is preloaded", () => {
  mkdirSync(path.join(folder, "node_modules/early"));
  writeFileSync(path.join(folder, "node_modules/early/index.js"), "");
  const [sdk, kit] = ['import * as sdk\n  from "early";', `import { serve } from "${KIT}";`];
  const start = (imports: string[], ...options: string[]) => {
    const script = path.join(folder, "ordered.mjs");
    writeFileSync(script, [...imports, 'serve({ packages: { early: "1" } });'].join("\n"));
    const { status, stderr } = spawnSync(process.execPath, [...options, script], { input: "", encoding: "utf8" });
    return [status, stderr.includes("early was imported before handoff-kit")];
  };
  assert.deepEqual(start([sdk, kit]), [1, true]);
  assert.deepEqual(start([kit, sdk]), [0, false]);
  assert.deepEqual(start([sdk, kit], "--import", KIT.href), [0, false]);
});
