// The palette's way to the server's commands, which take a document and a line.

import * as vscode from "vscode";
import type { Server } from "./server";

export function registerCommands(server: Server): vscode.Disposable {
  const register = (name: string, run: (editor: vscode.TextEditor) => Promise<unknown>) =>
    vscode.commands.registerCommand(`${name}Here`, async () => {
      const editor = vscode.window.activeTextEditor;
      if (!editor) return;
      await server.ensureStarted();
      await run(editor);
    });
  const atCursor = (name: string) =>
    register(name, ({ document, selection }) =>
      server.execute(name, document.uri.toString(), selection.active.line),
    );
  return vscode.Disposable.from(
    atCursor("mir-ls.runFunction"),
    atCursor("mir-ls.compareEdit"),
    register("mir-ls.compareWithGit", ({ document, selection }) =>
      server.execute("mir-ls.compareEdit", document.uri.toString(), selection.active.line, "git"),
    ),
    atCursor("mir-ls.updateChecks"),
    register("mir-ls.updateFileChecks", ({ document }) =>
      server.execute("mir-ls.updateChecks", document.uri.toString()),
    ),
    register("mir-ls.startTest", ({ document }) => server.execute("mir-ls.startTest", document.uri.toString())),
    atCursor("mir-ls.findHazards"),
    atCursor("mir-ls.runPass"),
    atCursor("mir-ls.compareAllocation"),
    atCursor("mir-ls.convertDump"),
    atCursor("mir-ls.extractFunction"),
    register("mir-ls.showMir", async ({ document }) => {
      // llc reads the file.
      if (document.isDirty && !(await document.save())) return;
      await server.execute("mir-ls.showMir", document.uri.toString());
    }),
  );
}
