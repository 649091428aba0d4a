import { once } from "node:events";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../support/postgres.ts";
import { makeRig } from "../support/rig.ts";

test('the steps under "A first hub" take a machine to governed', async () => {
  const [, section] = readFileSync("docs/hub.md", "utf8").split(/^## /m);
  const text = section.replaceAll(":8700", `:${await freePort()}`);
  const [setUp, policy, use] = [...text.matchAll(/```\w+\n(.*?)\n```/gs)].map(([, block]) => block);
  const rig = await makeRig({ config: () => "" });
  let printed = "";
  const follow = async (commands) => {
    for (const line of commands.split("\n")) {
      const [command, file] = line.split(" > ");
      const [program, ...args] = command.split(" ");
      if (program === "export") Object.assign(rig.env, Object.fromEntries(args.map((pair) => pair.split("="))));
      else if (args[1] === "serve") {
        const server = rig.spawn(args);
        onTestFinished(() => void server.kill());
        expect(String(await once(server.stderr, "data"))).toContain("listening");
      } else {
        const { code, stdout, stderr } = await rig.cli(...args);
        expect([program, code], `${line}\n${stderr}`).toEqual(["garrison", 0]);
        if (file) rig.write(`${rig.project}/${file}`, stdout);
        else printed += stdout;
      }
    }
  };

  await follow(setUp);
  rig.write(`${rig.project}/policy.toml`, `${policy}\n${/\[hub\]\n.*\n.*\n/.exec(printed)[0]}`);
  const [[token], [fingerprint]] = [/garrison_api_\w+/.exec(printed), /\b[\da-f]{64}\b/.exec(printed)];
  await follow(use.replace("…", token).replace("FINGERPRINT", fingerprint));
  expect(printed).toContain('in the team "engineering": governed, "acme" version 1');
  expect(printed).toMatch(/ engineering +ok +1 /);
});
