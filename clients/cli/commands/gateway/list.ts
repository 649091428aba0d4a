import type { GatewayKeyView } from "../../../../protocol/methods/gateway.ts";
import { EXIT } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { withDaemon } from "../../daemon.ts";
import { report } from "../../output.ts";
import { table } from "../../table.ts";

const command = defineCommand("list the gateway's keys, with their last use", "gateway list").addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const listed = await withDaemon((client) => client.call("_garrison/gateway/list", {}));
  const heading = ["Id", "Label", "Provider", "Last use (UTC)", "State", "Project"];
  report(options, listed, () =>
    listed.keys.length === 0
      ? "There are no keys. `garrison gateway key` makes one."
      : `${table([heading, ...listed.keys.map(cells)], heading.length)}\n\n${listed.url ?? "The gateway does not listen; `garrison status` says why."}`,
  );
  return EXIT.ok;
}

function cells({ id, label, provider = "any", lastUsedAt, revokedAt, cwd }: GatewayKeyView): string[] {
  return [
    id,
    label,
    provider,
    lastUsedAt?.slice(0, 16).replace("T", " ") ?? "never",
    revokedAt ? "revoked" : "live",
    cwd,
  ];
}
