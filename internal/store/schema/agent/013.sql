-- Sessions that are gone from here, while what they left elsewhere is still to be erased.
CREATE TABLE deletions (
    session_key TEXT PRIMARY KEY,
    body        TEXT NOT NULL -- the addresses of its chats
) STRICT, WITHOUT ROWID;
