// Starts `mir-ls dap`, and fills in what a launch configuration leaves out.

import * as vscode from "vscode";
import { irFunctionAt, machineFunctionAt } from "./functions";
import { isIr, LANGUAGE, linesOf } from "./languages";
import { bundledCommand } from "./server";
import { fromFolder, pathSetting, SECTION } from "./settings";

export const DEBUG_TYPE = "mir-ls";

type Configuration = vscode.DebugConfiguration;
type Folder = vscode.WorkspaceFolder | undefined;

export function registerDebugger(context: vscode.ExtensionContext): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.debug.registerDebugAdapterDescriptorFactory(DEBUG_TYPE, {
      async createDebugAdapterDescriptor() {
        if (!vscode.workspace.isTrusted) throw new Error("Debugging needs a trusted workspace.");
        const { command, args, options } = await bundledCommand(context, "dap");
        return new vscode.DebugAdapterExecutable(command, args, options);
      },
    }),
    vscode.debug.registerDebugConfigurationProvider(DEBUG_TYPE, {
      resolveDebugConfiguration: (_, given) => (given.program ? given : forActiveFile(given)),
      resolveDebugConfigurationWithSubstitutedVariables: withSettings,
    }),
    vscode.commands.registerCommand("mir-ls.debug", async () => {
      const configuration = forActiveFile({});
      if (!configuration) return;
      const folder = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(configuration.program));
      await vscode.debug.startDebugging(folder, configuration);
    }),
  );
}

function forActiveFile(given: Partial<Configuration>): Configuration | undefined {
  const editor = vscode.window.activeTextEditor;
  const document = editor?.document;
  if (document?.uri.scheme !== "file" || !(isIr(document) || document.languageId === LANGUAGE)) {
    void vscode.window.showErrorMessage("To step through passes, open a saved .mir or .ll file.");
    return undefined;
  }
  const functionAt = isIr(document) ? irFunctionAt : machineFunctionAt;
  return {
    type: DEBUG_TYPE,
    request: "launch",
    name: "Step through passes",
    function: functionAt(linesOf(document), editor?.selection.active.line ?? 0),
    stopOnEntry: true,
    ...given,
    program: document.uri.fsPath,
  };
}

/** The adapter runs in the extension's folder, so it is given no relative path. */
function withSettings(folder: Folder, given: Configuration): Configuration {
  const root = (folder ?? vscode.workspace.workspaceFolders?.[0])?.uri.fsPath;
  const settings = vscode.workspace.getConfiguration(`${SECTION}.llc`);
  const llc = given.llc ?? (settings.get("enabled") !== false && (settings.get("path") || undefined));
  const tables = given.tables ?? (pathSetting("tables") || undefined);
  return {
    ...given,
    llvmRelease: given.llvmRelease ?? vscode.workspace.getConfiguration(SECTION).get("llvmRelease"),
    tables: typeof tables === "string" && tables ? fromFolder(root, tables) : tables,
    program: typeof given.program === "string" ? fromFolder(root, given.program) : given.program,
    llc: typeof llc === "string" && /[\\/]/.test(llc) ? fromFolder(root, llc) : llc,
  };
}
