import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Returns the SQL of each numbered file in `folder`, in order. */
export function readMigrations(folder: string): string[] {
  const names = readdirSync(folder).filter((name) => name.endsWith(".sql"));
  return names.sort().map((name, index) => {
    if (Number.parseInt(name, 10) !== index + 1) throw new Error(`Migration ${name} is out of sequence`);
    return readFileSync(join(folder, name), "utf8");
  });
}
