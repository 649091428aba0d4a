const DAMAGED = /^SQLITE_(CORRUPT|NOTADB)/;

/** The database failed. The message is a clause that says how, and then what to do. */
export class StoreUnavailable extends Error {
  override readonly name = "StoreUnavailable";
  readonly busy: boolean;
  readonly damaged: boolean;

  constructor(code: string) {
    super(explain(code));
    this.busy = code.startsWith("SQLITE_BUSY");
    this.damaged = DAMAGED.test(code);
  }
}

export function explain(code: string): string {
  if (/^SQLITE_(BUSY|LOCKED)/.test(code)) return "another process has locked the database; close it and try again";
  if (code === "SQLITE_FULL") return "the database's disk is full; free some space";
  if (/^SQLITE_(READONLY|CANTOPEN)/.test(code))
    return "the database cannot be written; check that its folder is not read-only, then run `garrison restart`";
  if (DAMAGED.test(code)) return "the database is damaged; run `garrison repair`, which keeps all that can be read";
  return `the database failed with ${code}; check its disk and permissions, then run \`garrison restart\``;
}
