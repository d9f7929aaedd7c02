-- What has been taken from OpenClaw, so that it is taken once.
CREATE TABLE imports (
    name TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- The session that each imported transcript belongs to.
CREATE TABLE imported_transcripts (
    session_id TEXT PRIMARY KEY,
    key        TEXT NOT NULL
) STRICT, WITHOUT ROWID;
