import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { neutralize } from "./my-sdk.ts"; // Your rewrite, from and to the fixtures' messages

const fixtures = dirname(createRequire(import.meta.url).resolve("handoff-conformance/fixtures/spec.json"));
const messages = (path: string) => JSON.parse(readFileSync(`${fixtures}/${path}`, "utf8")).messages;
const files = readdirSync(`${fixtures}/cases/history`).filter((file) => file.startsWith("rewrite-"));

test.each(files)("%s", (file) => {
  expect(neutralize(messages(`cases/history/${file}`))).toEqual(messages(`snapshots/history/${file}`));
});
