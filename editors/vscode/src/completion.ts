// The protocol has no way for a server to open signature help.

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";

const SHOW_OPERANDS = { title: "Show operands", command: "editor.action.triggerParameterHints" };

export const SIGNATURE_AFTER_OPCODE: Middleware = {
  provideCompletionItem: async (document, position, context, token, next) => {
    const found = await next(document, position, context, token);
    for (const item of Array.isArray(found) ? found : (found?.items ?? [])) {
      if (item.kind === vscode.CompletionItemKind.Function) item.command = SHOW_OPERANDS;
    }
    return found;
  },
};
