-- A row with an envelope is a signed bundle, and binds the install to its name until it is released. The name and
-- version are kept apart from the source, so that they still hold when the bundle no longer verifies.
-- The newest row of each sort, signed and plain, is kept.
ALTER TABLE policies ADD COLUMN envelope BLOB;
ALTER TABLE policies ADD COLUMN name TEXT NOT NULL DEFAULT '';
ALTER TABLE policies ADD COLUMN version INTEGER NOT NULL DEFAULT 0;

-- Written before a request is sent, and removed when it settles. One that a crash leaves behind is charged in full.
CREATE TABLE reservations (
  id INTEGER PRIMARY KEY,
  charge TEXT NOT NULL
) STRICT;

-- Days are UTC, as YYYY-MM-DD.
CREATE TABLE spend (
  day TEXT NOT NULL,
  model TEXT NOT NULL,
  work TEXT NOT NULL,
  metered INTEGER NOT NULL,
  requests INTEGER NOT NULL,
  input_tokens INTEGER NOT NULL,
  output_tokens INTEGER NOT NULL,
  estimated_tokens INTEGER NOT NULL,
  usd REAL NOT NULL,
  PRIMARY KEY (day, model, work, metered)
) STRICT, WITHOUT ROWID;

CREATE TABLE session_spend (
  session_id TEXT PRIMARY KEY,
  tokens INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
