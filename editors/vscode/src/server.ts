// The life of the server's process, and the questions that the views ask it.

import * as vscode from "vscode";
import { LanguageClient, type Middleware, type StaticFeature } from "vscode-languageclient/node";
import { SIGNATURE_AFTER_OPCODE } from "./completion";
import { SERVED } from "./languages";
import { ensurePackages, packagesFolder } from "./packages";
import { PICK_PASS, pickPass } from "./picker";
import { findPython, ISOLATED } from "./python";
import { PREVIEW_EDIT, previewEdit, SHOW_TEXT, showResult } from "./results";
import { pathSetting, SECTION, serverSettings } from "./settings";
import { SOURCE_ACTIONS_IN_MENU } from "./tidying";

export const SELECT_RUN = "mir-ls.selectRun";
const NEEDS_NUMPY = "mir-ls/needsNumpy";
const START_DEBUGGING = "mir-ls/startDebugging";

/** Tells the server which of its extensions of the protocol this client takes. */
const EXTENSIONS: StaticFeature = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = {
      [SHOW_TEXT]: true,
      [PICK_PASS]: true,
      [PREVIEW_EDIT]: true,
      [NEEDS_NUMPY]: true,
      [START_DEBUGGING]: true,
    };
  },
  initialize() {},
  getState: () => ({ kind: "static" }),
  clear() {},
};

export class Server {
  readonly output = vscode.window.createOutputChannel("mir-ls", { log: true });
  private readonly changes = new vscode.EventEmitter<void>();
  /** Fires when answers may differ: after a start, a stop, an edit, or a change of target. */
  readonly onDidChange = this.changes.event;
  private client: LanguageClient | undefined;
  private turn = Promise.resolve();
  private hasFailed = false;
  private isWanted = false;
  private hasPackages = false;
  /** By document, the arguments of its last switch of target, which each new server is told. */
  private readonly switches = new Map<string, unknown[]>();

