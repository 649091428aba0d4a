import { expect, test } from "vitest";
import { approving, call, calling, gitIn, mcpConfig } from "../support/agent.ts";
import { makeRig, providerConfig } from "../support/rig.ts";

const TESTS =
  '[[commitments]]\nid = "tests"\ntitle = "Pass"\nwhen_changed = ["src/"]\nevidence = { command = "sh check" }\n';
const EDIT = "echo 2 > src/a";

async function project() {
  const rig = await makeRig();
  const git = gitIn(rig);
  rig.write("src/a", "1\n");
  rig.write(".gitignore", "cache\n");
  rig.write("check", "date +%N > src/cache; test ! -e $TMPDIR/broken\n");
  git("init");
  git("add", ".");
  git("commit", "-m", "first");
  const calls = rig.write("src/calls", "");
  rig.configure(providerConfig(rig.model.url) + mcpConfig("ops", [{ name: "edit" }], calls));
  await rig.start();
  await rig.install(rig.policy(TESTS));
  const session = await rig.session();
  approving(session.client, "allow_once");
  return { rig, session };
}

test.each([
  [["sh check"], undefined],
  [[EDIT, "echo 1 > src/a"], undefined],
  [[EDIT], "dropped"],
  [["mcp__ops__edit"], "dropped"],
  [["echo src > .gitignore; touch src/b"], "dropped"],
  [[EDIT, "sh check"], "honoured"],
  [[`${EDIT} && sh check`], "honoured"],
  [[EDIT, "sh check", "git -c user.name=a -c user.email=a@a.example commit -am x", EDIT], "honoured"],
  [[EDIT, "sh check", "echo 3 > src/a", EDIT], "honoured"],
  [[EDIT, "sh check || true"], "dropped"],
  [["sh check", EDIT], "dropped"],
  [[`sh check && ${EDIT}`], "dropped"],
  [[EDIT, "sh check", "mcp__ops__edit"], "dropped"],
  [[EDIT, "sh check", "touch $TMPDIR/broken", "sh check"], "dropped"],
])("%j ends as %s", async (steps, outcome) => {
  const { rig, session } = await project();
  rig.model.queue(
    calling(...steps.map((command) => (/^mcp/.test(command) ? call(command) : call("bash", { command })))),
  );
  const { result } = await session.prompt();
  const ran = rig.trail("tool_result").map((entry) => entry.outcome);
  expect(ran).toHaveLength(steps.length);
  expect(ran.slice(0, -1)).not.toContain("failed");
  expect(result._meta.garrison.directive?.outcome).toBe(outcome);
});
