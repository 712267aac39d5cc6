// A session in a trusted workspace: dumps, llc and the debugger. test_vscode.py runs this.
// Usage: node debugging.mjs ADDRESS CHROMIUM FILE SCREENSHOTS

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Workbench } from "./workbench.mjs";

const [address, chromium, file, screenshots] = process.argv.slice(2);
const code = await Workbench.open(address, chromium, file);
const { page } = code;

const HINT = /S:\d+\sV:\d+/;

const stoppedAt = (pass) => code.see(".debug-call-stack .stack-frame .label", pass);
const stepIn = (group, name) =>
  code.see(`.editor-group-container >> nth=${group} >> .tab.active`, name);
const said = (text) => code.see(".repl .monaco-list-row", text);
const variable = (text) => code.see(".debug-variables .monaco-list-row", text);
const source = page.locator(".editor-group-container").first();

async function breakIf(line, condition) {
  await code.goTo(line, 5);
  await code.run("Add Conditional Breakpoint");
  await code.see(".breakpoint-widget .monaco-editor.focused", "");
  await page.keyboard.insertText(condition);
  await page.keyboard.press("Enter");
  await page.locator(".breakpoint-widget").waitFor({ state: "hidden" });
}

async function stop() {
  await page.keyboard.press("Shift+F5");
  await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
}

/** The extension then goes back to the program, which would take the focus from what came next. */
async function stopIn(step) {
  await code.see(".tab.active", step);
  await stop();
  await code.until(async () => (await page.locator(".tab", { hasText: step }).count()) === 0);
  await code.see(".tab.active", "scale.mir");
  await code.focusFile();
}

/** Whether this editor shows the debugger's arrow on a line with this text. */
async function pointsAt(editor, text) {
  const tops = (found) => found.evaluateAll((all) => all.map((e) => e.getBoundingClientRect().top));
  const [arrow] = await tops(editor.locator(".debug-top-stack-frame-line"));
  const lines = await tops(editor.locator(".view-line", { hasText: text }));
  return lines.some((top) => Math.abs(top - arrow) < 2);
}

function configure(name, value) {
  const folder = join(dirname(file), ".vscode");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), JSON.stringify(value));
}

