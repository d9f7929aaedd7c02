-- A job gets a state, a source, an asker and an audience, and can be found by its chat.
ALTER TABLE inbox ADD COLUMN chat TEXT NOT NULL DEFAULT '';
ALTER TABLE inbox ADD COLUMN state TEXT NOT NULL DEFAULT 'ready';

UPDATE inbox SET
    chat = concat_ws(' ', body ->> '$.message.origin.channel', body ->> '$.message.origin.account',
        body ->> '$.message.origin.chat', ifnull(body ->> '$.message.origin.thread', '')),
    state = iif(body ->> 'after' IS NULL, 'ready', 'waiting'),
    body = json_patch(
        json_remove(body, '$.owner', '$.trust', '$.audience', '$.fromSelf', '$.local', '$.deliverTo',
            '$.scheduled', '$.heartbeat', '$.asker', '$.after', '$.before'),
        json_object(
            'source', CASE WHEN body ->> 'heartbeat' THEN 'heartbeat' WHEN body ->> 'scheduled' THEN 'cron'
                WHEN body ->> 'local' THEN 'operator' ELSE 'chat' END,
            -- A cron run's event is "cron:<schedule>:<run>".
            'schedule', CASE WHEN body ->> 'heartbeat' THEN substr(session_key, 7, instr(substr(session_key, 7), ':') - 1)
                WHEN body ->> 'scheduled' THEN substr(event, 6, length(rtrim(event, replace(event, ':', ''))) - 6) END,
            'partition', body ->> 'audience',
            'asker', json_object(
                'trust', max(ifnull(body ->> 'trust', 0), ifnull(body ->> 'owner', 0)),
                'self', body -> 'fromSelf',
                'message', body -> 'asker'),
            'audience', json_object(
                'trust', body ->> 'trust',
                'to', json(iif(body ->> 'local', body -> 'deliverTo', body -> '$.message.origin')),
                'kind', iif(body ->> 'local', NULL, body ->> '$.message.peer.kind'),
                'session', iif(body ->> 'local', NULL, session_key)),
            'wait', json(iif(body ->> 'after' IS NULL, NULL,
                json_object('jobs', json_array(json_object('session', body ->> 'after', 'event', event)))))));

-- How scheduled jobs ended. A row goes once the scheduler has recorded it.
CREATE TABLE results (
    event TEXT PRIMARY KEY,
    body  TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- The chats that have written to the agent, so that an address leads back to its people and its session.
CREATE TABLE chats (
    chat        TEXT PRIMARY KEY,
    session_key TEXT NOT NULL,
    body        TEXT NOT NULL
) STRICT, WITHOUT ROWID;

ALTER TABLE messages RENAME COLUMN audience TO partition_key;
