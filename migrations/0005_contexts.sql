-- A project is a repository's main checkout, which its worktrees share, or else a session's root.
-- The two lists are JSON, and exist only for matching.
CREATE TABLE contexts (
  id TEXT PRIMARY KEY,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  description TEXT NOT NULL,
  questions TEXT NOT NULL,
  entities TEXT NOT NULL,
  updated_at INTEGER NOT NULL,
  body TEXT NOT NULL,
  UNIQUE (project, name)
) STRICT;
