/** Every attempt here aims at this file's own loopback servers. To see a refusal, the guard is told to allow nothing. */
import { guard } from "../../drivers/typescript/handoff-kit.mjs";
import assert from "node:assert/strict";
import dgram from "node:dgram";
import dns, { lookup } from "node:dns";
import { type EventEmitter, once } from "node:events";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import net, { type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { type TestContext, test } from "node:test";
import tls from "node:tls";
import { inspect, promisify } from "node:util";

const HOST = "127.0.0.1";
const REFUSED = /handoff-kit refused to reach/;

function allowNothing(context: TestContext) {
  context.mock.method(guard, "allows", () => false);
  return context.mock.method(console, "error", () => {});
}

/** A server that counts connections and hangs up on each. */
async function listen(context: TestContext, address: net.ListenOptions = { host: HOST, port: 0 }) {
  const seen = { port: 0, connections: 0 };
  const server = net.createServer((socket) => {
    seen.connections++;
    socket
      .end("?")
      .resume()
      .on("error", () => {});
  });
  context.after(() => server.close());
  await once(server.listen(address), "listening");
  seen.port = (server.address() as AddressInfo).port;
  return seen;
}

/** The error, if any, with which a connection ends. */
function ending(client: EventEmitter & { resume?(): unknown }) {
  client.resume?.();
  return once(client, "close").catch((error) => error);
}

const clients: Record<string, (port: number) => Promise<unknown>> = {
  "net.connect": (port) => ending(net.connect(port, HOST)),
  "net.connect, by name, written to at once": (port) =>
    ending(net.connect({ port, host: "localhost", family: 4 }).end("x")),
  "Socket.connect": (port) => ending(new net.Socket().connect(port, HOST)),
  tls: (port) => ending(tls.connect(port, HOST)),
  http: (port) => ending(http.get(`http://${HOST}:${port}`)),
  https: (port) => ending(https.get(`https://${HOST}:${port}`)),
  http2: (port) => ending(http2.connect(`http://${HOST}:${port}`)),
  fetch: (port) => fetch(`http://${HOST}:${port}`).catch((error) => error),
};

for (const [name, connect] of Object.entries(clients)) {
  test(`${name} reaches an allowed host, and no other`, async (context) => {
    const server = await listen(context);
    assert.doesNotMatch(inspect(await connect(server.port)), REFUSED);
    assert.equal(server.connections, 1);
    const log = allowNothing(context);
    assert.match(inspect(await connect(server.port)), REFUSED);
    assert.equal(server.connections, 1);
    assert.match(log.mock.calls[0]?.arguments[0], REFUSED);
  });
}

test("local pipes stay open", { skip: process.platform === "win32" }, async (context) => {
  const pipe = path.join(tmpdir(), `kit-${process.pid}.sock`);
  const server = await listen(context, { path: pipe });
  allowNothing(context);
  await ending(net.connect(pipe));
  await ending(new net.Socket().connect(pipe));
  assert.equal(server.connections, 2);
});

test("only an allowed name is looked up", async (context) => {
  const lookups = [promisify(lookup), dns.promises.lookup];
  for (const find of lookups) assert.equal((await find("localhost", 4)).address, HOST);
  allowNothing(context);
  for (const find of lookups) await assert.rejects(find("localhost", 4), REFUSED);
});

test("no name server is asked", async (context) => {
  const server = dgram.createSocket("udp4");
  const asked = context.mock.fn();
  context.after(() => server.close());
  await once(server.on("message", asked).bind(0, HOST), "listening");
  allowNothing(context);
  const [plain, promised] = [new dns.Resolver(), new dns.promises.Resolver()];
  for (const resolver of [dns, plain, promised]) resolver.setServers([`${HOST}:${server.address().port}`]);
  await assert.rejects(promisify(dns.resolve4)("localhost"), REFUSED);
  await assert.rejects(promisify(plain.resolveTxt.bind(plain))("localhost"), REFUSED);
  await assert.rejects(dns.promises.resolve("localhost"), REFUSED);
  await assert.rejects(promised.reverse(HOST), REFUSED);
  assert.equal(asked.mock.callCount(), 0);
});

test("by default, loopback is allowed and nothing that only looks like it", () => {
  const allowed = ["127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1", "localhost", "LocalHost"];
  const others = [
    "192.0.2.1",
    "128.0.0.1",
    "2001:db8::1",
    "::ffff:192.0.2.1",
    "localhost.invalid",
    "127.0.0.1.invalid",
  ];
  assert.deepEqual([...allowed, ...others].filter(guard.allows), allowed);
});
