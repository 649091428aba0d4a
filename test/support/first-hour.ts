import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { gitIn } from "./agent.ts";
import { blocksOf, runScript } from "./recipe.ts";
import { makeRig } from "./rig.ts";

/** A newcomer follows steps of the developer's guide, with no `GARRISON_HOME`, and with a mock model for Ollama. */
export async function newcomer() {
  const rig = await makeRig({ home: "unused" });
  gitIn(rig);
  const env = { HOME: rig.user };
  const shop = join(rig.user, "shop");
  onTestFinished(async () => void (await runScript("garrison stop", rig.user, env)));
  async function follow(first, last = first) {
    const until = last < 7 ? `## ${last + 1}.` : undefined;
    const script = blocksOf("docs/first-hour.md", { section: `## ${first}.`, until })
      .join("")
      .replace("--provider ollama", `--provider ollama --base-url ${rig.model.url}`);
    const { code, output } = await runScript(`${first > 2 ? "cd shop\n" : ""}${script}`, rig.user, env);
    expect(code, output).toBe(0);
    return output;
  }
  return { model: rig.model, env, shop, follow };
}
