-- What a turn has cost so far, as JSON, so that one which a crash interrupts is still sealed with its cost.
ALTER TABLE turns ADD COLUMN cost TEXT;

-- The model is shown the summary in place of the messages up to and including `through`. The messages stay.
CREATE TABLE summaries (
  session_id TEXT PRIMARY KEY REFERENCES sessions (id),
  through INTEGER NOT NULL,
  body TEXT NOT NULL
) STRICT;
