import { EXIT, UsageError } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { withHub } from "../../hub/client.ts";
import { cell } from "../../hub/text.ts";
import { count, report } from "../../output.ts";

const command = defineCommand(
  "stop the work of an install or a person, or end a token",
  "hub revoke --person leaver@acme.example",
)
  .argument("[install]")
  .option("--person <who>", "a person's email address or id")
  .option("--token <id>", "a token's id, from `garrison hub tokens`")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(install: string | undefined, options: Options): Promise<number> {
  const { person, token } = options;
  const [id, ...more] = [install, person, token].filter((each) => each !== undefined);
  if (!id || more.length > 0) throw new UsageError("Give one of an install's id, --person and --token.");
  const request = { params: { id } };
  if (token !== undefined) {
    await withHub((hub) => hub.call("POST /api/tokens/:id/revoke", request));
    report(options, { token }, () => "Ended the token. Installs that enrolled with it keep working.");
    return EXIT.ok;
  }
  const result = await withHub((hub) =>
    hub.call(person === undefined ? "POST /api/installs/:id/revoke" : "POST /api/people/:id/revoke", request),
  );
  const what = `${person === undefined ? "" : `${cell(person)}, with `}${count(result.revoked.length, "install")}`;
  report(
    options,
    result,
    () =>
      `Revoked ${what}. Work stops now where online, and otherwise when the grant ends. A signed seat outranks this.`,
  );
  return EXIT.ok;
}
