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

-- Each story as its events leave it, so that lists need not fold them. It is rewritten with each event.
CREATE TABLE stories (
    story      TEXT PRIMARY KEY COLLATE NOCASE,
    title      TEXT NOT NULL,
    standing   TEXT NOT NULL,
    rounds     INTEGER NOT NULL,
    cost_usd   REAL NOT NULL,
    started_ms INTEGER NOT NULL,
    updated_ms INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX stories_by_standing ON stories (standing, updated_ms);
CREATE INDEX stories_by_time ON stories (updated_ms);

-- The `asked` events that have been neither answered nor withdrawn.
CREATE TABLE open_questions (
    story TEXT PRIMARY KEY COLLATE NOCASE,
    event INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX open_questions_by_age ON open_questions (event);
CREATE TRIGGER question_opens AFTER INSERT ON events WHEN new.kind = 'asked'
BEGIN REPLACE INTO open_questions VALUES (new.story, new.id); END;
CREATE TRIGGER question_closes AFTER INSERT ON events WHEN new.kind IN ('answered', 'withdrawn')
BEGIN DELETE FROM open_questions WHERE story = new.story; END;

-- What each agent at work is doing now. Foreman's own steps have an empty role.
CREATE TABLE doings (
    story    TEXT NOT NULL COLLATE NOCASE,
    role     TEXT NOT NULL,
    model    TEXT NOT NULL,
    action   TEXT NOT NULL,
    since_ms INTEGER NOT NULL,
    PRIMARY KEY (story, role)
) WITHOUT ROWID;

-- Jobs, tasks and story runs. `body` is a JSON `Work`.
CREATE TABLE work (
    id       TEXT NOT NULL UNIQUE,
    kind     TEXT NOT NULL,
    label    TEXT NOT NULL,
    flow     TEXT COLLATE NOCASE,
    -- Unfinished, or finished so lately that its status file is still there.
    current  INTEGER NOT NULL,
    body     TEXT NOT NULL
);
CREATE INDEX work_current ON work (current);
CREATE INDEX work_by_kind ON work (kind);
CREATE INDEX work_by_label ON work (label);
CREATE INDEX work_by_flow ON work (flow) WHERE flow IS NOT NULL;

-- Alerts that have not been delivered. `body` is a JSON `Queued`.
CREATE TABLE alerts (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    heartbeat_of TEXT,
    body         TEXT NOT NULL
);

-- Small facts with no history, as JSON, such as which message a heartbeat edits.
CREATE TABLE notes (
    key  TEXT PRIMARY KEY,
    body TEXT NOT NULL
) WITHOUT ROWID;

-- What Foreman has learned or proposed. `body` is a JSON `Lesson`.
CREATE TABLE lessons (
    id   TEXT NOT NULL UNIQUE COLLATE NOCASE,
    body TEXT NOT NULL
);
