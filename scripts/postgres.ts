import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import pg from "pg";

const NOBODY = 65_534;
const DEBIAN = "/usr/lib/postgresql";

export interface Cluster {
  /** This is the server's URL, without a database. */
  readonly url: string;
  start(): Promise<void>;
  stop(): Promise<void>;
  remove(): Promise<void>;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Debian keeps the server's programs off the PATH. */
export function postgresProgram(name: string): string {
  const version = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort().at(-1) : undefined;
  return version ? join(DEBIAN, version, "bin", name) : name;
}

/** Makes a cluster of its own on a loopback port, with the default settings. PostgreSQL will not run as root. */
export async function startPostgres(): Promise<Cluster> {
  const folder = mkdtempSync(join(tmpdir(), "garrison-postgres-"));
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  const options = { ...user, cwd: folder, env: { PATH: process.env.PATH, LC_ALL: "C" } };
  execFileSync(
    postgresProgram("initdb"),
    ["-D", "data", "-U", "hub", "-A", "trust", "--locale=C.UTF-8", "-N"],
    options,
  );
  const port = await freePort();
  let server: ChildProcess | undefined;
  const start = (): Promise<void> =>
    new Promise((resolve, reject) => {
      const args = ["-D", "data", "-p", String(port), "-h", "127.0.0.1", "-k", ""];
      const child = spawn(postgresProgram("postgres"), args, options);
      createInterface(child.stderr).on("line", (line) => line.includes("ready to accept") && resolve());
      server = child.once("exit", () => reject(new Error("PostgreSQL did not start.")));
    });
  const stop = async (): Promise<void> => {
    if (server?.kill("SIGINT")) await once(server, "exit");
  };
  await start();
  const remove = (): Promise<void> => stop().then(() => rmSync(folder, { recursive: true, force: true }));
  return { url: `postgres://hub@127.0.0.1:${port}`, start, stop, remove };
}

export async function query<Row extends object>(url: string, text: string): Promise<Row[]> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query<Row>(text).finally(() => client.end())).rows;
}

/** Returns the URL of a new database in a cluster, which is empty or a copy of one that is not in use. */
export async function newDatabase(cluster: string, copyOf?: string): Promise<string> {
  const name = `hub_${randomUUID().slice(0, 8)}`;
  await query(`${cluster}/postgres`, `CREATE DATABASE ${name} TEMPLATE ${copyOf?.split("/").at(-1) ?? "template0"}`);
  return `${cluster}/${name}`;
}