const STEPS = {
  async dump() {
    await code.see(".view-line", HINT);
    await code.openFile("dump.txt");
    await code.see(".statusbar-item", "LLVM MIR Dump");
    await code.see(".view-line", /^>\s\d+B\s.*S:\d+\sV:\d+/);
  },

  async pastedDump() {
    await page.keyboard.press("Control+Alt+n");
    await code.see(".tab.active", "Untitled");
    await page.keyboard.insertText(readFileSync(join(dirname(file), "dump.txt"), "utf8"));
    await code.see(".statusbar-item", "LLVM MIR Dump");
    await code.see(".view-line", /^>\s\d+B\s.*S:\d+\sV:\d+/);
    await code.run("View: Revert and Close Editor");
  },

  async tritonDump() {
    await code.openFile("triton.txt");
    await code.see(".statusbar-item", /LLVM MIR\s*$/);
    await code.see(".view-line", /V_CNDMASK.*S:\d+\S?\sV:\d+/);
    await code.see(".codelens-decoration", /no\sspills/);
    await code.until(async () => {
      await page.keyboard.press("Control+.");
      return code.shows(".action-widget .monaco-list-row.focused", "Repair for LLVM");
    });
    await page.keyboard.press("Enter");
    await code.saves(join(dirname(file), "triton.txt"), /killed \$vcc,[^=]*\n\.\.\.\n$/);
  },

  async breakpoint() {
    await code.openFile("scale.mir");
    await code.goTo(18, 5);
    await page.keyboard.press("F9");
    await code.see(".codicon-debug-breakpoint", "");
    await page.keyboard.press("F5");
    await stoppedAt("input");
    await page.keyboard.press("F5");
    await stoppedAt("si-fold-operands");
    await code.see(".view-line", /V_LSHLREV_B32_e64\s4,.*S:\d+\sV:\d+/);
    await code.see(".debug-variables .monaco-list-row", "pressure");
  },

  async stepAndStepBack() {
    await page.keyboard.press("F10");
    await stoppedAt("si-shrink-instructions");
    await code.run("Show Diff from the Step Before");
    await code.see(".monaco-diff-editor .line-delete", "");
    await page.screenshot({ path: join(screenshots, "debugging.png") });
    await page.locator(".debug-toolbar .codicon-debug-step-back").click();
    await stoppedAt("si-fold-operands");
  },

  async sourceBesideTheDiff() {
    for (const pass of ["si-shrink-instructions", "livevars"]) {
      await page.keyboard.press("F10");
      await stoppedAt(pass);
      await stepIn(1, pass);
      await stepIn(0, pass);
    }
  },

  async readOnlyStep() {
    await code.goTo(27, 5);
    await page.keyboard.type("x");
    await code.see(".monaco-editor-overlaymessage", /read-?only/i);
    await page.keyboard.press("Escape");
  },

  async restart() {
    await code.run("Remove All Breakpoints");
    await code.goTo(27, 5); // The shift, whose constant si-fold-operands folds.
    await page.keyboard.press("F9");
    await code.see(".codicon-debug-breakpoint", "");
    await page.keyboard.press("Control+Shift+F5");
    await stoppedAt("input");
    await page.keyboard.press("F5");
    await stoppedAt("si-fold-operands");
  },

  async startAfterStop() {
    await stop();
    await code.until(async () => (await page.locator(".tab", { hasText: "si-fold" }).count()) === 0);
    await page.keyboard.press("F5");
    await stoppedAt("input");
    await stopIn("000-input");
  },

  async conditionOnALane() {
    await code.run("Remove All Breakpoints");
    await code.run("Step Through Values");
    await (await code.see(".monaco-dialog-box .monaco-button", "Install")).click();
    await stoppedAt("scale_in_range");
    await code.until(() => pointsAt(source, /COPY\s\$vgpr0/));
    await breakIf(18, "%id[3] < 0");
    await breakIf(19, "%at[3] == 48 and exec != -1");
    await page.keyboard.press("F5");
    await code.until(() => pointsAt(source, /GLOBAL_LOAD/));
  },

  async laneAndStepBack() {
    await (await variable(/%at\s*[=:].*0, 16, … 112/)).click();
    await variable(/\[3\]\s*[=:]\s*48/);
    await page.screenshot({ path: join(screenshots, "values.png") });
    await page.locator(".debug-toolbar .codicon-debug-step-back").click();
    await code.until(() => pointsAt(source, /V_LSHLREV/));
    await (await variable(/%id\s*[=:]/)).click({ button: "right" });
    await code.see(".monaco-menu .action-label", "Where Did This Value");
    await code.until(async () => {
      await page.locator(".monaco-menu .action-label", { hasText: "Where Did" }).click({ timeout: 1000 }).catch(() => {});
      return pointsAt(source, /COPY\s\$vgpr0/);
    });
    await stop();
    await code.run("Remove All Breakpoints");
  },

  async runAStep() {
    await code.focusFile();
    await page.keyboard.press("F5");
    await stoppedAt("input");
    await code.run("Run This Step's Function");
    await variable(/exec\s*[=:]\s*lanes/);
    await page.keyboard.press("Shift+F5");
    await variable("pressure");
    await stopIn("000-input");
  },

  async switchedTarget() {
    await code.goTo(2, 1);
    await (await code.see(".codelens-decoration a", /View\sas.*gfx942/)).click();
    await code.see(".statusbar-item", "gfx942");
    await page.keyboard.press("F5");
    await stoppedAt("input");
    await said("-mcpu=gfx942");
    await stop();
  },

  async ir() {
    await code.openFile("sums.ll");
    await code.see(".statusbar-item", "LLVM IR");
    await code.goTo(9, 3);
    await page.keyboard.press("F5");
    await stoppedAt("amdgpu-isel");
    await code.see(".view-line", /name:\s+sum_of_pair/);
    await stop();
  },

  async launchFile() {
    const settings = JSON.parse(readFileSync(join(dirname(file), ".vscode", "settings.json"), "utf8"));
    configure("settings.json", { ...settings, "mir-ls.target.cpu": "gfx906" });
    const launch = { type: "mir-ls", request: "launch", name: "Mine", program: "${file}" };
    configure("launch.json", { configurations: [{ ...launch, stopOnEntry: true, timeLimit: 300 }] });
    await code.openFile("crowded.ll");
    await code.goTo(10, 3);
    await code.see(".start-debug-action-item", "Mine");
    await page.keyboard.press("F5");
    await stoppedAt("amdgpu-isel");
    await said("-mcpu=gfx906");
    await code.see(".view-line", /name:\s+crowded/);
  },

  async spill() {
    await code.run("Show Diff from the Step Before");
    await stepIn(1, "amdgpu-isel");
    await (await code.see(".debug-breakpoints .monaco-list-row", "First spill")).getByRole("checkbox").click();
    await page.keyboard.press("F5");
    await stoppedAt("greedy");
    await stepIn(1, "greedy");
    for (const editor of [".editor-group-container >> nth=0", ".monaco-diff-editor .editor.modified"]) {
      await code.until(() => pointsAt(page.locator(editor), /SI_SPILL_V\d+_SAVE/));
    }
    await code.run("Debug Console: Focus on Debug Console View");
    await code.see(".repl .monaco-list-row[data-last-element=true]", "`spill` holds from here");
    await stop();
  },

  async withoutDebugging() {
    await code.openFile("crowded.ll");
    await page.keyboard.press("Control+F5");
    await said("Ran without debugging");
  },
};

await code.perform(STEPS, screenshots);
