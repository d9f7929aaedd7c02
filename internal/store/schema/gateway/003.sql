-- What has been taken from OpenClaw, so that it is taken once.
CREATE TABLE imports (
    name TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT, WITHOUT ROWID;
