-- Replies that are not yet delivered. A row goes when its last part is sent.
CREATE TABLE outbox (
    id         INTEGER PRIMARY KEY,
    sent       INTEGER NOT NULL DEFAULT 0, -- parts that the platform has accepted
    attempts   INTEGER NOT NULL DEFAULT 0, -- failed tries at the next part
    not_before INTEGER NOT NULL DEFAULT 0,
    failed     INTEGER NOT NULL DEFAULT 0,
    error      TEXT    NOT NULL DEFAULT '',
    body       TEXT    NOT NULL
) STRICT;
