import { EXIT } from "../../../protocol/exit.ts";
import { withDaemon } from "../daemon.ts";
import { type Reporting, report } from "../output.ts";

export async function run(options: Reporting): Promise<number> {
  const { install } = await withDaemon((client) => client.status());
  report(options, { ...install, install }, () =>
    [
      "# Send this to the policy's author.",
      `# The key that verifies this install's trail: ${install.key}`,
      "[[seats]]",
      `install = "${install.id}"`,
    ].join("\n"),
  );
  return EXIT.ok;
}
