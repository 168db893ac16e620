import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

// They are committed, since npm would fetch every development dependency to make them when it installs from git.
test("the kit's types are current: `npm run types` renews them", (context) => {
  const fresh = mkdtempSync(join(tmpdir(), "types-"));
  context.after(() => rmSync(fresh, { recursive: true }));
  execFileSync("npm", ["run", "--silent", "types", "--", "--outDir", fresh]);
  const read = (folder: string) => readFileSync(join(folder, "handoff-kit.d.mts"), "utf8");
  assert.equal(read("types"), read(fresh));
});
