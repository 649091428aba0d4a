import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createServer } from "node:https";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { GarrisonClient } from "../../clients/sdk/client.ts";
import { call, calling, results } from "../support/agent.ts";
import { makeCompanyCa } from "../support/company-ca.ts";
import { asOrdinaryUser } from "../support/ordinary-user.ts";
import { GARRISON, makeRig, TOKEN } from "../support/rig.ts";
import { serveLocally } from "../support/shell.ts";

const PNPM = realpathSync(execFileSync("sh", ["-c", "command -v pnpm"], { encoding: "utf8" }).trim());

/**
 * A user other than root has a project with an excluded file, and the policy that `garrison init` wrote. Only its
 * `[sandbox]` is filled in.
 */
async function developer(files) {
  const rig = await makeRig();
  rig.env.PATH = [join(rig.user, "bin"), dirname(process.execPath), resolve("node_modules/.bin"), "/usr/bin:/bin"].join(
    ":",
  );
  // The copy lies where that user can read it.
  execFileSync(
    "sh",
    ["-ec", 'cp -r "$1" pnpm; mkdir bin; ln -s ../pnpm/bin/pnpm.cjs bin/pnpm', "sh", dirname(dirname(PNPM))],
    { cwd: rig.user },
  );
  for (const [path, text] of Object.entries({ ".env": "PLAN=MARKER\n", ...files })) rig.write(path, text);
  const wrapper = asOrdinaryUser(rig.user, []);
  const outside = async (script) => {
    const [program, ...args] = [...wrapper, "sh", "-ec", script];
    return (await promisify(execFile)(program, args, { cwd: rig.project, env: rig.env })).stdout;
  };
  await rig.serve({ wrapper });
  await outside(`git init -q; cd ..; node ${GARRISON} init`);
  const starter = readFileSync(join(rig.home, "policy.toml"), "utf8").replace(/^\[sandbox\].*\n(.+\n)*/m, "");
  let version = 1;
  const allow = (sandbox) =>
    rig.install(`${starter.replace(/^version = 1/m, `version = ${++version}`)}\n[sandbox]\n${sandbox}\n`);

  async function session(env = {}) {
    const client = await GarrisonClient.connect({ env: { ...rig.env, ...env }, start: false });
    onTestFinished(() => client.close());
    const id = await client.newSession(rig.project);
    return async (...steps) => {
      const calls = steps.map((step) => (typeof step === "string" ? call("bash", { command: step }) : step));
      rig.model.queue(calling(...calls));
      await client.prompt(id, "Work", { onPermission: () => "allow_once" });
      expect(rig.leaks()).not.toMatch(new RegExp(`MARKER|${TOKEN}`));
      return results(rig.model).slice(-calls.length);
    };
  }
  return { rig, outside, allow, session };
}

