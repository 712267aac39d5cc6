// Finds a Python for the bundled server.
//
// Invariant: no program inside a folder of `untrusted` is run, not even to ask for its version.
// Names are looked up here because the system's own search may try the current directory.
// Guarded by test/python.test.mjs.

import { execFile } from "node:child_process";
import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";

/** Keeps out PYTHONPATH, the current directory and every installed package. */
export const ISOLATED = ["-I", "-S"];

const OLDEST_MINOR = 11;
const NAMES = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
const PRINT_VERSION = "import sys; print('%d.%d' % sys.version_info[:2])";

export interface Search {
  /** A path or a command's name. If empty, the usual names are tried. */
  setting: string;
  /** Where a relative path starts. */
  root: string | undefined;
  untrusted: string[];
  /** Where to run Python. Shims such as pyenv's choose the interpreter by this. */
  cwd: string;
}

export async function findPython(search: Search): Promise<string> {
  const faults: string[] = [];
  for (const candidate of new Set(candidates(search))) {
    const real = await realpath(candidate).catch(() => undefined);
    // The aliases of the Microsoft Store can be run but not resolved.
    if (real === undefined && !candidate.includes("\\WindowsApps\\")) continue;
    const fault = (await isInside([candidate, real ?? candidate], search.untrusted))
      ? "is in a workspace that is not trusted"
      : await versionFault(candidate, search.cwd);
    if (fault === undefined) return candidate;
    faults.push(`${candidate} ${fault}`);
  }
  const absent = search.setting ? `${search.setting} was not found` : "there is none on the PATH";
  throw new Error(
    `mir-ls needs Python 3.${OLDEST_MINOR} or later, but ${faults[0] ?? absent}. ` +
      "Install it, or give its path in the setting mir-ls.python.",
  );
}

export function expandHome(given: string): string {
  return given.replace(/^~(?=$|[\\/])/, () => homedir());
}

function candidates({ setting, root }: Search): string[] {
  const given = expandHome(setting);
  if (path.isAbsolute(given)) return [given];
  if (path.basename(given) !== given) return root ? [path.join(root, given)] : [];
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter(path.isAbsolute);
  return (given ? [given] : NAMES)
    .map((name) => (process.platform === "win32" ? name.replace(/(\.exe)?$/i, ".exe") : name))
    .flatMap((name) => folders.map((folder) => path.join(folder, name)));
}

async function isInside(files: string[], folders: string[]): Promise<boolean> {
  const real = await Promise.all(folders.map((folder) => realpath(folder).catch(() => folder)));
  return [...folders, ...real].some((folder) =>
    files
      .map((file) => path.relative(folder, file))
      .some((route) => route.split(path.sep)[0] !== ".." && !path.isAbsolute(route)),
  );
}

async function versionFault(python: string, cwd: string): Promise<string | undefined> {
  const stdout = await promisify(execFile)(python, [...ISOLATED, "-c", PRINT_VERSION], {
    cwd,
    timeout: 30_000,
  }).then(
    (done) => done.stdout,
    () => "",
  );
  const version = /^3\.(\d+)$/m.exec(stdout);
  if (!version) return "does not run as Python 3";
  return Number(version[1]) < OLDEST_MINOR ? `is Python ${version[0]}` : undefined;
}
