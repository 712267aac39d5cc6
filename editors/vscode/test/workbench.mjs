// VS Code in a browser. Everything waits for what it expects, so a slow machine only takes longer.

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const PATIENCE_MS = 120_000;
const ATTEMPT_MS = 4_000;
const OFFLINE = [
  "--disable-gpu",
  "--disable-quic",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export class Workbench {
  static async open(address, executablePath, file) {
    const browser = await chromium.launch({ executablePath, args: OFFLINE });
    const page = await browser.newPage({ viewport: { width: 1600, height: 800 } });
    page.setDefaultTimeout(PATIENCE_MS);
    const payload = JSON.stringify([["openFile", `vscode-remote://${address}${file}`]]);
    await page.goto(`http://${address}/?${new URLSearchParams({ folder: dirname(file), payload })}`);
    return Object.assign(new Workbench(), { page, close: () => browser.close() });
  }

  /** Takes the steps in order, and closes the browser. A failure leaves a screenshot. */
  async perform(steps, folder) {
    try {
      for (const [name, step] of Object.entries(steps)) {
        console.log(`${Math.round(process.uptime())} s: ${name}`);
        await step();
      }
    } catch (error) {
      await this.page.screenshot({ path: join(folder, "failure.png") });
      throw error;
    } finally {
      await this.close();
    }
  }

  async see(selector, hasText, timeout = PATIENCE_MS) {
    const found = this.page.locator(selector).filter({ hasText, visible: true }).first();
    await found.waitFor({ timeout });
    return found;
  }

  /** For use in `until`, where an action may have to be repeated. */
  shows(selector, hasText) {
    return this.see(selector, hasText, ATTEMPT_MS).then(Boolean, () => false);
  }

  async until(attempt) {
    const deadline = Date.now() + PATIENCE_MS;
    while (!(await attempt())) {
      if (Date.now() > deadline) throw new Error(`never true: ${attempt}`);
      await sleep(200);
    }
  }

  run(command) {
    return this.#enter(`>${command}`, command);
  }

  async openFile(name) {
    await this.#enter(name, name);
    await this.see(".tab.active", name);
  }

  /** A webview reports a click late, and can take the focus back after it has passed it on. */
  focusFile() {
    return this.page.locator(".tab.active", { hasText: /\.(mir|ll)/ }).first().click();
  }

  async goTo(line, column) {
    await this.#enter(`:${line}:${column}`, new RegExp(`line ${line}\\b`));
    await this.isAt(line, column);
  }

  isAt(line, column) {
    return this.see(".statusbar-item", new RegExp(`Ln ${line}, Col ${column}\\b`));
  }

  /** The labels of the suggestions, once the first has all of this word marked as typed. */
  async suggestions(word) {
    const rows = this.page.locator(".suggest-widget.visible .monaco-list-row");
    const marked = rows.and(this.page.locator(".focused")).locator(".highlight");
    await this.until(async () => (await marked.allTextContents()).join("") === word);
    const labels = await rows.evaluateAll((all) =>
      all.map((row) => [row.dataset.index, row.querySelector(".label-name").textContent]),
    );
    return labels.toSorted(([one], [other]) => one - other).map(([, label]) => label);
  }

  /** Chooses from the light bulb's menu. */
  async act(title) {
    const row = ".action-widget .monaco-list-row";
    await this.until(async () => {
      await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("Control+.");
      return this.shows(row, title);
    });
    await this.until(async () => {
      if (await this.page.locator(`${row}.focused`, { hasText: title }).count()) return true;
      await this.page.keyboard.press("ArrowDown");
      return false;
    });
    await this.page.keyboard.press("Enter");
  }

  async hover(expected) {
    await this.until(async () => {
      await this.run("Show or Focus Hover");
      const isShown = await this.shows(".monaco-hover", expected);
      await this.page.keyboard.press("Escape");
      return isShown;
    });
  }

  saves(file, expected) {
    return this.until(async () => {
      await this.page.keyboard.press("Control+s");
      return expected.test(readFileSync(file, "utf8"));
    });
  }

  /** Drags the border between two editor groups. */
  async splitAt(x) {
    const left = await this.page.locator(".editor-group-container").first().boundingBox();
    await this.page.mouse.move(left.x + left.width, 400);
    await this.page.mouse.down();
    await this.page.mouse.move(x, 400);
    await this.page.mouse.up();
  }

  /** A property of the first token with this text. */
  style(text, property) {
    return this.page
      .locator(".view-line span span", { hasText: text })
      .first()
      .evaluate((token, name) => getComputedStyle(token).getPropertyValue(name), property);
  }

  async #enter(typed, offered) {
    const input = this.page.locator(".quick-input-box input");
    await this.until(async () => {
      if (typed.startsWith(":")) await this.focusFile();
      await this.page.keyboard.press("F1");
      await input.fill(typed, { timeout: ATTEMPT_MS }).catch(() => {});
      return this.shows(".quick-input-list .monaco-list-row.focused", offered);
    });
    await this.page.keyboard.press("Enter");
  }
}
