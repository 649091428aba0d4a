import { copyFileSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test, vi } from "vitest";
import { Store } from "../../../daemon/store/database.ts";
import { migrate, schemaVersion } from "../../../daemon/store/migrate.ts";
import { readMigrations } from "../../../system/files/migrations.ts";
import { scratchFolder, startRig } from "../../support/rig.ts";

test("a new database is in WAL mode at the latest version", () => {
  const store = new Store(join(scratchFolder(), "a.db"), "migrations");
  expect(store.get("PRAGMA journal_mode")).toEqual({ journal_mode: "wal" });
  expect(store.get("PRAGMA user_version")).toEqual({ user_version: readMigrations("migrations").length });
  store.close();
});

test.each(["wal", "delete"])("a newer database in %s mode is refused untouched", (mode) => {
  const path = join(scratchFolder(), "a.db");
  new Sqlite(path).exec(`PRAGMA journal_mode = ${mode}; CREATE TABLE future (a); PRAGMA user_version = 999`).close();
  const before = readFileSync(path);
  expect(() => new Store(path, "migrations")).toThrow(/newer Garrison.*Upgrade/);
  expect(readFileSync(path).equals(before)).toBe(true);
});

test("a file that is no database is refused untouched, with the way out", () => {
  const path = join(scratchFolder(), "a.db");
  writeFileSync(path, "junk".repeat(100));
  expect(() => new Store(path, "migrations")).toThrow(/damaged.*garrison repair/);
  expect(readFileSync(path, "utf8")).toBe("junk".repeat(100));
});

test("a migration that fails leaves the version before it, whole", () => {
  const database = new Sqlite(":memory:");
  expect(() => migrate(database, ["CREATE TABLE a (x)", "CREATE TABLE b (x); NOT SQL"])).toThrow();
  expect(schemaVersion(database)).toBe(1);
  migrate(database, ["CREATE TABLE a (x)", "CREATE TABLE b (x)"]);
  expect(schemaVersion(database)).toBe(2);
});

test("a first start that was killed in its rollback journal does not stop the next", () => {
  const [source, path] = [join(scratchFolder(), "a.db"), join(scratchFolder(), "a.db")];
  const dying = new Sqlite(source);
  // Too much for the cache, so that the journal is synced and the file written before the commit.
  dying.exec("PRAGMA cache_size = 1; BEGIN; CREATE TABLE half AS SELECT zeroblob(1000000)");
  for (const part of ["", "-journal"]) copyFileSync(source + part, path + part);
  dying.close();
  const store = new Store(path, "migrations");
  expect(store.all("SELECT name FROM sqlite_schema WHERE name IN ('half', 'facts')")).toEqual([{ name: "facts" }]);
  store.close();
});

test.each([[[""]], [["", "-wal", "-shm"]]])(
  "a database deleted while it is open (%j) is written back whole",
  async (parts) => {
    const { rig, session } = await startRig();
    await rig.install(rig.policy('[content]\nexclude = ["vault/"]'));
    await session.prompt();
    const remove = () => {
      for (const part of parts) rmSync(rig.paths.database + part);
    };
    remove();
    await vi.waitFor(() => expect(statSync(rig.paths.database).mode & 0o777).toBe(0o600), 30_000);
    await session.prompt();
    remove();
    await rig.restart();
    const again = await rig.session({ load: session.id });
    expect(again.client.said()).toBe("okok");
    expect((await again.complete({ uri: rig.uri("vault/a.js") })).decision).toBe("content");
    expect(rig.trail("recovery")).toEqual([]);
  },
);
