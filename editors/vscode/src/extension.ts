import * as vscode from "vscode";
import { registerPictures } from "./pictures";
import { Server } from "./server";
import { SECTION } from "./settings";
import { registerTarget } from "./target";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server(context);
  running = server;
  context.subscriptions.push(
    registerTarget(server),
    registerPictures(server),
    vscode.commands.registerCommand("mir-ls.restart", () => server.restart()),
    vscode.commands.registerCommand("mir-ls.showOutput", () => server.output.show(true)),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration(`${SECTION}.python`)) void server.restart();
    }),
  );
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.shutDown();
}
