-- What happened to each story, in order. `body` is a JSON `Event`, and `kind` its tag.
CREATE TABLE events (
    id    INTEGER PRIMARY KEY,
    story TEXT NOT NULL COLLATE NOCASE,
    at_ms INTEGER NOT NULL,
    kind  TEXT NOT NULL,
    body  TEXT NOT NULL
);
CREATE INDEX events_by_story ON events (story, id);
CREATE INDEX events_by_kind ON events (kind, story, id);

-- The latest result of each check on each content. `key` is a hash of the two.
CREATE TABLE check_results (
    key      TEXT PRIMARY KEY,
    at_ms    INTEGER NOT NULL,
    reusable INTEGER NOT NULL,
    body     TEXT NOT NULL
) WITHOUT ROWID;
