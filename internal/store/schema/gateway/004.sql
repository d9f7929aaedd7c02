-- Who owns the assistant. A sender of '' is the account's own number, and an account of '*' is any on the channel.
CREATE TABLE owners (
    channel      TEXT NOT NULL,
    account      TEXT NOT NULL,
    sender       TEXT NOT NULL,
    inferred_for TEXT NOT NULL, -- an agent, if the config implied them and nobody named them on purpose
    PRIMARY KEY (channel, account, sender)
) STRICT, WITHOUT ROWID;

-- It has a row once the owners have been recorded. From then on none is inferred.
CREATE TABLE owners_recorded (
    id INTEGER PRIMARY KEY CHECK (id = 1)
) STRICT;

-- The owner whose chat is in an agent's main session, for each channel.
CREATE TABLE main_holders (
    agent   TEXT NOT NULL,
    channel TEXT NOT NULL,
    sender  TEXT NOT NULL,
    PRIMARY KEY (agent, channel)
) STRICT, WITHOUT ROWID;

INSERT INTO owners SELECT channel, account, sender, '' FROM approvals WHERE owner;
ALTER TABLE approvals DROP COLUMN owner;
ALTER TABLE approvals RENAME TO paired;
