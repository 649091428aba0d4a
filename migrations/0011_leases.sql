-- What has been spent under each lease of a team's pool, and what has been given back, in millionths of a dollar.
CREATE TABLE leases (
  id TEXT PRIMARY KEY,
  spent INTEGER NOT NULL DEFAULT 0,
  returned INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
