-- Times are milliseconds since 1970, UTC.

-- Small values with one owner each, as JSON.
CREATE TABLE facts (
  name TEXT PRIMARY KEY,
  value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- The newest row is in force. A row is written before it is sealed, so a crash between the two is found at start.
CREATE TABLE policies (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  source BLOB NOT NULL,
  checksum TEXT NOT NULL,
  installed_at INTEGER NOT NULL,
  sealed INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  cwd TEXT NOT NULL,
  root TEXT NOT NULL,
  title TEXT,
  updated_at INTEGER NOT NULL
) STRICT;
CREATE INDEX sessions_by_time ON sessions (updated_at, id);
CREATE INDEX sessions_by_root ON sessions (root, updated_at, id);

-- A turn with no outcome is running, or was interrupted.
CREATE TABLE turns (
  id TEXT PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions (id),
  started_at INTEGER NOT NULL,
  ended_at INTEGER,
  outcome TEXT
) STRICT;
CREATE INDEX turns_by_session ON turns (session_id);
CREATE UNIQUE INDEX one_open_turn ON turns (session_id) WHERE outcome IS NULL;

CREATE TABLE messages (
  id INTEGER PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions (id),
  turn_id TEXT NOT NULL REFERENCES turns (id),
  body TEXT NOT NULL
) STRICT;
CREATE INDEX messages_by_session ON messages (session_id, id);

-- The answer that is streaming now. Its pieces become one message when it ends.
CREATE TABLE deltas (
  id INTEGER PRIMARY KEY,
  turn_id TEXT NOT NULL REFERENCES turns (id),
  type TEXT NOT NULL,
  text TEXT NOT NULL
) STRICT;
