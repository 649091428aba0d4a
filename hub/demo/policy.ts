import { DAY_MS } from "../../system/clock.ts";
import type { Hub } from "../hub.ts";

/** The second version is near its end, the third is on its way to replace it, and the visitor may publish the fourth. */
const DAYS_LEFT = { 1: 1, 2: 9, 3: 90, 4: 90 };

export type DemoVersion = keyof typeof DAYS_LEFT;

function denial(id: string, match: string, more: string = ""): string {
  return `[[commands]]\nid = "${id}"\nmatch = "${match}"\ndecision = "deny"\n${more}`;
}

/** Writes a version of the demo's policy. `pools` has each team's dollars for a month. */
export function demoPolicy({ config, keys }: Hub, version: DemoVersion, pools: ReadonlyMap<string, number>): string {
  const expires = new Date(Date.now() + DAYS_LEFT[version] * DAY_MS).toISOString().slice(0, 10);
  const observe = 'mode = "observe"\n';
  return [
    `# This policy is generated.\nname = "demo"\nversion = ${version}\nexpires = ${expires}T23:59:59Z\n`,
    `[hub]\nurl = "${config.url}"\nkeys = ${JSON.stringify(keys.texts().keys)}\nmax_extra_usd = 100\n`,
    '[[endpoints]]\nbase_url = "https://models.demo.example/v1"\nusd_per_million = { input = 3, output = 15 }\n',
    `[budget]\nusd_per_month = ${version < 3 ? 250 : 300}\n`,
    `[content]\nexclude = [".env*", "*.pem"${version > 1 ? ', "customers/**"' : ""}]\n`,
    '[[commands]]\nid = "tests"\nmatch = "npm test"\ndecision = "allow"\n',
    denial("no-force-push", "git push --force"),
    denial("no-publish", "npm publish", `exception_secs = ${version < 4 ? 14_400 : 28_800}\n`),
    denial("no-production", "kubectl delete", "exception_secs = 3600\n"),
    denial("no-curl", "curl", version < 4 ? observe : ""),
    denial("no-global-installs", "npm install --global", observe),
    ...(version > 2 ? [denial("no-destroy", "terraform destroy")] : []),
    ...[...pools].map(
      ([team, usd]) => `[[teams]]\nname = "${team}"\ngroups = ["${team}"]\npool = { usd_per_month = ${usd} }\n`,
    ),
  ].join("\n");
}
