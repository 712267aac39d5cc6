// Opens the texts that the server makes. MIR is an untitled document, which VS Code keeps until
// the user saves or discards it. A report, and the earlier side of a diff, are read-only.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { LANGUAGE } from "./languages";

export const SHOW_TEXT = "mir-ls/showText";
export const PREVIEW_EDIT = "mir-ls/previewEdit";

interface Preview {
  prompt: string;
  before: string;
  text: string;
  line: number;
}

export interface Result {
  name: string;
  text: string;
  line: number;
  before: string | null;
}

const SCHEME = "mir-ls-result";
const GONE = "# This text was not kept when the window was reloaded.\n";
const readOnlyTexts = new Map<string, string>();

export function registerResults(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => readOnlyTexts.get(uri.toString()) ?? GONE,
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => readOnlyTexts.delete(uri.toString())),
  );
}

export async function showResult({ name, text, line, before }: Result): Promise<void> {
  const document = name.endsWith(".mir")
    ? await vscode.workspace.openTextDocument({ language: LANGUAGE, content: text })
    : await vscode.workspace.openTextDocument(readOnly(name, text));
  const options = { selection: new vscode.Range(line, 0, line, 0), preview: false };
  if (before === null) {
    await vscode.window.showTextDocument(document, options);
  } else {
    const left = readOnly(name, before);
    await vscode.commands.executeCommand("vscode.diff", left, document.uri, name, options);
  }
}

/** Shows the diff until the user has answered, and says whether they want the edit. */
export async function previewEdit({ prompt, before, text, line }: Preview): Promise<boolean> {
  const [left, right] = [readOnly("now.mir", before), readOnly("proposed.mir", text)];
  const options = { selection: new vscode.Range(line, 0, line, 0), preview: false };
  await vscode.commands.executeCommand("vscode.diff", left, right, prompt, options);
  const answer = await vscode.window.showInformationMessage(prompt, "Apply", "Discard");
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  await vscode.window.tabGroups.close(
    tabs.filter(({ input }) => input instanceof vscode.TabInputTextDiff && input.modified.query === right.query),
  );
  return answer === "Apply";
}

function readOnly(name: string, text: string): vscode.Uri {
  const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query: randomUUID() });
  readOnlyTexts.set(uri.toString(), text);
  return uri;
}
