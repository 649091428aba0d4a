-- Where a text that went to a model held copies of excluded files. The digest is keyed, and the text is not stored.
CREATE TABLE withheld_texts (
  id INTEGER PRIMARY KEY,
  digest TEXT NOT NULL UNIQUE,
  length INTEGER NOT NULL,
  copies TEXT NOT NULL
) STRICT;
