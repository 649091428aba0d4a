import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { Store } from "../../../daemon/store/database.ts";
import { migrate, readMigrations, schemaVersion } from "../../../daemon/store/migrate.ts";
import { scratchFolder } from "../../support/rig.ts";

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
