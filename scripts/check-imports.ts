import { readdirSync, readFileSync } from "node:fs";
import { importViolations } from "./import-rules.ts";

const files = ["system", "protocol", "daemon", "hub", "clients"].flatMap((top) =>
  readdirSync(top, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.tsx?$/.test(name))
    .map((name) => `${top}/${name}`),
);
const violations = importViolations(new Map(files.map((file) => [file, readFileSync(file, "utf8")])));

console.log(violations.join("\n") || `The import rules hold in ${files.length} files.`);
process.exitCode = violations.length > 0 ? 1 : 0;
