// The quick pick for a pass or a stage. It takes any name that is typed, listed or not.

import * as vscode from "vscode";

export const PICK_PASS = "mir-ls/pickPass";

export interface Offer {
  prompt: string;
  choices: string[];
  passes: string[];
}

export function pickPass({ prompt, choices, passes }: Offer): Promise<string | null> {
  const listed: vscode.QuickPickItem[] = [
    ...choices.map((label) => ({ label })),
    { label: "llc's pipeline", kind: vscode.QuickPickItemKind.Separator },
    ...passes.map((label) => ({ label })),
  ];
  const picker = vscode.window.createQuickPick();
  picker.title = prompt;
  picker.placeholder = "Choose one, or type the name of any pass";
  picker.items = listed;
  picker.onDidChangeValue((value) => {
    const label = value.trim();
    const isListed = listed.some((item) => item.label === label);
    picker.items = label && !isListed ? [...listed, { label, description: "as typed" }] : listed;
  });
  return new Promise((resolve) => {
    picker.onDidAccept(() => {
      resolve(picker.selectedItems[0]?.label ?? picker.value);
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(null);
      picker.dispose();
    });
    picker.show();
  });
}
