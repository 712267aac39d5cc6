// One user's session in VS Code. tests/editors/test_vscode.py starts the editor and runs this.
// Usage: node session.mjs ADDRESS CHROMIUM FILE MACHINE_SETTINGS LLC
// It leaves screenshots beside the settings.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Workbench } from "./workbench.mjs";

const [address, chromium, file, settings, llc] = process.argv.slice(2);
const lines = readFileSync(file, "utf8").split("\n");
const lineOf = (text) => lines.findIndex((line) => line.includes(text)) + 1;

const code = await Workbench.open(address, chromium, file);
const { page } = code;
const picture = page.frameLocator("iframe.webview").frameLocator("#active-frame");
const goTo = (text) => code.goTo(lineOf(text), lines[lineOf(text) - 1].indexOf(text) + 1);
const screenshot = (name) => page.screenshot({ path: join(dirname(settings), `${name}.png`) });

const ROW = ".quick-input-list .monaco-list-row";

const { keyboard } = page;
const typed = join(dirname(file), "typed.mir");
/** Presses the keys, and waits until the suggestions are those for `word`. */
const suggest = async (keys, word = keys) => {
  await keyboard.type(keys);
  return code.suggestions(word);
};
/** Presses Enter once no suggestions show, and waits for the cursor. */
const newLine = async (line, column) => {
  await page.locator(".suggest-widget.visible").waitFor({ state: "hidden" });
  await keyboard.press("Enter");
  await code.isAt(line, column);
};

