import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/rig.ts";
import { processesNamed, serveLocally, shellRig } from "../support/shell.ts";

const PATIENT = { timeout: 30_000 };

test("a command writes only where it may, and has nothing of the daemon's", async () => {
  const { run, home, read, write } = shellRig({ DAEMON_KEY: "MARKER" });
  const programs = dirname(write(join(scratchFolder(), "bin/greet"), "#!/bin/sh\necho greeted", 0o755));
  const { text } = await run(
    `greet; echo a >a; echo b >~/b; echo c >~/cache/c; echo kept >/tmp/t; echo err >/dev/stderr
     cat /proc/*/environ; grep CapEff /proc/self/status; test -w /proc/sys/kernel/hostname || echo settings-closed`,
    { env: { PATH: `${programs}:${process.env.PATH}` }, sandbox: { writable: [join(home, "cache")] } },
  );
  expect(text).toMatch(/greeted.*Read-only.*err.*CapEff:\s0{16}\nsettings-closed/s);
  expect(text).not.toMatch(/MARKER|VITEST/);
  expect([read("a"), read("../cache/c"), existsSync(join(home, "b"))]).toEqual(["a\n", "c\n", false]);
  expect((await run("cat $TMPDIR/t")).text).toBe("kept\nExit code: 0");
});

test("excluded and forbidden files stay hidden, also after an attempt to move their folders", async () => {
  const { run, home, write, read } = shellRig();
  for (const path of ["vault/a.txt", "deep/er/.ENV", "config/secret.txt", "../.state/garrison/key", "../other/.env"]) {
    write(path, "MARKER");
  }
  const forbidden = [".state/garrison", ".aws", ".config/gh", ".netrc"].map((name) => join(home, name));
  const first = await run("grep -r MARKER ~; echo x >vault/a.txt; mv config c; mv deep/er d; echo >f; ln f deep/f", {
    forbidden,
  });
  expect(first.exitCode, first.text).toBe(0);
  expect(first.text + (await run("grep -r MARKER ~", { forbidden })).text).not.toContain("MARKER");
  expect(read("vault/a.txt") + read("config/secret.txt")).toBe("MARKERMARKER");

  const before = readdirSync(home);
  const atHome = await run(
    "cat .state/garrison/key; mv .state s; mkdir -p .aws .config/gh; echo >.aws/x; echo x >.netrc; echo x >.gitconfig; echo ran",
    { forbidden, root: home },
  );
  expect(atHome.text).toMatch(/ran\n.*keeps \.gitconfig read-only.*Exit code: 0$/s);
  expect(atHome.text).not.toContain("MARKER");
  expect(readdirSync(home)).toEqual(before);
  expect(read("../.gitconfig")).toContain("Ada");
  await expect(run("ls", { root: join(home, "project/vault") })).rejects.toMatchObject({ denial: { rule: "vault/" } });
});

test.each([
  ["with a project's file", "package.json", "deploy/eu/west/prod"],
  ["with nothing to mark it", "notes.txt", "deploy/eu"],
])("without git, a session in a subfolder hides the excluded files of a project %s", async (_name, marker, folder) => {
  const { project, write, run } = shellRig();
  write(`app/${marker}`, "{}");
  write("app/src/main.js", "");
  write(`app/${folder}/.env`, "MARKER");
  write(`app/${folder}/open.txt`, "PERMITTED");
  const { text } = await run(`cat ../${folder}/open.txt ../${folder}/.env`, { root: `${project}/app/src` });
  expect(text).toContain("PERMITTED");
  expect(text).not.toContain("MARKER");
});

test("too many excluded files refuse the command", async () => {
  const { run, write } = shellRig();
  for (let index = 0; index <= 1000; index++) write(`.env${index}`, "");
  await expect(run("true")).rejects.toMatchObject({ denial: { rule: "sandbox" } });
});

