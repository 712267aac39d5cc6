// The status-bar item that shows the target, and the menu that switches it.
// Both read the server's code lenses, of which the first is the active target and the second
// the release.

import * as vscode from "vscode";
import type { CodeLens, Command } from "vscode-languageclient/node";
import { activeMirEditor } from "./languages";
import { Refresher } from "./refresher";
import { SELECT_RUN, type Server } from "./server";
import { SECTION } from "./settings";

const LONGEST_NAME = 24;
const SWITCH = "mir-ls.switchTarget";
const ACTIVE = /^Target: (.*?)(?: \((.*)\))?$/;
const RELEASE = /^(LLVM \d+) \((.*)\)$/;

const EDIT_SETTINGS: Command = {
  title: "$(gear) Set another target in the settings…",
  command: "workbench.action.openSettings",
  arguments: [`${SECTION}.target`],
};

export function registerTarget(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("target", vscode.StatusBarAlignment.Right, 101);
  item.name = "MIR Target";
  const refresher = new Refresher(150, () => update(item, server));
  refresher.request();
  return vscode.Disposable.from(
    item,
    refresher,
    server.onDidChange(refresher.request),
    vscode.window.onDidChangeActiveTextEditor(refresher.request),
    vscode.commands.registerCommand(SWITCH, () => switchTarget(server)),
  );
}

async function update(item: vscode.StatusBarItem, server: Server): Promise<void> {
  if (!activeMirEditor()) return item.hide();
  if (server.state === "running") {
    const [active, beside] = await targetLenses(server);
    const [, target, origin] = ACTIVE.exec(active?.title ?? "") ?? [];
    if (!target) return item.hide();
    const [, release] = RELEASE.exec(beside?.title ?? "") ?? [];
    item.text = `$(chip) ${withoutIcons(shortName(target))} · ${release}`;
    item.tooltip = `MIR target: ${target}${origin ? ` (${origin})` : ""}, for ${beside?.title}. Click to switch.`;
    item.command = SWITCH;
  } else if (server.state === "starting") {
    item.text = "$(watch) mir-ls";
    item.tooltip = "The server is starting. Click for its output.";
    item.command = "mir-ls.showOutput";
  } else {
    item.text = "$(error) mir-ls";
    item.tooltip = "The server is not running. Click to start it.";
    item.command = "mir-ls.restart";
  }
  item.show();
}

async function switchTarget(server: Server): Promise<void> {
  const lenses = await targetLenses(server);
  const offers = lenses.filter(({ title }) => !ACTIVE.test(title) && !RELEASE.test(title));
  const choices = [...offers, EDIT_SETTINGS];
  const picked = await vscode.window.showQuickPick(
    choices.map((choice) => ({
      label: choice === EDIT_SETTINGS ? choice.title : withoutIcons(choice.title),
      choice,
    })),
    { placeHolder: lenses[0]?.title ?? "No target" },
  );
  if (!picked) return;
  await vscode.commands.executeCommand(picked.choice.command, ...(picked.choice.arguments ?? []));
}

async function targetLenses(server: Server): Promise<Command[]> {
  const uri = activeMirEditor()?.document.uri.toString();
  if (!uri) return [];
  const lenses = await server.ask<CodeLens[]>("textDocument/codeLens", { textDocument: { uri } });
  return (lenses ?? []).flatMap(({ command }) => (command?.command === SELECT_RUN ? command : []));
}

/** The architecture and the CPU. The rest of the triple and the features are in the tooltip. */
function shortName(target: string): string {
  const [triple = "", cpu = ""] = target.split(" ");
  const name = `${triple.split("-")[0]} ${/^[-+]/.test(cpu) ? "" : cpu}`.trim();
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name;
}

/** A target's name comes from the file, and VS Code would draw `$(name)` as an icon. */
function withoutIcons(text: string): string {
  return text.replaceAll("$(", "\\$(");
}
