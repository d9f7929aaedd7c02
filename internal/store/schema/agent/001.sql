-- Times are Unix milliseconds. A body is JSON.

-- Events already taken, so that a redelivery is recognised.
CREATE TABLE seen (
    event TEXT PRIMARY KEY,
    at    INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Messages that wait for their turn. A row goes when its turn is recorded.
CREATE TABLE inbox (
    id          INTEGER PRIMARY KEY,
    session_key TEXT NOT NULL,
    event       TEXT NOT NULL,
    draft       TEXT NOT NULL DEFAULT '', -- the platform's id of the unfinished answer, if one is showing
    body        TEXT NOT NULL
) STRICT;
CREATE INDEX inbox_by_session ON inbox (session_key);

-- What was said in a chat since the agent's last turn there.
CREATE TABLE pending (
    id   INTEGER PRIMARY KEY,
    chat TEXT NOT NULL,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX pending_by_chat ON pending (chat);

CREATE TABLE sessions (
    key        TEXT PRIMARY KEY,
    updated_at INTEGER NOT NULL,
    body       TEXT NOT NULL
) STRICT;
CREATE INDEX sessions_by_time ON sessions (updated_at);

-- Transcripts that a reset has closed. Their messages stay.
CREATE TABLE past_sessions (
    key        TEXT NOT NULL,
    session_id TEXT NOT NULL,
    ended_at   INTEGER NOT NULL,
    PRIMARY KEY (key, session_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE messages (
    id         INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    audience   TEXT NOT NULL,
    role       TEXT NOT NULL,
    at         INTEGER NOT NULL,
    channel    TEXT NOT NULL,
    text       TEXT NOT NULL,    -- as it was written
    prompt     TEXT NOT NULL,    -- as the model reads it, where that differs
    details    TEXT              -- JSON: tool calls and the like
) STRICT;
CREATE INDEX messages_by_session ON messages (session_id);

-- Where an owner last wrote, which is where a heartbeat reports.
CREATE TABLE owner_chat (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    body TEXT NOT NULL
) STRICT;

CREATE TABLE usage (
    day    TEXT NOT NULL,
    sender TEXT NOT NULL,
    chat   TEXT NOT NULL,
    model  TEXT NOT NULL,
    calls  INTEGER NOT NULL,
    input  INTEGER NOT NULL,
    cached INTEGER NOT NULL,
    output INTEGER NOT NULL,
    PRIMARY KEY (day, sender, chat, model)
) STRICT, WITHOUT ROWID;

-- The sum of usage, so that checking a budget costs the same however many chats there are.
CREATE TABLE usage_by_day (
    day    TEXT PRIMARY KEY,
    tokens INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