test.each(["checkout", "worktree", "subfolder"])("git works in a %s, and hidden files look untouched", async (kind) => {
  const { run, write, outside, home, project } = shellRig();
  for (const path of ["src/a.txt", "src/.env", "vault/a b.txt", ".env [x]"]) write(path, "old\n");
  write("vault/run.sh", "old\n", 0o755);
  outside("ln -s run.sh vault/link; git init -q; git add -A; git commit -qm one; git worktree add -q ../tree");
  const top = kind === "worktree" ? join(home, "tree") : project;
  const root = kind === "subfolder" ? join(top, "src") : top;
  for (const path of ["src/.env", "src/.env.local", "vault/new.txt"]) write(join(top, path), "MARKER\n");
  const status = outside("git status --short", top);

  expect((await run("git status --short; git diff", { root })).text).toBe("Exit code: 0");
  const work = await run(
    `set -e; echo new >b.txt; git add -A; git commit -qm two; echo more >>b.txt; git stash -q; git stash pop -q`,
    { root },
  );
  expect(work.text).toBe("Exit code: 0");
  expect((await run("git reset -q --hard; git status --short", { root })).text).toBe("Exit code: 0");
  expect(outside("git show --format=%an --name-only", top)).toMatch(/^Ada\n\n(src\/)?b.txt\n$/);
  expect(outside("git status --short", top)).toBe(status);
  expect(outside("git ls-files -v", top)).not.toMatch(/^[^H]/m);
  expect(readFileSync(join(top, "src/.env"), "utf8")).toBe("MARKER\n");
});

test("git compares any number of hidden files, of any size and name, with the same few processes", async () => {
  const { run, outside, write } = shellRig();
  const names = [...Array(200).keys(), "two\nlines", "it's ü", "ends\r"];
  for (const name of names) write(`vault/${name}`, `MARKER ${name}\n`);
  write("vault/empty", "");
  write("vault/large", "MARKER\n".repeat(50_000));
  outside("git init -q; git add -A; git commit -qm one");
  // The quotes keep the sandbox from refreshing the index before the trace starts.
  const command = 'GIT_TRACE=/tmp/trace g""it status --short; grep -c "built-in: .* cat-file" /tmp/trace';
  expect((await run(command)).text).toBe("3\nExit code: 0");
  expect((await run("git add --renormalize . && git status --short")).text).toBe("Exit code: 0");
  expect(outside("git status --short")).toBe("");
});

test("hooks and config cannot be written, and nothing is left behind", async () => {
  const { run, outside, read } = shellRig();
  outside(`git init -q ../lib; git -C ../lib commit -q --allow-empty -m one; git init -q; rm -r .git/hooks
    git -c protocol.file.allow=always submodule -q add ../lib libs/one
    git config core.hooksPath tools/hooks; git config include.path ../shared.config`);
  const before = outside("find . | sort") + read(".git/config");
  const files = `.git/hooks/pre-commit .git/config .git/config.worktree tools/hooks/pre-commit shared.config
    .git/modules/libs/one/config .git/modules/libs/one/hooks/pre-commit libs/one/.git`.replace(/\s+/g, " ");
  const { text } = await run(`for f in ${files}; do mkdir -p $(dirname $f); echo x >>$f && echo WROTE $f; done
    git config a.b c && echo WROTE; mv .git g && echo WROTE; mv tools t && echo WROTE; echo .. >.git/commondir`);
  expect(text).not.toContain("WROTE");
  expect(text).toContain("undid a change");
  expect(outside("find . | sort") + read(".git/config")).toBe(before);
});

test("a .git file that points at another repository does not open it", async () => {
  const { run, outside, write } = shellRig();
  outside("git init -q ../other");
  write(".git", "gitdir: ../other/.git\n");
  expect((await run("touch ../other/.git/x")).text).toContain("Read-only");
});

test("only listed hosts are reached, and no Unix socket", async () => {
  const { run, project, write } = shellRig();
  const listed = await serveLocally((_, response) => response.end("listed\n"));
  const other = await serveLocally((_, response) => response.end("MARKER\n"));
  const unix = createServer((socket) => socket.end("MARKER"));
  await once(unix.listen(join(project, "s")), "listening");
  onTestFinished(() => void unix.close());
  write("unix.js", 'require("net").connect("s").on("error", (e) => console.log(e.code)).pipe(process.stdout)');
  write(
    "own.js",
    `const s = require("http").createServer((q, r) => r.end("own")).listen(0, "127.0.0.1", () =>
      require("child_process").exec("curl -s 127.0.0.1:" + s.address().port, (e, out) => { console.log(out); s.close() }))`,
  );
  const ways = (port) => ["", "--noproxy ''", "--noproxy '' -p"].map((way) => `curl -s ${way} 127.0.0.1:${port}`);
  const command = [...ways(listed), "node own.js; node unix.js", ...ways(other)].join("\n");
  const { text } = await run(command, { sandbox: { hosts: [`127.0.0.1:${listed}`] } });
  expect(text).toMatch(/^listed\nlisted\nlisted\nown\nEPERM\n/);
  expect(text).toContain(`refused a connection to 127.0.0.1:${other}`);
  expect(text).not.toContain("MARKER");
  expect((await run(command)).text).toMatch(/^own\nEPERM\nExit code/);
});

