// Bundles the extension into one file, beside the licences of the packages that went into it.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { metafile } = await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  external: ["vscode"],
  platform: "node",
  format: "cjs",
  target: "node20",
  bundle: true,
  minify: true,
  metafile: true,
});

const folders = Object.keys(metafile.inputs).flatMap(
  (input) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? [],
);
const licences = [...new Set(folders)].flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `== ${folder} ==\n\n${readFileSync(`${folder}/${name}`, "utf8")}`),
);
writeFileSync("dist/licenses.txt", licences.join("\n"));
