// The server's source actions, such as Renumber, in the palette and in the light bulb's menu.

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";

const { Source, Refactor, Empty } = vscode.CodeActionKind;
const MOST_ACTIONS = 10;
const IN_MENU = Refactor.append(Source.value);

export function registerTidying(start: () => Promise<void>): vscode.Disposable {
  const register = (command: string, kind: string, title: string) =>
    vscode.commands.registerCommand(command, async () => {
      const editor = vscode.window.activeTextEditor;
      if (!editor) return;
      await start();
      const actions = await vscode.commands.executeCommand<vscode.CodeAction[]>(
        "vscode.executeCodeActionProvider",
        editor.document.uri,
        editor.selection,
        kind,
        MOST_ACTIONS,
      );
      const edit = actions.find((action) => action.title === title)?.edit;
      if (edit) await vscode.workspace.applyEdit(edit);
      else void vscode.window.showInformationMessage(`${title}: nothing to change at the cursor.`);
    });
  return vscode.Disposable.from(
    register("mir-ls.renumberRegisters", "source.renumber", "Renumber virtual registers"),
    register("mir-ls.renumberBlocks", "source.renumber", "Renumber blocks"),
    register("mir-ls.stripDefaults", "source.stripDefaults", "Strip default YAML fields"),
  );
}

/** The light bulb's menu leaves out source actions, so there they pass for refactorings. */
export const SOURCE_ACTIONS_IN_MENU: Middleware = {
  provideCodeActions: async (document, range, context, token, next) => {
    const actions = await next(document, range, context, token);
    if (context.only) return actions;
    for (const action of actions ?? []) {
      if ("kind" in action && action.kind && Source.contains(action.kind)) {
        action.kind = Refactor.append(action.kind.value);
      }
    }
    return actions;
  },
  resolveCodeAction: (action, token, next) => {
    if (action.kind && IN_MENU.contains(action.kind)) {
      action.kind = Empty.append(action.kind.value.slice(`${Refactor.value}.`.length));
    }
    return next(action, token);
  },
};