const STEPS = {
  async diagnostic() {
    await page.locator(".squiggly-error").first().waitFor();
    // The server would complain of the workspace's tables, had it been given them.
    assert.equal(await page.locator(".notification-toast", { hasText: "tables" }).count(), 0);
    await goTo("S_ENDPGN");
    await code.hover(/S_ENDPGM/);
  },

  async pressure() {
    await code.see(".view-line", /%area:vgpr_32.*\$exec\s*S:4\sV:3/);
  },

  async hover() {
    await goTo("%v.sub0");
    await code.hover(/vreg_128_align2/);
  },

  async indenting() {
    await code.openFile("typed.mir");
    await code.goTo(5, 1);
    await keyboard.type("body: |");
    await newLine(6, 3);
    await keyboard.type("bb.3:");
    await newLine(7, 5);
  },

  async enterAfterAWholeWord() {
    await keyboard.type("liveins: ");
    assert.equal((await suggest("$sgpr4_"))[0], "$sgpr4_sgpr5");
    await suggest("sgpr5", "$sgpr4_sgpr5");
    await keyboard.press("Enter");
    await code.isAt(8, 5);
  },

  async acceptingAnOpcode() {
    const offered = await suggest("V_AND_B32");
    assert.deepEqual(offered.slice(0, 2), ["V_AND_B32_e32", "V_AND_B32_e64"]);
    await suggest("_e6", "V_AND_B32_e6");
    await keyboard.press("Enter");
    await code.see(".parameter-hints-widget .parameter.active", "vdst");
  },

  async tabInASnippet() {
    await keyboard.type("%7:");
    for (const word of ["vgpr_32", "$sgpr4", "$sgpr5"]) {
      await suggest(word);
      await keyboard.press("Tab");
    }
    await newLine(9, 5);
    await keyboard.type("S_ENDPGM 0");
    await code.saves(typed, /^ {4}%7:vgpr_32 = V_AND_B32_e64 \$sgpr4, \$sgpr5, implicit \$exec$/m);
  },

  async noWordsOfOtherFiles() {
    // The other open file has a function named `mistyped`.
    const keys = ", mistyp";
    await keyboard.type(keys);
    await keyboard.press("Control+Space");
    await code.see(".suggest-widget .message", "No suggestions");
    await keyboard.press("Escape");
    for (let left = keys.length; left > 0; left--) await keyboard.press("Backspace");
    await code.saves(typed, /S_ENDPGM 0$/m);
  },

  async constantBus() {
    await code.goTo(8, 5);
    await code.act("Copy `$sgpr5` to a VGPR");
    await code.saves(typed, /%copy:vgpr_32 = V_MOV_B32_e32 \$sgpr5.*\$sgpr4, %copy,/s);
  },

  async renumbering() {
    await code.run("MIR: Renumber Virtual Registers");
    await code.saves(typed, /%0:vgpr_32 = V_AND/);
    await code.goTo(3, 1);
    await code.act("Renumber blocks");
    await code.saves(typed, /^ {2}bb\.0:/m);
    await code.openFile("scale.mir");
  },

  async modifiers() {
    const has = (text, property, value) =>
      code.until(async () => (await code.style(text, property)) === value);
    await has("%id", "font-style", "italic");
    await has("%inside", "font-weight", "700");
    const colours = ["%size", "%id", "%inside"].map((text) => code.style(text, "color"));
    assert.equal(new Set(await Promise.all(colours)).size, 3);
  },

  async target() {
    await (await code.see(".statusbar-item", /amdgcn gfx90a/)).click();
    await (await code.see(".quick-input-list .monaco-list-row", /View as amdgcn.* gfx942/)).click();
    const item = await code.see(".statusbar-item", /gfx942/);
    assert.match((await item.innerText()).trim(), /^amdgcn gfx942 · LLVM \d+$/);
  },

  async restart() {
    // This looks at every frame, as the item names no target only for a moment.
    const stopped = page.waitForFunction(
      () => !document.querySelector(".statusbar").textContent.includes("gfx9"),
    );
    await code.run("MIR: Restart Server");
    await stopped;
    await (await code.see(".statusbar-item", /gfx942/)).click();
    await (await code.see(ROW, /View as amdgcn gfx90a/)).click();
    await code.see(".statusbar-item", /amdgcn gfx90a/);
  },

  async picture() {
    await goTo("%size:");
    await code.run("View: Toggle Primary Side Bar Visibility");
    await code.run("MIR: Show Pictures");
    await code.see(".tab", /MIR: scale_in_range/);
    await code.splitAt(1010);
    await code.until(async () => {
      await picture.locator(`.block[data-line="${lineOf("bb.1:")}"]`).first().click();
      await code.focusFile();
      return code.shows(".statusbar-item", new RegExp(`Ln ${lineOf("bb.1:")},`));
    });
    await goTo("bb.1:");
    await code.see(".statusbar-item", /amdgcn gfx90a/);
    await screenshot("pictures");
  },

  async fold() {
    await goTo("V_LSHLREV");
    await code.until(async () => {
      await page.keyboard.press("Escape");
      await page.keyboard.press("Control+.");
      return code.shows(".action-widget .monaco-list-row.focused", /\b4\b/);
    });
    await page.keyboard.press("Enter");
    await code.saves(file, /V_LSHLREV_B32_e64 4, %id/);
  },

  async following() {
    await goTo("S_ENDPGN");
    await page.keyboard.press("Control+d");
    await page.keyboard.insertText("S_ENDPGM");
    await code.see(".tab", /MIR: mistyped/);
    await goTo("mistyped");
    await page.keyboard.insertText("un");
    await code.see(".tab", /MIR: unmistyped/);
  },

  async comments() {
    await goTo("tracksRegLiveness");
    await page.keyboard.press("Control+/");
    await goTo("S_BRANCH");
    await page.keyboard.press("Control+/");
    await code.saves(file, /^# tracksRegLiveness.*^ {4}; S_BRANCH/ms);
  },

  async noDebugging() {
    await page.keyboard.press("F5");
    await (await code.see(".monaco-dialog-box .monaco-button", "Cancel")).click();
    assert.equal(await page.locator(".debug-toolbar").filter({ visible: true }).count(), 0);
  },

  async noPython() {
    writeFileSync(settings, JSON.stringify({ "mir-ls.python": "no-such-python" }));
    await code.see(".notification-toast", /needs Python 3.11 or later, but no-such-python/);
    await code.run("MIR: Show Output");
    await code.see(".panel .view-line", /Starting\sthe\sserver.*not\strusted/);
  },

  async trusting() {
    writeFileSync(join(dirname(file), ".vscode", "settings.json"), "{}");
    writeFileSync(settings, JSON.stringify({ "mir-ls.llc.path": llc }));
    await code.run("View: Close All Editors");
    await code.run("View: Toggle Panel Visibility");
    await code.run("Workspaces: Manage Workspace Trust");
    await (await code.see(".workspace-trust-editor .monaco-button", /^\s*Trust\b/)).click();
    await code.see(".workspace-trust-editor", /You trust this/);
    await page.keyboard.press("Escape");
  },

  async convertedDump() {
    await code.openFile("dump.txt");
    await code.see(".view-line", /bb\.0\s\(%ir-block\.3\):\s*in\sS:/);
    // The cursor is on the dump's first line.
    await code.run("MIR: Convert This Dump to MIR");
    await code.see(".tab.active.dirty", /RUN/);
    await code.see(".view-line", /^body:/);
    await page.keyboard.insertText("# my own work\n");
  },

  async anyPass() {
    await code.openFile("scale.mir");
    await goTo("%size:");
    await code.run("MIR: Run a Pass on This Function");
    await code.see(ROW, "dead-mi-elimination");
    await page.keyboard.insertText("si-fold-operands,dead-mi-elimination");
    await code.see(`${ROW}.focused`, "as typed");
    await page.keyboard.press("Enter");
    await code.see(".tab.active", /scale_in_range\.si-fold-operands/);
    await code.see(".monaco-diff-editor .original .view-line", /S_MOV_B32\s4/);
    await code.see(".monaco-diff-editor .line-delete", "");
    await page.keyboard.press("Control+Home");
    await page.keyboard.insertText("# more of my work\n");
    await screenshot("pass");
  },

  async reload() {
    await code.see(".view-line", /more\sof\smy\swork/);
    // An address that names a file would open only that one.
    await page.evaluate(() => history.replaceState(null, "", location.href.split("&payload")[0]));
    // In a browser, VS Code refuses to leave the page until it has backed up the edits.
    let isRefused;
    page.on("dialog", (dialog) => {
      isRefused = true;
      void dialog.dismiss();
    });
    await code.until(async () => {
      isRefused = false;
      const loaded = page.waitForEvent("load", { timeout: 10_000 }).then(Boolean, () => false);
      await code.run("Developer: Reload Window");
      return (await loaded) || !isRefused;
    });
    await (await code.see(".tab", /si-fold-operands|more of my work/)).click();
    await code.see(".view-line", /more\sof\smy\swork/);
    await screenshot("reloaded");
    await (await code.see(".tab", /my own work|Untitled-1/)).click();
    await code.see(".view-line", /my\sown\swork/);
  },
};

await code.perform(STEPS, dirname(settings));
