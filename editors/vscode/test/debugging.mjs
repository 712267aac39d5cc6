// A session in a trusted workspace: dumps, llc and the debugger. test_vscode.py runs this.
// Usage: node debugging.mjs ADDRESS CHROMIUM FILE SCREENSHOTS

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Workbench } from "./workbench.mjs";

const [address, chromium, file, screenshots] = process.argv.slice(2);
const code = await Workbench.open(address, chromium, file);
const { page } = code;

const HINT = /S:\d+\sV:\d+/;

const stoppedAt = (pass) => code.see(".debug-call-stack .stack-frame .label", pass);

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
    await page.keyboard.press("Shift+F5");
    await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
  },

  async ir() {
    await code.openFile("sums.ll");
    await code.see(".statusbar-item", "LLVM IR");
    await code.goTo(9, 3);
    await page.keyboard.press("F5");
    await stoppedAt("amdgpu-isel");
    await code.see(".view-line", /name:\s+sum_of_pair/);
  },
};

await code.perform(STEPS, screenshots);
