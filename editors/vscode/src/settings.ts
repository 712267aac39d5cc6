// The settings that name a path. An untrusted workspace has no say in them, and runs no llc.

import * as path from "node:path";
import { workspace } from "vscode";
import { expandHome } from "./python";

export const SECTION = "mir-ls";

export function pathSetting(name: "python" | "tables"): string {
  const settings = workspace.getConfiguration(SECTION);
  // `restrictedConfigurations` goes by a setting's whole name, which a nested object hides.
  const value = workspace.isTrusted ? settings.get(name) : settings.inspect(name)?.globalValue;
  return typeof value === "string" ? value : "";
}

export function serverSettings(): object {
  const settings = workspace.getConfiguration().get<object>(SECTION);
  if (workspace.isTrusted) return { ...settings };
  const tables = pathSetting("tables");
  // The server would look for a relative path in the workspace.
  const safe = path.isAbsolute(expandHome(tables)) ? tables : "";
  // The server would read a key such as "llc.enabled" too, and let it win.
  const plain = Object.entries(settings ?? {}).filter(([key]) => /^\w+$/.test(key));
  return { ...Object.fromEntries(plain), tables: safe, llc: { enabled: false } };
}

export function fromFolder(root: string | undefined, given: string): string {
  return path.resolve(root ?? "", expandHome(given));
}
