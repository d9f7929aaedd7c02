-- Waiting jobs by the chat that they write to. A job that never waits does not pay for it.
CREATE INDEX waiting_jobs ON inbox (body ->> '$.audience.to.chat', body ->> 'inReview') WHERE state = 'waiting';
