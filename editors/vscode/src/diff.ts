// The diff between the debugger's step and the one before. While it is open, it follows the steps.
// When a session ends, the diff and the steps' files are closed, because the adapter removes them.

import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { DEBUG_TYPE, debugsValues, isStepFile } from "./debug";
import { Refresher } from "./refresher";

interface Diff {
  before: string | null;
  after: string;
  line: number;
  title: string;
}

const NOTHING = vscode.Uri.parse("mir-ls-empty:nothing.mir");

export function registerDiff(): vscode.Disposable {
  const view = new DiffView();
  // It does not wait for a diff to open, so that a slow one holds up no later stop.
  const refresher = new Refresher(50, async () => view.follow());
  const sessions = new Set<string>();
  let program: string | undefined;
  return vscode.Disposable.from(
    refresher,
    vscode.commands.registerCommand("mir-ls.showStepDiff", () => view.show()),
    vscode.workspace.registerTextDocumentContentProvider(NOTHING.scheme, {
      provideTextDocumentContent: () => "",
    }),
    vscode.debug.onDidChangeActiveStackItem((item) => {
      if (item instanceof vscode.DebugStackFrame) refresher.request();
    }),
    vscode.debug.onDidStartDebugSession((session) => {
      if (session.type === DEBUG_TYPE) sessions.add(session.id);
    }),
    vscode.debug.onDidTerminateDebugSession(async (session) => {
      if (!sessions.delete(session.id)) return;
      if (!isStepFile(session.configuration.program)) program = session.configuration.program;
      // Another session's steps are still in use.
      if (sessions.size === 0) await leaveSteps(program);
    }),
    // VS Code may open the file of a session's last stop after the session has ended.
    vscode.window.tabGroups.onDidChangeTabs(async ({ opened, changed }) => {
      const isOver = program !== undefined && sessions.size === 0 && !vscode.debug.activeDebugSession;
      if (isOver && [...opened, ...changed].some(isGoneStep)) await leaveSteps(program);
    }),
  );
}

function isGoneStep({ input }: vscode.Tab): boolean {
  return input instanceof vscode.TabInputText && isStepFile(input.uri.path) && !existsSync(input.uri.fsPath);
}

async function leaveSteps(program: string | undefined): Promise<void> {
  const inSteps = vscode.debug.breakpoints.filter(
    (point) => point instanceof vscode.SourceBreakpoint && isStepFile(point.location.uri.path),
  );
  vscode.debug.removeBreakpoints(inSteps);
  const steps = allTabs().filter(
    ({ input }) => input instanceof vscode.TabInputText && isStepFile(input.uri.path),
  );
  steps.push(...diffTabs());
  const wasInStep = steps.some((tab) => tab.isActive && tab.group.isActive);
  await vscode.window.tabGroups.close(steps, true);
  if (wasInStep && program) await vscode.window.showTextDocument(vscode.Uri.file(program));
}

function diffTabs(): vscode.Tab[] {
  return allTabs().filter(
    ({ input }) => input instanceof vscode.TabInputTextDiff && isStepFile(input.modified.path),
  );
}

function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

class DiffView {
  private sourceColumn = vscode.ViewColumn.One;
  /** Counts the calls of `show`. One that a later one has overtaken gives up. */
  private calls = 0;

  follow(): void {
    if (diffTabs().length > 0) this.show().catch(console.error);
  }

  async show(): Promise<void> {
    const session = vscode.debug.activeDebugSession;
    if (session?.type !== DEBUG_TYPE || debugsValues(session)) return;
    const call = ++this.calls;
    const diff: Diff = await session.customRequest("mir-ls/diff");
    if (call !== this.calls || vscode.debug.activeDebugSession !== session) return;
    const before = diff.before === null ? NOTHING : vscode.Uri.file(diff.before);
    const after = vscode.Uri.file(diff.after);
    const selection = new vscode.Range(diff.line - 1, 0, diff.line - 1, 0);
    const column = diffTabs()[0]?.group.viewColumn;
    if (!column) this.sourceColumn = vscode.window.tabGroups.activeTabGroup.viewColumn;
    // Not a preview, which the next step's source would replace.
    await vscode.commands.executeCommand("vscode.diff", before, after, diff.title, {
      viewColumn: column ?? vscode.ViewColumn.Beside,
      preserveFocus: true,
      preview: false,
      selection,
    });
    if (call !== this.calls) return;
    const isOver = vscode.debug.activeDebugSession !== session;
    const outdated = diffTabs().filter(
      ({ input }) => isOver || (input as vscode.TabInputTextDiff).modified.path !== after.path,
    );
    await vscode.window.tabGroups.close(outdated, true);
    if (call !== this.calls || vscode.debug.activeDebugSession !== session) return;
    if (column === this.sourceColumn) return;
    // VS Code opens each stop in the active group, which is the diff's by now.
    const options = { viewColumn: this.sourceColumn, preserveFocus: true, selection };
    await vscode.commands.executeCommand("vscode.open", after, options);
  }
}
