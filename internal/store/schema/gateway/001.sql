-- Times are Unix milliseconds. A body is JSON.

CREATE TABLE pairing_requests (
    channel      TEXT NOT NULL,
    account      TEXT NOT NULL,
    sender       TEXT NOT NULL,
    name         TEXT NOT NULL,
    chat         TEXT NOT NULL,
    code         TEXT NOT NULL UNIQUE,
    created_at   INTEGER NOT NULL,
    PRIMARY KEY (channel, account, sender)
) STRICT;

CREATE TABLE approvals (
    channel TEXT NOT NULL,
    account TEXT NOT NULL,
    sender  TEXT NOT NULL,
    owner   INTEGER NOT NULL,
    PRIMARY KEY (channel, account, sender)
) STRICT, WITHOUT ROWID;

-- Groups that their platform has given a new id.
CREATE TABLE moved_chats (
    channel  TEXT NOT NULL,
    id       TEXT NOT NULL,
    first_id TEXT NOT NULL,
    PRIMARY KEY (channel, id)
) STRICT, WITHOUT ROWID;

-- Recent decisions about messages, without their text.
CREATE TABLE trail (
    id   INTEGER PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;
