// NumPy and ml_dtypes, which running a function needs. They are compiled code, so they are not
// bundled. With the user's consent, pip installs them into the extension's own storage.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { ISOLATED } from "./python";

const REQUIREMENTS = "bundled/running.txt";
const COMPLETE = "complete";
const PRINT_BUILD = "import sys, sysconfig; print(sys.version_info[:2], sysconfig.get_config_var('EXT_SUFFIX'))";
const PIP_INSTALL = ["-I", "-m", "pip", "install", "--no-input", "--disable-pip-version-check"];

const execute = promisify(execFile);

/**
 * Each build of Python and each list of requirements has a folder. It is made at once, so that a
 * server that is already running finds what is installed later.
 */
export async function packagesFolder(context: vscode.ExtensionContext, python: string) {
  const build = await execute(python, [...ISOLATED, "-c", PRINT_BUILD], { cwd: context.extensionPath });
  const requirements = await readFile(context.asAbsolutePath(REQUIREMENTS));
  const digest = createHash("sha256").update(build.stdout).update(requirements).digest("hex");
  const folder = join(context.globalStorageUri.fsPath, `packages-${digest.slice(0, 12)}`);
  await mkdir(folder, { recursive: true });
  return folder;
}

let offer: Promise<boolean> | undefined;

/** Whether the packages are there. If they are not, the user is asked, and told of any failure. */
export async function ensurePackages(context: vscode.ExtensionContext, python: string) {
  const folder = await packagesFolder(context, python);
  if (existsSync(join(folder, COMPLETE))) return true;
  offer ??= offerPackages(context, python, folder).finally(() => (offer = undefined));
  return offer;
}

async function offerPackages(context: vscode.ExtensionContext, python: string, folder: string) {
  const choice = await vscode.window.showInformationMessage(
    "Running MIR needs NumPy and ml_dtypes. Install them?",
    { modal: true, detail: "pip puts them in this extension's own storage. Your Python stays as it is." },
    "Install",
  );
  if (!choice) return false;
  const title = "Installing NumPy and ml_dtypes";
  try {
    await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title, cancellable: true },
      (_, token) => install(context, python, folder, token),
    );
    return true;
  } catch (error) {
    if ((error as Error).name === "AbortError") return false;
    const reason = (error as { stderr?: string }).stderr?.trim().split("\n").at(-1) || String(error);
    void vscode.window.showErrorMessage(
      `NumPy was not installed: ${reason}. The setting mir-ls.python must name a Python with pip.`,
    );
    return false;
  }
}

async function install(
  context: vscode.ExtensionContext,
  python: string,
  folder: string,
  token: vscode.CancellationToken,
): Promise<void> {
  const cancel = new AbortController();
  token.onCancellationRequested(() => cancel.abort());
  const packages = ["--only-binary=:all:", "--requirement", context.asAbsolutePath(REQUIREMENTS)];
  // With --upgrade, pip replaces what an interrupted attempt has left.
  await execute(python, [...PIP_INSTALL, "--upgrade", "--no-compile", "--target", folder, ...packages], {
    cwd: context.extensionPath,
    signal: cancel.signal,
  });
  await writeFile(join(folder, COMPLETE), "");
}
