import { fileURLToPath } from "node:url";
import { serve } from "../../../daemon/main.ts";

export function run(): Promise<number> {
  // The build puts every file directly in dist/, beside migrations/.
  return serve(fileURLToPath(new URL("../migrations", import.meta.url)));
}
