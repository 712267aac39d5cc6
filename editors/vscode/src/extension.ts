import * as vscode from "vscode";
import { registerCommands } from "./commands";
import { registerDebugger } from "./debug";
import { registerDiff } from "./diff";
import { isServed, recognizeLanguages } from "./languages";
import { registerPictures } from "./pictures";
import { registerResults } from "./results";
import { Server } from "./server";
import { SECTION } from "./settings";
import { registerTarget } from "./target";
import { registerTidying } from "./tidying";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server(context);
  running = server;
  const serve = (document: vscode.TextDocument) => {
    if (isServed(document)) void server.ensureStarted();
  };
  context.subscriptions.push(
    vscode.workspace.onDidOpenTextDocument(serve),
    recognizeLanguages(),
    registerCommands(server),
    registerDebugger(context),
    registerDiff(),
    registerTarget(server),
    registerTidying(() => server.ensureStarted()),
    registerPictures(server),
    registerResults(),
    vscode.commands.registerCommand("mir-ls.restart", () => server.restart()),
    vscode.commands.registerCommand("mir-ls.showOutput", () => server.output.show(true)),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restartIfStarted()),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration(`${SECTION}.python`)) void server.restartIfStarted();
    }),
  );
  vscode.workspace.textDocuments.forEach(serve);
}

export async function deactivate(): Promise<void> {
  await running?.shutDown();
}
