-- How the user saw the call that a tool's result belongs to, as JSON. It never goes to a model.
ALTER TABLE messages ADD COLUMN shown TEXT;

-- What the user saw beside the messages, as JSON: slash commands, notices and errors. `after` is the message before it.
CREATE TABLE remarks (
  id INTEGER PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions (id),
  after INTEGER NOT NULL,
  body TEXT NOT NULL
) STRICT;
CREATE INDEX remarks_by_session ON remarks (session_id, after, id);

-- What a turn changed, for /undo and /diff: one row for each file, and one with no path for each command or other call.
CREATE TABLE effects (
  id INTEGER PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions (id),
  turn_id TEXT NOT NULL REFERENCES turns (id),
  path TEXT,
  body TEXT NOT NULL,
  -- How often /undo has had to leave the file.
  refusals INTEGER NOT NULL DEFAULT 0,
  -- The file before the turn, or NULL if there was none.
  original BLOB,
  UNIQUE (turn_id, path)
) STRICT;
CREATE INDEX effects_by_session ON effects (session_id, id);
