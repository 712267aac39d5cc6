import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, test } from "node:test";
import { buildSync } from "esbuild";

const options = { entryPoints: ["src/python.ts"], format: "esm", write: false };
const [built] = buildSync(options).outputFiles;
const { findPython } = await import(`data:text/javascript,${encodeURIComponent(built.text)}`);

let home;
beforeEach(() => (home = fs.mkdtempSync(join(tmpdir(), "mir-ls-"))));
afterEach(() => fs.rmSync(home, { recursive: true }));

function python(name, version) {
  const file = join(home, name);
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, `#!/bin/sh\n: > "$0.ran"\necho ${version}\n`, { mode: 0o755 });
  return file;
}

function find(folders, { setting = "", isTrusted = true } = {}) {
  const root = join(home, "project");
  process.env.PATH = folders.map((folder) => join(home, folder)).join(":");
  return findPython({ setting, root, untrusted: isTrusted ? [] : [root], cwd: home });
}

test("an old Python is passed over", async () => {
  python("bin/python3", "3.9");
  const newer = python("bin/python3.12", "3.12");
  assert.equal(await find(["bin"]), newer);
});

test("the message says what was found", async () => {
  await assert.rejects(find(["bin"]), /needs Python 3.11 or later, but there is none on the PATH/);
  python("bin/python3", "3.10");
  await assert.rejects(find(["bin"]), /python3 is Python 3.10/);
});

test("a workspace's Python runs only once it is trusted", async () => {
  const own = python("project/bin/python3", "3.12");
  const system = python("bin/python3", "3.11");
  fs.symlinkSync(dirname(own), join(home, "link"));
  assert.equal(await find(["project/bin", "link", "bin"], { isTrusted: false }), system);
  await assert.rejects(find([], { setting: "bin/python3", isTrusted: false }), /not trusted/);
  assert.ok(!fs.existsSync(`${own}.ran`));
  assert.equal(await find([], { setting: "bin/python3" }), own);
});
