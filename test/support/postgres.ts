import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import pg from "pg";

const NOBODY = 65_534;

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Debian keeps the server's programs off the PATH. */
export function postgresProgram(name) {
  const debian = existsSync("/usr/lib/postgresql") ? readdirSync("/usr/lib/postgresql").sort().at(-1) : undefined;
  return debian ? join("/usr/lib/postgresql", debian, "bin", name) : name;
}

/** Makes a cluster of its own on a loopback port. PostgreSQL will not run as root. */
export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), "garrison-postgres-"));
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  const options = { ...user, cwd: folder, env: { PATH: process.env.PATH, LC_ALL: "C" } };
  execFileSync(
    postgresProgram("initdb"),
    ["-D", "data", "-U", "hub", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "-N"],
    options,
  );
  const port = await freePort();
  let server = null;
  const start = async () => {
    const args = ["-D", "data", "-p", String(port), "-h", "127.0.0.1", "-k", ""];
    server = spawn(postgresProgram("postgres"), args, { ...options, stdio: ["ignore", "ignore", "pipe"] });
    await new Promise((resolve, reject) => {
      createInterface(server.stderr).on("line", (line) => line.includes("ready to accept") && resolve());
      server.once("exit", () => reject(new Error("PostgreSQL did not start.")));
    });
  };
  const stop = () => server.kill("SIGINT") && once(server, "exit");
  await start();
  const remove = async () => {
    await stop();
    rmSync(folder, { recursive: true, force: true });
  };
  return { url: `postgres://hub@127.0.0.1:${port}`, start, stop, remove };
}

export async function query(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** Returns the URL of a new database in a cluster, which is empty or a copy of another. */
export async function newDatabase(cluster, copyOf = undefined) {
  const name = `hub_${randomUUID().slice(0, 8)}`;
  await query(`${cluster}/postgres`, `CREATE DATABASE ${name} TEMPLATE ${copyOf?.split("/").at(-1) ?? "template0"}`);
  return `${cluster}/${name}`;
}

/** This is Vitest's set-up for the project that runs the hub's tests again on PostgreSQL. */
export default async function setup({ provide }) {
  const cluster = await startPostgres();
  provide("postgres", cluster.url);
  return cluster.remove;
}
