-- This SQL runs on SQLite and on PostgreSQL. Times are milliseconds since 1970, and money is whole micro-dollars.

-- There is one row. Updating it is the lock that orders the log and the wakes.
CREATE TABLE head (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  tick BIGINT NOT NULL,
  policy_changes BIGINT NOT NULL,
  restored_at BIGINT,
  -- This is 'backup' in a copy that has not been served yet, and 'moved' in a database that was copied to PostgreSQL.
  status TEXT NOT NULL
);

-- A subject is an install, a person, a team or the fleet, and the tick is that of its latest news.
CREATE TABLE wakes (subject TEXT PRIMARY KEY, tick BIGINT NOT NULL);
CREATE INDEX wakes_by_tick ON wakes (tick);

CREATE TABLE people (
  id TEXT PRIMARY KEY,
  issuer TEXT NOT NULL,
  subject TEXT NOT NULL,
  name TEXT NOT NULL,
  email TEXT,
  group_names TEXT NOT NULL,
  signed_in_at BIGINT,
  revoked_at BIGINT,
  UNIQUE (issuer, subject)
);

CREATE TABLE tokens (
  id TEXT PRIMARY KEY,
  hash TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL,
  person_id TEXT NOT NULL,
  label TEXT NOT NULL,
  role TEXT,
  team TEXT,
  uses_left INTEGER,
  created_at BIGINT NOT NULL,
  expires_at BIGINT,
  revoked_at BIGINT
);

CREATE TABLE enrolments (
  public_key TEXT PRIMARY KEY,
  code TEXT NOT NULL UNIQUE,
  claimed_id TEXT NOT NULL,
  host TEXT NOT NULL,
  version TEXT NOT NULL,
  expires_at BIGINT NOT NULL,
  confirmed_at BIGINT
);

CREATE TABLE installs (
  id TEXT PRIMARY KEY,
  public_key TEXT NOT NULL,
  claimed_id TEXT NOT NULL,
  host TEXT NOT NULL,
  version TEXT NOT NULL,
  person_id TEXT,
  token_id TEXT,
  token_team TEXT,
  team TEXT,
  seat TEXT NOT NULL,
  policy_version BIGINT,
  enrolled_at BIGINT NOT NULL,
  last_seen BIGINT NOT NULL,
  silent_at BIGINT NOT NULL,
  revoked_at BIGINT,
  flag TEXT,
  flag_detail TEXT,
  syncs BIGINT NOT NULL,
  request_id TEXT,
  displaced_id TEXT,
  lease_id TEXT
);
CREATE INDEX installs_by_person ON installs (person_id);
CREATE INDEX installs_by_claim ON installs (claimed_id);
CREATE INDEX installs_by_team ON installs (team);

CREATE TABLE policies (
  version BIGINT PRIMARY KEY,
  name TEXT NOT NULL,
  checksum TEXT NOT NULL,
  percent INTEGER NOT NULL,
  halted_at BIGINT,
  expires_at BIGINT NOT NULL,
  published_at BIGINT NOT NULL,
  published_by TEXT,
  bundle TEXT NOT NULL
);

CREATE TABLE pools (
  team TEXT NOT NULL,
  month TEXT NOT NULL,
  lent BIGINT NOT NULL,
  used BIGINT NOT NULL,
  loans BIGINT NOT NULL,
  holders INTEGER NOT NULL,
  recalled_at BIGINT NOT NULL,
  PRIMARY KEY (team, month)
);

CREATE TABLE leases (
  id TEXT PRIMARY KEY,
  install_id TEXT NOT NULL,
  team TEXT NOT NULL,
  month TEXT NOT NULL,
  lent BIGINT NOT NULL,
  returned BIGINT NOT NULL,
  used BIGINT NOT NULL
);

CREATE TABLE exceptions (
  id TEXT PRIMARY KEY,
  install_id TEXT NOT NULL,
  rule TEXT,
  secs BIGINT,
  micro_usd BIGINT,
  reason TEXT NOT NULL,
  state TEXT NOT NULL,
  asked_at BIGINT NOT NULL,
  decided_at BIGINT,
  decided_by TEXT,
  -- A request waits until this time, and once it is approved it holds until this time.
  ends_at BIGINT NOT NULL
);
CREATE INDEX exceptions_by_install ON exceptions (install_id, asked_at);

-- The hub's own log is in these two tables too, with 'hub' for the install.
CREATE TABLE trails (
  install_id TEXT NOT NULL,
  number INTEGER NOT NULL,
  verifier_key TEXT NOT NULL,
  size BIGINT NOT NULL,
  last_hash TEXT NOT NULL,
  edge TEXT NOT NULL,
  checkpoint TEXT,
  signed BIGINT NOT NULL,
  missing BIGINT NOT NULL,
  PRIMARY KEY (install_id, number)
);

CREATE TABLE entries (
  install_id TEXT NOT NULL,
  trail INTEGER NOT NULL,
  seq BIGINT NOT NULL,
  time BIGINT NOT NULL,
  kind TEXT NOT NULL,
  team TEXT NOT NULL,
  outcome TEXT,
  rule TEXT,
  line TEXT NOT NULL,
  PRIMARY KEY (install_id, trail, seq)
);
CREATE INDEX entries_by_time ON entries (time);
CREATE INDEX entries_by_install ON entries (install_id, time);
CREATE INDEX entries_by_kind ON entries (kind, time);
CREATE INDEX entries_by_outcome ON entries (outcome, time) WHERE outcome IS NOT NULL;
CREATE INDEX entries_by_rule ON entries (rule, time) WHERE rule IS NOT NULL;

CREATE TABLE spend (
  day TEXT NOT NULL,
  install_id TEXT NOT NULL,
  team TEXT NOT NULL,
  repository TEXT NOT NULL,
  agent TEXT NOT NULL,
  model TEXT NOT NULL,
  micro_usd BIGINT NOT NULL,
  tokens BIGINT NOT NULL,
  requests BIGINT NOT NULL,
  PRIMARY KEY (day, install_id, team, repository, agent, model)
);
CREATE INDEX spend_by_install ON spend (install_id, day);

CREATE TABLE team_spend (
  day TEXT NOT NULL,
  team TEXT NOT NULL,
  micro_usd BIGINT NOT NULL,
  tokens BIGINT NOT NULL,
  requests BIGINT NOT NULL,
  PRIMARY KEY (day, team)
);

CREATE TABLE refusals (
  day TEXT NOT NULL,
  install_id TEXT NOT NULL,
  team TEXT NOT NULL,
  rule TEXT NOT NULL,
  refused BIGINT NOT NULL,
  observed BIGINT NOT NULL,
  PRIMARY KEY (day, install_id, team, rule)
);
