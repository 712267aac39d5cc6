// Which documents are the server's. llc's and Triton's dumps have no extension of their own.

import * as vscode from "vscode";

export const LANGUAGE = "llvm-mir";
const DUMP = "llvm-mir-dump";
// F5 and breakpoints go by language. The manifest does not claim .ll, which another extension may.
const IR = "llvm-mir-ir";
export const SERVED = [LANGUAGE, DUMP];

const HEAD = new vscode.Range(0, 0, 500, 0);
// A log or a mail may put a prefix on each line.
const MACHINE_CODE = /# Machine code for function \S+:|\*\*\* Bad machine code: /;
const LABEL = /(?<!\S)bb\.\d+(?:[. ][^:\n]{0,200})?:[ \t]*$/m;
// An instruction that defines a register. Its opcode has capitals, as IR's have not.
const RESULT = /(?<!\S)[%$]\w\S{0,80} = [-a-z ]{0,80}[a-z\d]{0,9}[A-Z][a-z\d_]*[A-Z]\w*(?: [-%$@\w]| *$)/;
const BODY = new RegExp(`${LABEL.source}|${RESULT.source}`, "gm");
const LONG_PREAMBLE = /\*\*\* IR Dump |\*{10} INTERVALS |\bllc\b/;
// Triton writes a whole .mir file as .txt, and the IR comes first.
const YAML = /^--- \|[ \t]*$|^name:\s/m;
const YAML_BODY = /^body:[ \t]+\|/m;

/** Gives a text its language when it is opened or pasted, once, so that the user can change it. */
export function recognizeLanguages(): vscode.Disposable {
  const recognized = new WeakSet<vscode.TextDocument>();
  const look = (document: vscode.TextDocument) => {
    if (recognized.has(document) || !isUnclaimed(document)) return;
    const language = isIr(document) ? IR : languageByContent(document);
    if (!language) return;
    recognized.add(document);
    void vscode.languages.setTextDocumentLanguage(document, language);
  };
  vscode.workspace.textDocuments.forEach(look);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(look),
    vscode.workspace.onDidChangeTextDocument(({ document }) => look(document)),
  );
}

function isUnclaimed(document: vscode.TextDocument): boolean {
  // VS Code guesses a language for what is pasted into an untitled document.
  if (document.uri.scheme === "untitled") return !isServed(document);
  return document.uri.scheme === "file" && ["plaintext", "log"].includes(document.languageId);
}

function languageByContent(document: vscode.TextDocument): string | undefined {
  const head = document.getText(HEAD);
  const yaml = YAML.test(head) ? document.getText() : "";
  if (YAML_BODY.test(yaml) && LABEL.test(yaml)) return LANGUAGE;
  // The IR passes, the live intervals or a log's other output may come first.
  // opt's dumps have no machine code at all.
  const hasDump = MACHINE_CODE.test(LONG_PREAMBLE.test(head) ? document.getText() : head);
  return hasDump || (head.match(BODY) ?? []).length > 1 ? DUMP : undefined;
}

export function isServed(document: vscode.TextDocument): boolean {
  return SERVED.includes(document.languageId);
}

/** Other extensions give .ll files various languages. */
export function isIr(document: vscode.TextDocument): boolean {
  return document.uri.path.endsWith(".ll");
}

export function linesOf(document: vscode.TextDocument): string[] {
  return document.getText().split(/\r?\n/);
}

export function activeMirEditor(): vscode.TextEditor | undefined {
  const editor = vscode.window.activeTextEditor;
  return editor && isServed(editor.document) ? editor : undefined;
}