test("npm installs from a listed registry, and runs a test", async () => {
  const { run, write, outside, home } = shellRig();
  write("../package/package.json", '{"name":"tiny","version":"1.0.0"}');
  write("../package/index.js", "module.exports = 42");
  outside("tar czf tiny.tgz package", home);
  const port = await serveLocally(({ url, headers }, response) => {
    if (url.endsWith(".tgz")) return response.end(readFileSync(join(home, "tiny.tgz")));
    const version = { name: "tiny", version: "1.0.0", dist: { tarball: `http://${headers.host}/tiny.tgz` } };
    response.end(JSON.stringify({ name: "tiny", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } }));
  });
  write("package.json", '{"scripts":{"test":"node --test"}}');
  write("a.test.js", 'require("assert").equal(require("tiny"), 42)');
  const result = await run(`npm install --no-audit --registry http://127.0.0.1:${port} tiny && npm test`, {
    sandbox: { hosts: [`127.0.0.1:${port}`] },
    forbidden: [write("../.npmrc", "")],
  });
  expect(result.text).toMatch(/pass 1.*Exit code: 0$/s);
});

const sleepers = (name) => `setsid bash -c 'exec -a ${name} sleep 600' & (exec -a ${name} sleep 600) &`;

test("an exit, the time limit and a cancellation each end the whole tree", async () => {
  const { run } = shellRig();
  const name = randomUUID();
  expect((await run(sleepers(name))).exitCode).toBe(0);
  expect((await run(`${sleepers(name)} wait`, { commandMs: 300 })).text).toContain("time limit");
  await expect.poll(() => processesNamed(name), PATIENT).toBe(0);
  const cancel = new AbortController();
  const running = run(`${sleepers(name)} wait`, { signal: cancel.signal });
  await expect.poll(() => processesNamed(name), PATIENT).toBe(2);
  cancel.abort("stop");
  await expect(running).rejects.toBe("stop");
  await expect.poll(() => processesNamed(name), PATIENT).toBe(0);
});

test.each([true, false])("the daemon's death ends the tree (sandboxed: %s)", async (sandboxed) => {
  const { context, write, read } = shellRig();
  const name = randomUUID();
  const command = `echo $TMPDIR >temp; ${sandboxed ? `grep ' /tmp ' /proc/self/mountinfo >temp; ${sleepers(name)}` : sleepers(name).replace("setsid", "")} wait`;
  const script = write(
    "../daemon.mts",
    `import { Shell } from ${JSON.stringify(resolve("daemon/tools/shell/index.ts"))};
     const context = { ...${JSON.stringify(context({ sandbox: { required: false } }))}, signal: new AbortController().signal };
     context.bounds.exclusions = { none: true, ruleFor() {} };
     const shell = new Shell({ env: ${sandboxed ? "process.env" : '{ PATH: "" }'}, log: console });
     await (await shell.tools[0].prepare(${JSON.stringify({ command })}, context)).run(context);`,
  );
  const daemon = spawn(process.execPath, ["--import", "tsx", script], { stdio: "inherit" });
  onTestFinished(() => void daemon.kill("SIGKILL"));
  await expect.poll(() => processesNamed(name), PATIENT).toBe(2);
  daemon.kill("SIGKILL");
  await expect.poll(() => processesNamed(name), PATIENT).toBe(0);
  rmSync(`/tmp/${/garrison-shell-\w+/.exec(read("temp"))[0]}`, { recursive: true });
});

test("a new repository in the session's folder does not uncover the enclosing one's files", async () => {
  const { run, write, outside, project } = shellRig();
  write("a/b/c/d/.env", "MARKER");
  outside("git init -q; mkdir -p x/y");
  const root = join(project, "x/y");
  expect((await run("git init -q", { root })).exitCode).toBe(0);
  expect((await run("cat ../../a/b/c/d/.env", { root })).text).toContain("Permission denied");
});

test("a script that a hook links to is not writable", async () => {
  const { run, write, outside } = shellRig();
  write("check.sh", "true");
  outside("git init -q; ln -s ../../check.sh .git/hooks/pre-commit");
  expect((await run("echo x >>check.sh")).text).toContain("Read-only");
});

test("a root that cannot be searched refuses the command", async () => {
  const { run, outside } = shellRig();
  outside("touch \"$(printf '.env\\377')\"");
  await expect(run("true")).rejects.toMatchObject({ denial: { rule: "sandbox" } });
});
