-- What a feature keeps for one session, as JSON: an open question, a directive.
CREATE TABLE session_facts (
  session_id TEXT NOT NULL,
  name TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (session_id, name)
) STRICT, WITHOUT ROWID;