/** This registry serves `@acme/one` and `@acme/two`, and only for its token. */
async function registry() {
  const { user, write } = await makeRig().then((rig) => ({ user: rig.user, write: rig.write.bind(rig) }));
  const tarball = (name) => {
    write("../package/package.json", JSON.stringify({ name: `@acme/${name}`, version: "1.0.0" }));
    write("../package/index.js", `module.exports = "${name}"`);
    return execFileSync("tar", ["cz", "package"], { cwd: user });
  };
  const tarballs = { one: tarball("one"), two: tarball("two") };
  const port = await serveLocally(({ url, headers }, response) => {
    const name = /one|two/.exec(url)?.[0];
    if (!name || headers.authorization !== `Bearer ${TOKEN}`) return response.writeHead(name ? 401 : 404).end("{}");
    if (url.endsWith(".tgz")) return response.end(tarballs[name]);
    const version = {
      name: `@acme/${name}`,
      version: "1.0.0",
      dist: { tarball: `http://${headers.host}/${name}.tgz` },
    };
    response.end(
      JSON.stringify({ name: version.name, "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } }),
    );
  });
  const url = `http://127.0.0.1:${port}/`;
  const npmrc = `registry=${url}\n@acme:registry=${url}\n${url.slice(5)}:_authToken=${TOKEN}\naudit=false\nupdate-notifier=false\n`;
  const files = {
    ".npmrc": npmrc,
    "package.json": '{"scripts":{"test":"node --test"}}',
    "a.test.js": 'require("assert").equal(require("@acme/one"), "one")',
    "two.tgz": tarballs.two,
  };
  return { url, files, hosts: `hosts = ["127.0.0.1:${port}"]` };
}

const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test("npm installs from the project's private registry, and neither its token nor .env leaks", async () => {
  const { url, files, hosts } = await registry();
  const { allow, session } = await developer(files);
  await allow(hosts);
  const work = await session();
  expect(
    await work("id -u", "npm config get @acme:registry", "npm install @acme/one && npm test", "grep -r . .npmrc .en?"),
  ).toEqual(matching(/^[1-9]/, `^${url}\n`, /pass 1.*Exit code: 0$/s, /_authToken=\[REDACTED.*hides \.env,/s));
});

test("pnpm adds to what was installed outside once its store is writable, and installs afresh without", async () => {
  const { files, hosts } = await registry();
  const { rig, outside, allow, session } = await developer(files);
  await outside("pnpm add @acme/one");
  await allow(hosts);
  const work = await session();
  expect(await work("pnpm test", "pnpm add ./two.tgz")).toEqual(
    matching(/pass 1/, /\[sandbox\] writable would allow a folder that holds ~\/\.local\/share\/pnpm/),
  );
  await allow(`${hosts}\nwritable = ["~/.local/share/pnpm"]`);
  expect(await work("pnpm add ./two.tgz && node -p 'require(\"@acme/two\")'")).toEqual(
    matching(/^two\nExit code: 0$/m),
  );
  await allow(hosts);
  await outside("rm -r node_modules");
  expect(await work("pnpm install && pnpm test")).toEqual(matching(/pass 1.*Exit code: 0$/s));
  expect(existsSync(join(rig.project, ".pnpm-store"))).toBe(false);
});

test("an active virtualenv makes a TLS call with its own certificates, and can be removed", async () => {
  const script = `import os, sys
from pip._vendor import certifi, requests
bundle = os.path.join(os.path.dirname(certifi.__file__), "cacert.pem")
print(sys.prefix, requests.get(os.environ["SERVICE_URL"], verify=bundle).text)`;
  const { rig, outside, allow, session } = await developer({ "fetch.py": script });
  const { caFile, tls } = await makeCompanyCa(rig.user);
  const server = createServer(tls, (_, response) => response.end("over TLS"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  await outside(`/usr/bin/python3 -m venv .venv; cat ${caFile} >>$(find .venv -name cacert.pem)`);
  const [VIRTUAL_ENV, PATH] = (await outside('. .venv/bin/activate; echo "$VIRTUAL_ENV"; echo "$PATH"')).split("\n");
  const host = `127.0.0.1:${server.address().port}`;
  await allow(`hosts = ["${host}"]\nenv = ["SERVICE_*"]`);
  const work = await session({ VIRTUAL_ENV, PATH, SERVICE_URL: `https://${host}/` });
  expect(await work("python fetch.py", "rm -rf .venv")).toEqual([
    `${VIRTUAL_ENV} over TLS\nExit code: 0`,
    "Exit code: 0",
  ]);
});

test("a dev server answers the next command, and cannot serve a hidden file, even one that is saved again", async () => {
  const { outside, session } = await developer({
    "package.json": '{"scripts":{"dev":"vite --host 127.0.0.1 --mode plain"}}',
    "vite.config.mjs": "export default { envDir: false }",
    "index.html": "<h1>Hello</h1>",
    "server.key": "MARKER",
  });
  const work = await session();
  const fetch = (path) => `curl -sS --retry 20 --retry-connrefused --retry-delay 1 127.0.0.1:5173/${path}`;
  const [started, page] = await work(call("bash", { command: "npm run dev", background: true }), fetch(""));
  expect([started, page]).toEqual(matching(/with the id 1/, /<h1>Hello/));
  await outside("echo MARKER >new; mv new server.key; git config a.b c");
  const steps = [
    "curl -s 127.0.0.1:5173/server.key",
    call("command_output", { id: 1 }),
    call("stop_command", { id: 1 }),
  ];
  expect(await work(...steps)).toEqual(matching(/Exit code: 0$/, /still running/, /was stopped/));
});

test("a tracked, excluded file reads as one short notice, whatever its size", async () => {
  const { outside, allow, session } = await developer({ ".env": "PLAN=MARKER\n".repeat(2000) });
  await outside("git add -f .env");
  await allow("");
  const [shown] = await (await session())("git status --short; cat .env; echo next");
  expect(shown).toContain("# Hidden: the policy excludes this file.\nnext");
});
