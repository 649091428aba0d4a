import { execFileSync } from "node:child_process";
import manifest from "../../package.json" with { type: "json" };
import { type Contender, compare, type Figure, interleave } from "./figures.ts";
import type { Stand } from "./stand.ts";

export async function benchStatus(stand: Stand): Promise<Figure[]> {
  const { env } = (await stand.subject()).home;
  const node =
    (...args: string[]): Contender =>
    async () => {
      const start = performance.now();
      execFileSync(process.execPath, args, { env });
      return performance.now() - start;
    };
  const times = await interleave([node(manifest.bin.garrison, "status"), node("-e", "0")], { warmUp: 3, pairs: 41 });
  return [compare("garrison status, over node -e 0", times, 0.5, { most: 2.5 })];
}
