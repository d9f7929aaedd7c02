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
    covers     INTEGER NOT NULL, -- for a summary, the last message that it replaces
    text       TEXT NOT NULL,    -- as it was written
    prompt     TEXT NOT NULL     -- as the model reads it, where that differs
) STRICT;
CREATE INDEX messages_by_session ON messages (session_id);