  constructor(private readonly context: vscode.ExtensionContext) {
    context.subscriptions.push(
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.switches.delete(uri.toString())),
    );
  }

  get state(): "running" | "starting" | "stopped" {
    if (this.client?.isRunning()) return "running";
    return this.hasFailed || this.client?.needsStop() === false ? "stopped" : "starting";
  }

  /** The extension also wakes for plain text, which should cost no process. */
  ensureStarted(): Promise<void> {
    return this.isWanted ? this.turn : this.restart();
  }

  async restartIfStarted(): Promise<void> {
    if (this.isWanted) await this.restart();
  }

  /** Restarts take turns, so that two at once leave one process. */
  restart(): Promise<void> {
    this.isWanted = true;
    this.turn = this.turn.then(async () => {
      await this.stop();
      this.hasFailed = this.hasPackages = false;
      await this.start().catch((error: unknown) => void this.reportFailure(error));
      this.changes.fire();
    });
    return this.turn;
  }

  async shutDown(): Promise<void> {
    await this.turn;
    await this.stop();
  }

  /** Null if the server is not running or has no answer. */
  async ask<Answer>(method: string, params: object): Promise<Answer | null> {
    if (!this.client?.isRunning()) return null;
    return this.client.sendRequest<Answer | null>(method, params).catch((error: unknown) => {
      this.output.debug(`${method}: ${String(error)}`);
      return null;
    });
  }

  /** Runs one of the server's commands, which shows its own result. */
  async execute(command: string, ...args: unknown[]): Promise<void> {
    if (!this.client?.isRunning()) throw new Error("The server is not running.");
    await this.client.sendRequest("workspace/executeCommand", { command, arguments: args });
  }

  private async start(): Promise<void> {
    const executable = await bundledCommand(this.context, "serve");
    const caveat = vscode.workspace.isTrusted ? "" : "; the workspace is not trusted";
    this.output.info(`Starting the server with ${executable.command}${caveat}`);
    this.client = new LanguageClient(
      SECTION,
      "mir-ls",
      executable,
      {
        documentSelector: SERVED.map((language) => ({ language })),
        outputChannel: this.output,
        initializationOptions: serverSettings,
        middleware: this.middleware(),
      },
    );
    this.client.registerFeature(EXTENSIONS);
    this.client.onNotification(SHOW_TEXT, showResult);
    this.client.onRequest(PICK_PASS, pickPass);
    this.client.onRequest<boolean, unknown>(PREVIEW_EDIT, previewEdit);
    this.client.onNotification(NEEDS_NUMPY, (again: vscode.Command) => this.installThen(again));
    this.client.onNotification(START_DEBUGGING, startDebugging);
    this.client.onDidChangeState(() => this.changes.fire());
    await this.client.start();
  }

  /** A second failure would only repeat the first, so the command is tried again just once. */
  private async installThen(again: vscode.Command): Promise<void> {
    if (this.hasPackages) {
      void vscode.window.showErrorMessage("NumPy is installed for mir-ls, but does not load.");
    } else if ((this.hasPackages = await canRun(this.context))) {
      await this.execute(again.command, ...(again.arguments ?? []));
    }
  }

  private middleware(): Middleware {
    return {
      ...SIGNATURE_AFTER_OPCODE,
      ...SOURCE_ACTIONS_IN_MENU,
      workspace: { configuration: ({ items }) => items.map(serverSettings) },
      executeCommand: (command, args, next) => {
        if (command === SELECT_RUN) this.switches.set(String(args[0]), args);
        return next(command, args);
      },
      didOpen: async (document, next) => {
        await next(document);
        const chosen = this.switches.get(document.uri.toString());
        if (!chosen) return;
        void this.ask("workspace/executeCommand", { command: SELECT_RUN, arguments: chosen });
      },
      // The server publishes diagnostics whenever a document's text or options have changed.
      handleDiagnostics: (uri, diagnostics, next) => {
        next(uri, diagnostics);
        this.changes.fire();
      },
      // It has the lenses fetched again when an allocation is ready.
      provideCodeLenses: (document, token, next) => {
        this.changes.fire();
        return next(document, token);
      },
    };
  }

  private async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => this.output.warn(String(error)));
  }

  private async reportFailure(error: unknown): Promise<void> {
    this.hasFailed = true;
    const message = error instanceof Error ? error.message : String(error);
    this.output.error(message);
    const choice = await vscode.window.showErrorMessage(message, "Open Settings", "Try Again");
    if (choice === "Try Again") await this.restart();
    if (choice === "Open Settings") {
      await vscode.commands.executeCommand("workbench.action.openSettings", `${SECTION}.python`);
    }
  }
}

/** Saving first, as VS Code would, destroys the version that the buffer was compared with. */
async function startDebugging(launch: { name: string }): Promise<void> {
  const configuration = { type: "mir-ls", request: "launch", ...launch };
  await vscode.debug.startDebugging(undefined, configuration, { suppressSaveBeforeStart: true });
}

/** How to run one of the bundled mir-ls's commands. */
export async function bundledCommand(context: vscode.ExtensionContext, name: "serve" | "dap") {
  const command = await pythonOf(context);
  const args = [...ISOLATED, context.asAbsolutePath("server/run.py"), name];
  const env = { ...process.env, MIR_LS_PACKAGES: await packagesFolder(context, command) };
  return { command, args, options: { cwd: context.extensionPath, env } };
}

/** Whether the bundled mir-ls has what running a function needs. The user may be asked. */
export async function canRun(context: vscode.ExtensionContext): Promise<boolean> {
  return ensurePackages(context, await pythonOf(context));
}

function pythonOf(context: vscode.ExtensionContext): Promise<string> {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  return findPython({
    setting: pathSetting("python"),
    root: folders[0],
    untrusted: vscode.workspace.isTrusted ? [] : folders,
    cwd: context.extensionPath,
  });
}
