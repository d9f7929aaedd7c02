-- Who owns the assistant. A sender of '' is the account's own number, and an account of '*' is any on the channel.
CREATE TABLE owners (
    channel  TEXT NOT NULL,
    account  TEXT NOT NULL,
    sender   TEXT NOT NULL,
    inferred INTEGER NOT NULL, -- from the config, rather than named on purpose
    PRIMARY KEY (channel, account, sender)
) STRICT, WITHOUT ROWID;

-- It has a row once the owners have been recorded. From then on none is inferred.
CREATE TABLE owners_recorded (
    id INTEGER PRIMARY KEY CHECK (id = 1)
) STRICT;

INSERT INTO owners SELECT channel, account, sender, 0 FROM approvals WHERE owner;
ALTER TABLE approvals DROP COLUMN owner;
ALTER TABLE approvals RENAME TO paired;
