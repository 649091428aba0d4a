import { build } from "esbuild";

/** Bundles the hub's console into dist/console, from where the hub serves it. */
export async function buildConsole(): Promise<void> {
  const { metafile } = await build({
    entryPoints: ["main.tsx", "index.html", "icon.svg"].map((name) => `clients/console/${name}`),
    outdir: "dist/console",
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    loader: { ".html": "copy", ".svg": "copy" },
    metafile: true,
    logLevel: "warning",
  });
  if (Object.keys(metafile.inputs).some((file) => file.includes("node_modules/zod/")))
    throw new Error("The console's bundle holds zod. Import only types from the files that define schemas.");
}
