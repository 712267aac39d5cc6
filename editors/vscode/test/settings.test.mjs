import assert from "node:assert/strict";
import * as path from "node:path";
import { test } from "node:test";
import { runInThisContext } from "node:vm";
import { createRequire } from "node:module";
import { build } from "esbuild";

const { outputFiles } = await build({
  entryPoints: ["src/settings.ts"],
  bundle: true,
  external: ["vscode"],
  platform: "node",
  write: false,
});

/** What the server is sent. `own` has the user's settings, and `folder` the workspace's. */
function sent({ isTrusted, own = {}, folder }) {
  const merged = { ...own, ...folder };
  const section = { get: (key) => merged[key], inspect: (key) => ({ globalValue: own[key] }) };
  const getConfiguration = (name) => (name ? section : { get: () => merged });
  const vscode = { workspace: { isTrusted, getConfiguration } };
  const load = (name) => (name === "vscode" ? vscode : createRequire(import.meta.url)(name));
  const module = {};
  runInThisContext(`(module, require) => {${outputFiles[0].text}}`)(module, load);
  return module.exports.serverSettings();
}

const FOLDER = {
  hints: { operands: true },
  llc: { enabled: true, path: "bin/llc" },
  "llc.enabled": true,
  "llc.updateScript": "utils/update.py",
  tables: path.resolve("theirs"),
};

test("a trusted workspace's settings are sent as they are", () => {
  assert.deepEqual(sent({ isTrusted: true, folder: FOLDER }), FOLDER);
});

test("an untrusted workspace turns on no llc, even by a key with a dot", () => {
  const expected = { hints: { operands: true }, llc: { enabled: false }, tables: "" };
  assert.deepEqual(sent({ isTrusted: false, folder: FOLDER }), expected);
});

test("in an untrusted workspace, the tables are the user's own, and not relative", () => {
  const tables = (given) => sent({ isTrusted: false, own: { tables: given }, folder: FOLDER }).tables;
  assert.equal(tables(path.resolve("mine")), path.resolve("mine"));
  assert.equal(tables("mine"), "");
});
