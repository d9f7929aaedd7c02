-- Requests for an owner's consent. A row stays for a while after its answer, so that a second answer can be told of the first.
CREATE TABLE approvals (
    id          TEXT PRIMARY KEY,
    session_key TEXT NOT NULL,
    state       TEXT NOT NULL,
    expires_at  INTEGER NOT NULL,
    body        TEXT NOT NULL
) STRICT;

-- What an owner has allowed for good.
CREATE TABLE grants (
    id         TEXT PRIMARY KEY,
    scope      TEXT NOT NULL UNIQUE,
    created_at INTEGER NOT NULL
) STRICT;

ALTER TABLE usage_by_day ADD COLUMN stranger_tokens INTEGER NOT NULL DEFAULT 0;

CREATE INDEX chats_by_session ON chats (session_key);
