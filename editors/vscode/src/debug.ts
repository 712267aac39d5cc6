// Starts `mir-ls dap`, and fills in what a launch configuration leaves out.

import * as vscode from "vscode";
import { irFunctionAt, machineFunctionAt } from "./functions";
import { isIr, LANGUAGE, linesOf } from "./languages";
import { bundledCommand, canRun } from "./server";
import { fromFolder, pathSetting, SECTION } from "./settings";

export const DEBUG_TYPE = "mir-ls";

const VALUES = "values";
const DEBUGS_VALUES = "mir-ls.debugsValues";
const ACTIVE_FILE = /\$\{(?:file|relativeFile|fileBasename)\}/;
const STEP_FILE = /[\\/]mir-ls-steps-[^\\/]+[\\/][^\\/]+$/;

type Configuration = vscode.DebugConfiguration;
type Folder = vscode.WorkspaceFolder | undefined;

/** The adapter writes these, and removes them when its session ends. */
export function isStepFile(path: string): boolean {
  return STEP_FILE.test(path);
}

export function registerDebugger(context: vscode.ExtensionContext): vscode.Disposable {
  let last: Configuration | undefined;
  return vscode.Disposable.from(
    vscode.debug.registerDebugAdapterDescriptorFactory(DEBUG_TYPE, {
      async createDebugAdapterDescriptor() {
        if (!vscode.workspace.isTrusted) throw new Error("Debugging needs a trusted workspace.");
        const { command, args, options } = await bundledCommand(context, "dap");
        return new vscode.DebugAdapterExecutable(command, args, options as vscode.DebugAdapterExecutableOptions);
      },
    }),
    vscode.debug.registerDebugConfigurationProvider(DEBUG_TYPE, {
      resolveDebugConfiguration: (_, given) =>
        given.program ? withCursor(given) : forActiveFile(given),
      async resolveDebugConfigurationWithSubstitutedVariables(folder, given) {
        if (given.mode === VALUES) {
          return (await canRun(context)) ? withTarget(withSettings(folder, given)) : undefined;
        }
        // Starting from a step's file means the function that it is a step of.
        const meant =
          last && isStepFile(String(given.program))
            ? { ...given, program: last.program, function: last.function }
            : given;
        last = await withTarget(withSettings(folder, meant));
        return last;
      },
    }),
    vscode.commands.registerCommand("mir-ls.debug", () => debugActiveFile({})),
    vscode.commands.registerCommand("mir-ls.debugValues", () =>
      debugActiveFile({ name: "Step through values", mode: VALUES }),
    ),
    vscode.commands.registerCommand("mir-ls.runStep", runStep),
    vscode.commands.registerCommand("mir-ls.showOrigin", showOrigin),
    vscode.debug.onDidChangeActiveDebugSession((session) =>
      vscode.commands.executeCommand("setContext", DEBUGS_VALUES, debugsValues(session)),
    ),
  );
}

export function debugsValues(session: vscode.DebugSession | undefined): boolean {
  return session?.type === DEBUG_TYPE && session.configuration.mode === VALUES;
}

async function debugActiveFile(given: Partial<Configuration>): Promise<void> {
  const configuration = forActiveFile(given);
  if (!configuration) return;
  const folder = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(configuration.program));
  await vscode.debug.startDebugging(folder, configuration);
}

/** Debugs the values of the function as the current pass left it, in a session beside this one. */
async function runStep(): Promise<void> {
  const session = vscode.debug.activeDebugSession;
  if (session?.type !== DEBUG_TYPE) return;
  const launch = { type: DEBUG_TYPE, request: "launch", ...(await session.customRequest("mir-ls/runStep")) };
  // VS Code moves the focus from a stopped session only to a compact child of it.
  await vscode.debug.startDebugging(session.workspaceFolder, launch, { parentSession: session, compact: true });
}

/** The Variables view passes the variable that was clicked. */
async function showOrigin(clicked?: { variable?: { evaluateName?: string } }): Promise<void> {
  const session = vscode.debug.activeDebugSession;
  const prompt = "A register, a lane or an address, such as %5[3] or lds[16]";
  const expression = clicked?.variable?.evaluateName ?? (await vscode.window.showInputBox({ prompt }));
  if (!session || !expression) return;
  const frame = vscode.debug.activeStackItem;
  const frameId = frame instanceof vscode.DebugStackFrame ? frame.frameId : undefined;
  await session.customRequest("mir-ls/origin", { expression, frameId });
}

function forActiveFile(given: Partial<Configuration>): Configuration | undefined {
  const document = vscode.window.activeTextEditor?.document;
  if (document?.uri.scheme !== "file" || !(isIr(document) || document.languageId === LANGUAGE)) {
    void vscode.window.showErrorMessage("To debug, open a saved .mir or .ll file.");
    return undefined;
  }
  return {
    type: DEBUG_TYPE,
    request: "launch",
    name: "Step through passes",
    function: functionAtCursor(),
    stopOnEntry: true,
    ...given,
    program: document.uri.fsPath,
  };
}

function withCursor(given: Configuration): Configuration {
  return ACTIVE_FILE.test(given.program) ? { function: functionAtCursor(), ...given } : given;
}

function functionAtCursor(): string | undefined {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return undefined;
  const functionAt = isIr(editor.document) ? irFunctionAt : machineFunctionAt;
  return functionAt(linesOf(editor.document), editor.selection.active.line);
}

/** As in the editor, a RUN line that was chosen for the file beats the target in the settings. */
async function withTarget(given: Configuration): Promise<Configuration> {
  if (given.target !== undefined || given.run !== undefined) return given;
  const run = await chosenRun(given.program);
  if (run) return { ...given, run };
  return { ...given, target: vscode.workspace.getConfiguration(SECTION).get("target") };
}

/** The lens of the active target has the number of the chosen RUN line. */
async function chosenRun(program: unknown): Promise<number | undefined> {
  // On Windows, `fsPath` has the drive's letter in lower case, and the user may not.
  const path = vscode.Uri.file(String(program)).fsPath;
  const document = vscode.workspace.textDocuments.find(({ uri }) => uri.scheme === "file" && uri.fsPath === path);
  if (!document) return undefined;
  const lenses = await vscode.commands.executeCommand<vscode.CodeLens[]>(
    "vscode.executeCodeLensProvider",
    document.uri,
  );
  const active = lenses.find(
    ({ command }) => command?.command === "mir-ls.selectRun" && command.title.startsWith("Target:"),
  );
  return active?.command?.arguments?.[1];
}

/** The adapter runs in the extension's folder, so it is given no relative path. */
function withSettings(folder: Folder, given: Configuration): Configuration {
  const root = (folder ?? vscode.workspace.workspaceFolders?.[0])?.uri.fsPath;
  const settings = vscode.workspace.getConfiguration(`${SECTION}.llc`);
  const llc = given.llc ?? (settings.get("enabled") !== false && (settings.get("path") || undefined));
  const tables = given.tables ?? (pathSetting("tables") || undefined);
  return {
    ...given,
    timeLimit: given.timeLimit ?? settings.get("timeLimit"),
    llvmRelease: given.llvmRelease ?? vscode.workspace.getConfiguration(SECTION).get("llvmRelease"),
    tables: typeof tables === "string" && tables ? fromFolder(root, tables) : tables,
    program: typeof given.program === "string" ? fromFolder(root, given.program) : given.program,
    input: typeof given.input === "string" && given.input ? fromFolder(root, given.input) : given.input,
    llc: typeof llc === "string" && /[\\/]/.test(llc) ? fromFolder(root, llc) : llc,
  };
}
