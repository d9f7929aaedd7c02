PRAGMA journal_mode=wal;
PRAGMA application_id=1347306322;
PRAGMA user_version=2;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE outbox (
    id         INTEGER PRIMARY KEY,
    sent       INTEGER NOT NULL DEFAULT 0, -- parts that the platform has accepted
    attempts   INTEGER NOT NULL DEFAULT 0, -- failed tries at the next part
    not_before INTEGER NOT NULL DEFAULT 0,
    failed     INTEGER NOT NULL DEFAULT 0,
    error      TEXT    NOT NULL DEFAULT '',
    body       TEXT    NOT NULL
) STRICT;
CREATE TABLE seen (
    event TEXT PRIMARY KEY,
    at    INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO seen VALUES('telegram default -100603 900000001:-100603:1:1798907245',1798907245101);
INSERT INTO seen VALUES('telegram default -100603 900000001:-100603:4:1798907257',1798907257932);
CREATE TABLE inbox (
    id          INTEGER PRIMARY KEY,
    session_key TEXT NOT NULL,
    event       TEXT NOT NULL,
    draft       TEXT NOT NULL DEFAULT '', -- the platform's id of the unfinished answer, if one is showing
    body        TEXT NOT NULL
) STRICT;
INSERT INTO inbox VALUES(1,'agent:critic:telegram:group:-100603','telegram default -100603 900000001:-100603:4:1798907257','','{"message":{"origin":{"channel":"telegram","account":"default","chat":"-100603"},"id":"4","time":"2027-01-02T16:27:37Z","peer":{"kind":"group","id":"-100603"},"subject":"Panel","sender":{"id":"222","name":"Bob"},"text":"@crab_bot verdict?"},"received":"2027-01-02T16:27:37.932377642Z","runtimeKey":"agent:critic:telegram:group:-100603","requireMention":true,"after":"agent:main:telegram:group:-100603"}');
CREATE TABLE pending (
    id   INTEGER PRIMARY KEY,
    chat TEXT NOT NULL,
    body TEXT NOT NULL
) STRICT;
CREATE TABLE sessions (
    key        TEXT PRIMARY KEY,
    updated_at INTEGER NOT NULL,
    body       TEXT NOT NULL
) STRICT;
INSERT INTO sessions VALUES('agent:critic:telegram:group:-100603',1798907245150,'{"id":"89692f7f-3935-4ddf-afb1-a590094094da","kind":"group","subject":"Panel","lastRoute":{"channel":"telegram","account":"default","chat":"-100603"},"activeAt":"2027-01-02T16:27:25.101925444Z","shared":true,"intro":"You are replying inside the Telegram group \"Panel\".","introChat":"telegram default -100603 ","model":"test/large","inputTokens":11,"outputTokens":7}');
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
INSERT INTO messages VALUES(1,'89692f7f-3935-4ddf-afb1-a590094094da','','user',1798907245000,'telegram','@crab_bot opening?',replace('[Telegram Sat 2027-01-02 16:27 UTC] Bob (222): @crab_bot opening?\n[from: Bob (222)]','\n',char(10)),'{"speaker":"Bob"}');
INSERT INTO messages VALUES(2,'89692f7f-3935-4ddf-afb1-a590094094da','','assistant',1798907245149,'telegram','about opening','',NULL);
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
INSERT INTO usage VALUES('2027-01-02','telegram:222','telegram:-100603','test/large',1,11,0,7);
CREATE TABLE usage_by_day (
    day    TEXT PRIMARY KEY,
    tokens INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO usage_by_day VALUES('2027-01-02',18);
CREATE TABLE imports (
    name TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TABLE imported_transcripts (
    session_id TEXT PRIMARY KEY,
    key        TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX inbox_by_session ON inbox (session_key);
CREATE INDEX pending_by_chat ON pending (chat);
CREATE INDEX sessions_by_time ON sessions (updated_at);
CREATE INDEX messages_by_session ON messages (session_id);
COMMIT;
