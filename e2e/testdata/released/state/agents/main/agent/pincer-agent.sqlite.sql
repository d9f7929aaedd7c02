PRAGMA journal_mode=wal;
PRAGMA application_id=1347306322;
PRAGMA user_version=2;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE outbox (
    id         INTEGER PRIMARY KEY,
    sent       INTEGER NOT NULL DEFAULT 0, -- parts that the platform has accepted
    attempts   INTEGER NOT NULL DEFAULT 0, -- failed tries at the next part
    not_before INTEGER NOT NULL DEFAULT 0,
    failed     INTEGER NOT NULL DEFAULT 0,
    error      TEXT    NOT NULL DEFAULT '',
    body       TEXT    NOT NULL
) STRICT;
INSERT INTO outbox VALUES(1,0,1,1798907245385,1,'sendMessage: Forbidden: bot was blocked by the user (403)','{"key":"amxcbnv34dhxz347","event":"telegram default 777 900000001:777:3:1798907245","created":"2027-01-02T16:27:25.157040192Z","to":{"channel":"telegram","account":"default","chat":"777"},"parts":[{"text":"about gooseberries"}]}');
INSERT INTO outbox VALUES(2,1,0,0,0,'','{"key":"h7dvlxgrdkcebkvx","event":"telegram default 555 900000001:555:3:1798907263","created":"2027-01-02T16:27:43.161908247Z","to":{"channel":"telegram","account":"default","chat":"555"},"parts":[{"text":"This is part one."},{"text":"This is part two."},{"text":"This is part three."}]}');
CREATE TABLE seen (
    event TEXT PRIMARY KEY,
    at    INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO seen VALUES('GSTXLZHOZ4CRJMLVRJCZ7USREZ',1798907245899);
INSERT INTO seen VALUES('cron:7vnjc4apyx:1798907257573',1798907257577);
INSERT INTO seen VALUES('cron:ayqqeaybqg:1798907258117',1798907258122);
INSERT INTO seen VALUES('cron:gzerbynmq4:ANTPPAK2IDJPUDISPMBDRDYNQ2',1798907245489);
INSERT INTO seen VALUES('cron:qce7sqct6n:CEUJZ4MGPJEF4SWYKOR36GMBVN',1798907258064);
INSERT INTO seen VALUES('cron:tvrqyk4a2p:1798907258269',1798907258277);
INSERT INTO seen VALUES('cron:yg3xvde2ps:1798907257586',1798907257587);
INSERT INTO seen VALUES('heartbeat:Y6R6MLXKEFGQIWBDMHKL6WDMOS',1798907257759);
INSERT INTO seen VALUES('run-1',1798907245792);
INSERT INTO seen VALUES('run-1 in agent:main:main',1798907245792);
INSERT INTO seen VALUES('telegram default -100500 900000001:-100500:1:1798907245',1798907245054);
INSERT INTO seen VALUES('telegram default -100500 900000001:-100500:2:1798907245',1798907245055);
INSERT INTO seen VALUES('telegram default -100500 900000001:-100500:4:1798907257',1798907257932);
INSERT INTO seen VALUES('telegram default -100500 900000001:-100500:5:1798907257',1798907257932);
INSERT INTO seen VALUES('telegram default -100500 900000001:-100500:6:1798907257',1798907257932);
INSERT INTO seen VALUES('telegram default -100500 900000001:-100500:7:1798907257',1798907257932);
INSERT INTO seen VALUES('telegram default -100500 900000001:-100500:8:1798907257',1798907257932);
INSERT INTO seen VALUES('telegram default -1005001 900000001:-1005001:2:1798907257',1798907257932);
INSERT INTO seen VALUES('telegram default -100601 900000001:-100601:1:1798907245',1798907245358);
INSERT INTO seen VALUES('telegram default -100603 900000001:-100603:1:1798907245',1798907245101);
INSERT INTO seen VALUES('telegram default -100603 900000001:-100603:4:1798907257',1798907257932);
INSERT INTO seen VALUES('telegram default -100604 900000001:-100604:1:1798907245',1798907245095);
INSERT INTO seen VALUES('telegram default -5001 900000001:-5001:1:1798907245',1798907245070);
INSERT INTO seen VALUES('telegram default -5001 900000001:-5001:3:1798907245',1798907245074);
INSERT INTO seen VALUES('telegram default 111 900000001:111:11:1798907245',1798907245010);
INSERT INTO seen VALUES('telegram default 111 900000001:111:13:1798907245',1798907245026);
INSERT INTO seen VALUES('telegram default 111 900000001:111:15:1798907245',1798907245034);
INSERT INTO seen VALUES('telegram default 111 900000001:111:17:1798907245',1798907245314);
INSERT INTO seen VALUES('telegram default 111 900000001:111:19:1798907245',1798907245581);
INSERT INTO seen VALUES('telegram default 111 900000001:111:21:1798907245',1798907245597);
INSERT INTO seen VALUES('telegram default 111 900000001:111:23:1798907245',1798907245742);
INSERT INTO seen VALUES('telegram default 111 900000001:111:3:1798907244',1798907244959);
INSERT INTO seen VALUES('telegram default 111 900000001:111:5:1798907244',1798907244974);
INSERT INTO seen VALUES('telegram default 111 900000001:111:7:1798907244',1798907244986);
INSERT INTO seen VALUES('telegram default 111 900000001:111:9002:1798900000',1798907245742);
INSERT INTO seen VALUES('telegram default 111 900000001:111:9:1798907244',1798907244998);
INSERT INTO seen VALUES('telegram default 222 900000001:222:5:1798907257',1798907257861);
INSERT INTO seen VALUES('telegram default 222 900000001:222:6:1798907257',1798907257869);
INSERT INTO seen VALUES('telegram default 222 900000001:222:7:1798907257',1798907257869);
INSERT INTO seen VALUES('telegram default 222 900000001:222:9001:1798900000',1798907245040);
INSERT INTO seen VALUES('telegram default 444 900000001:444:3:1798907245',1798907245334);
INSERT INTO seen VALUES('telegram default 444 900000001:444:5:1798907245',1798907245557);
INSERT INTO seen VALUES('telegram default 555 900000001:555:3:1798907263',1798907263143);
INSERT INTO seen VALUES('telegram default 666 900000001:666:3:1798907258',1798907258461);
INSERT INTO seen VALUES('telegram default 777 900000001:777:3:1798907245',1798907245151);
INSERT INTO seen VALUES('whatsapp default +15550100003 3EB07F4A10C3075896EDDF',1798907244913);
CREATE TABLE inbox (
    id          INTEGER PRIMARY KEY,
    session_key TEXT NOT NULL,
    event       TEXT NOT NULL,
    draft       TEXT NOT NULL DEFAULT '', -- the platform's id of the unfinished answer, if one is showing
    body        TEXT NOT NULL
) STRICT;
INSERT INTO inbox VALUES(1,'agent:main:main','telegram default 111 900000001:111:21:1798907245','','{"message":{"origin":{"channel":"telegram","account":"default","chat":"111"},"id":"21","time":"2027-01-02T16:27:25Z","peer":{"kind":"direct","id":"111"},"sender":{"id":"111","name":"Ada"},"text":"errand?"},"received":"2027-01-02T16:27:25.59774384Z","owner":true,"trust":1,"runtimeKey":"agent:main:telegram:default:direct:111","recorded":true,"steps":1}');
INSERT INTO inbox VALUES(2,'agent:main:main','telegram default 111 900000001:111:9002:1798900000','','{"message":{"origin":{"channel":"telegram","account":"default","chat":"111"},"id":"9002","time":"2027-01-02T14:26:40Z","peer":{"kind":"direct","id":"111"},"sender":{"id":"111","name":"Ada"},"text":"figs?"},"received":"2027-01-02T16:27:25.742570625Z","owner":true,"trust":1,"runtimeKey":"agent:main:telegram:default:direct:111"}');
INSERT INTO inbox VALUES(3,'agent:main:main','telegram default 111 900000001:111:23:1798907245','','{"message":{"origin":{"channel":"telegram","account":"default","chat":"111"},"id":"23","time":"2027-01-02T16:27:25Z","peer":{"kind":"direct","id":"111"},"sender":{"id":"111","name":"Ada"},"text":"dates?"},"received":"2027-01-02T16:27:25.742615208Z","owner":true,"trust":1,"runtimeKey":"agent:main:telegram:default:direct:111","override":{"model":"test/large"}}');
INSERT INTO inbox VALUES(4,'agent:main:main','run-1','','{"message":{"origin":{"channel":"webchat","account":"","chat":"run-1"},"time":"2027-01-02T16:27:25.792261999Z","peer":{"kind":"direct","id":"operator"},"sender":{"id":"operator"},"text":"limes?","attachments":[{"kind":"document","mime":"text/plain","name":"recipe.txt","size":21,"ref":"QECHT54ZI44GYAE25WPZY45P4Z"}]},"received":"2027-01-02T16:27:25.792261999Z","owner":true,"trust":2,"runtimeKey":"agent:main:main","keepsRoute":true,"local":true}');
INSERT INTO inbox VALUES(5,'agent:main:main','GSTXLZHOZ4CRJMLVRJCZ7USREZ','','{"message":{"origin":{"channel":"cli","account":"","chat":"GSTXLZHOZ4CRJMLVRJCZ7USREZ"},"time":"2027-01-02T16:27:25.899326046Z","peer":{"kind":"direct","id":"operator"},"sender":{"id":"operator"},"text":"melons?"},"received":"2027-01-02T16:27:25.899326046Z","owner":true,"trust":2,"runtimeKey":"agent:main:main","keepsRoute":true,"override":{"thinking":"low"},"local":true,"deliverTo":{"channel":"telegram","account":"default","chat":"111"}}');
INSERT INTO inbox VALUES(6,'agent:main:cron:7vnjc4apyx','cron:7vnjc4apyx:1798907257573','','{"message":{"origin":{"channel":"cron","account":"","chat":"cron:7vnjc4apyx:1798907257573"},"time":"2027-01-02T16:27:37.577740763Z","peer":{"kind":"direct","id":"operator"},"sender":{"id":"operator"},"text":"Scheduled job 7vnjc4apyx, set earlier, is running now (Sat 2027-01-02 16:27 UTC). Your answer is sent to the chat as it is; if there is nothing to say, answer NO_REPLY.\n\ntablets?"},"received":"2027-01-02T16:27:37.577740763Z","runtimeKey":"agent:main:telegram:direct:444","keepsRoute":true,"local":true,"deliverTo":{"channel":"telegram","account":"default","chat":"444"},"scheduled":true,"asker":{"origin":{"channel":"telegram","account":"default","chat":"444"},"time":"0001-01-01T00:00:00Z","peer":{"kind":"direct","id":"444"},"sender":{"id":"444","name":"Dee"},"text":""},"ifFailed":"A scheduled task was due now, and I could not carry it out. It said: tablets?","fresh":true}');
INSERT INTO inbox VALUES(7,'agent:main:main','cron:yg3xvde2ps:1798907257586','','{"message":{"origin":{"channel":"cron","account":"","chat":"cron:yg3xvde2ps:1798907257586"},"time":"2027-01-02T16:27:37.587061427Z","peer":{"kind":"direct","id":"operator"},"sender":{"id":"operator"},"text":"Scheduled job yg3xvde2ps, set earlier, is running now (Sat 2027-01-02 16:27 UTC). Your answer is sent to the chat as it is; if there is nothing to say, answer NO_REPLY.\n\nmangoes?"},"received":"2027-01-02T16:27:37.587061427Z","owner":true,"trust":1,"runtimeKey":"agent:main:telegram:default:direct:111","keepsRoute":true,"local":true,"deliverTo":{"channel":"telegram","account":"default","chat":"111"},"scheduled":true,"asker":{"origin":{"channel":"telegram","account":"default","chat":"111"},"time":"0001-01-01T00:00:00Z","peer":{"kind":"direct","id":"111"},"sender":{"id":"111","name":"Ada"},"text":""},"ifFailed":"A scheduled task was due now, and I could not carry it out. It said: mangoes?"}');
INSERT INTO inbox VALUES(8,'agent:main:main','heartbeat:Y6R6MLXKEFGQIWBDMHKL6WDMOS','','{"message":{"origin":{"channel":"heartbeat","account":"","chat":"heartbeat:Y6R6MLXKEFGQIWBDMHKL6WDMOS"},"time":"2027-01-02T16:27:37.759507441Z","peer":{"kind":"direct","id":"operator"},"sender":{"id":"operator"},"text":"This is a periodic check, not a message from the user. Go through the checklist below, and do not take up old tasks from the conversation. If nothing needs the user''s attention, answer only HEARTBEAT_OK.\nIt is now Sat 2027-01-02 16:27 UTC.\n\nHEARTBEAT.md:\n- ferns?"},"received":"2027-01-02T16:27:37.759507441Z","owner":true,"trust":1,"runtimeKey":"agent:main:main","keepsRoute":true,"local":true,"deliverTo":{"channel":"telegram","account":"default","chat":"111"},"scheduled":true,"heartbeat":true}');
INSERT INTO inbox VALUES(9,'agent:main:telegram:direct:222','telegram default 222 900000001:222:5:1798907257','','{"message":{"origin":{"channel":"telegram","account":"default","chat":"222"},"id":"5","time":"2027-01-02T16:27:37Z","peer":{"kind":"direct","id":"222"},"sender":{"id":"222","name":"Bob"},"text":"olives?"},"received":"2027-01-02T16:27:37.8617902Z","runtimeKey":"agent:main:telegram:direct:222"}');
INSERT INTO inbox VALUES(10,'agent:main:telegram:direct:222','telegram default 222 900000001:222:6:1798907257','','{"message":{"origin":{"channel":"telegram","account":"default","chat":"222"},"id":"6","time":"2027-01-02T16:27:37Z","peer":{"kind":"direct","id":"222"},"sender":{"id":"222","name":"Bob"},"text":"the stones"},"received":"2027-01-02T16:27:37.8691419Z","command":"compact","runtimeKey":"agent:main:telegram:direct:222"}');
INSERT INTO inbox VALUES(11,'agent:main:telegram:direct:222','telegram default 222 900000001:222:7:1798907257','','{"message":{"origin":{"channel":"telegram","account":"default","chat":"222"},"id":"7","time":"2027-01-02T16:27:37Z","peer":{"kind":"direct","id":"222"},"sender":{"id":"222","name":"Bob"},"text":"lemons?"},"received":"2027-01-02T16:27:37.869169151Z","command":"new","runtimeKey":"agent:main:telegram:direct:222"}');
INSERT INTO inbox VALUES(12,'agent:main:telegram:direct:222','telegram default 222 900000001:222:7:1798907257','','{"message":{"origin":{"channel":"telegram","account":"default","chat":"222"},"id":"7","time":"2027-01-02T16:27:37Z","peer":{"kind":"direct","id":"222"},"sender":{"id":"222","name":"Bob"},"text":"lemons?"},"received":"2027-01-02T16:27:37.869169151Z","runtimeKey":"agent:main:telegram:direct:222"}');
INSERT INTO inbox VALUES(13,'agent:main:telegram:group:-100500','telegram default -100500 900000001:-100500:6:1798907257','','{"message":{"origin":{"channel":"telegram","account":"default","chat":"-100500"},"id":"6","time":"2027-01-02T16:27:37Z","peer":{"kind":"group","id":"-100500"},"subject":"Book club","sender":{"id":"111","name":"Ada"},"text":"@crab_bot ending?"},"received":"2027-01-02T16:27:37.932358756Z","context":[{"origin":{"channel":"telegram","account":"default","chat":"-100500"},"id":"4","time":"2027-01-02T16:27:37Z","peer":{"kind":"group","id":"-100500"},"subject":"Book club","sender":{"id":"222","name":"Bob"},"text":"chapter one"},{"origin":{"channel":"telegram","account":"default","chat":"-100500"},"id":"5","time":"2027-01-02T16:27:37Z","peer":{"kind":"group","id":"-100500"},"subject":"Book club","sender":{"id":"444","name":"Dee"},"text":"chapter two"}],"owner":true,"runtimeKey":"agent:main:telegram:group:-100500","requireMention":true}');
INSERT INTO inbox VALUES(14,'agent:main:telegram:group:-5001','telegram default -1005001 900000001:-1005001:2:1798907257','','{"message":{"origin":{"channel":"telegram","account":"default","chat":"-1005001"},"id":"2","time":"2027-01-02T16:27:37Z","peer":{"kind":"group","id":"-5001"},"peerAliases":["-1005001"],"subject":"Family","sender":{"id":"222","name":"Bob"},"text":"weather?"},"received":"2027-01-02T16:27:37.932373484Z","runtimeKey":"agent:main:telegram:group:-5001","unaddressed":true,"requireMention":true}');
INSERT INTO inbox VALUES(15,'agent:main:telegram:group:-100603','telegram default -100603 900000001:-100603:4:1798907257','','{"message":{"origin":{"channel":"telegram","account":"default","chat":"-100603"},"id":"4","time":"2027-01-02T16:27:37Z","peer":{"kind":"group","id":"-100603"},"subject":"Panel","sender":{"id":"222","name":"Bob"},"text":"@crab_bot verdict?"},"received":"2027-01-02T16:27:37.932377642Z","runtimeKey":"agent:main:telegram:group:-100603","requireMention":true,"before":"agent:critic:telegram:group:-100603"}');
INSERT INTO inbox VALUES(16,'agent:main:cron:qce7sqct6n','cron:qce7sqct6n:CEUJZ4MGPJEF4SWYKOR36GMBVN','','{"message":{"origin":{"channel":"cron","account":"","chat":"cron:qce7sqct6n:CEUJZ4MGPJEF4SWYKOR36GMBVN"},"time":"2027-01-02T16:27:38.064781884Z","peer":{"kind":"direct","id":"operator"},"sender":{"id":"operator"},"text":"Scheduled job qce7sqct6n, set earlier, is running now (Sat 2027-01-02 16:27 UTC). Your answer is sent to the chat as it is; if there is nothing to say, answer NO_REPLY.\n\nrehearsal?"},"received":"2027-01-02T16:27:38.064781884Z","owner":true,"runtimeKey":"agent:main:telegram:group:-100601","keepsRoute":true,"local":true,"deliverTo":{"channel":"telegram","account":"default","chat":"-100601"},"scheduled":true,"asker":{"origin":{"channel":"telegram","account":"default","chat":"-100601"},"time":"0001-01-01T00:00:00Z","peer":{"kind":"group","id":"-100601"},"sender":{"id":"111","name":"Ada"},"text":""},"fresh":true}');
INSERT INTO inbox VALUES(17,'agent:main:cron:ayqqeaybqg','cron:ayqqeaybqg:1798907258117','','{"message":{"origin":{"channel":"cron","account":"","chat":"cron:ayqqeaybqg:1798907258117"},"time":"2027-01-02T16:27:38.12251892Z","peer":{"kind":"direct","id":"operator"},"sender":{"id":"operator"},"text":"Scheduled job ayqqeaybqg, set earlier, is running now (Sat 2027-01-02 16:27 UTC). Your answer is sent to the chat as it is; if there is nothing to say, answer NO_REPLY.\n\ninvoices?"},"received":"2027-01-02T16:27:38.12251892Z","owner":true,"trust":2,"runtimeKey":"agent:main:cron:ayqqeaybqg","keepsRoute":true,"local":true,"deliverTo":{"channel":"telegram","account":"default","chat":"111"},"scheduled":true,"ifFailed":"A scheduled task was due now, and I could not carry it out.","fresh":true}');
INSERT INTO inbox VALUES(18,'agent:main:cron:tvrqyk4a2p','cron:tvrqyk4a2p:1798907258269','','{"message":{"origin":{"channel":"cron","account":"","chat":"cron:tvrqyk4a2p:1798907258269"},"time":"2027-01-02T16:27:38.277417348Z","peer":{"kind":"direct","id":"operator"},"sender":{"id":"operator"},"text":"Scheduled job tvrqyk4a2p, set earlier, is running now (Sat 2027-01-02 16:27 UTC). Your answer is sent to the chat as it is; if there is nothing to say, answer NO_REPLY.\n\nagenda?"},"received":"2027-01-02T16:27:38.277417348Z","owner":true,"trust":2,"runtimeKey":"agent:main:cron:tvrqyk4a2p","keepsRoute":true,"local":true,"deliverTo":{"channel":"telegram","account":"default","chat":"-100602"},"scheduled":true,"ifFailed":"A scheduled task was due now, and I could not carry it out.","fresh":true}');
INSERT INTO inbox VALUES(19,'agent:main:telegram:direct:666','telegram default 666 900000001:666:3:1798907258','4','{"message":{"origin":{"channel":"telegram","account":"default","chat":"666"},"id":"3","time":"2027-01-02T16:27:38Z","peer":{"kind":"direct","id":"666"},"sender":{"id":"666","name":"Fay"},"text":"fable?"},"received":"2027-01-02T16:27:38.461855388Z","runtimeKey":"agent:main:telegram:direct:666"}');
CREATE TABLE pending (
    id   INTEGER PRIMARY KEY,
    chat TEXT NOT NULL,
    body TEXT NOT NULL
) STRICT;
INSERT INTO pending VALUES(1,'telegram default -100500 ','{"origin":{"channel":"telegram","account":"default","chat":"-100500"},"id":"7","time":"2027-01-02T16:27:37Z","peer":{"kind":"group","id":"-100500"},"subject":"Book club","sender":{"id":"222","name":"Bob"},"text":"chapter three"}');
INSERT INTO pending VALUES(2,'telegram default -100500 ','{"origin":{"channel":"telegram","account":"default","chat":"-100500"},"id":"8","time":"2027-01-02T16:27:37Z","peer":{"kind":"group","id":"-100500"},"subject":"Book club","sender":{"id":"444","name":"Dee"},"text":"chapter four"}');
CREATE TABLE sessions (
    key        TEXT PRIMARY KEY,
    updated_at INTEGER NOT NULL,
    body       TEXT NOT NULL
) STRICT;
INSERT INTO sessions VALUES('agent:main:whatsapp:direct:+15550100003',1798907244939,'{"id":"4bdc45ec-61f4-4ff8-85b6-b7a4f6f8c4d4","kind":"direct","lastRoute":{"channel":"whatsapp","account":"default","chat":"+15550100003"},"activeAt":"2027-01-02T16:27:24.913733763Z","shared":true,"model":"test/small","inputTokens":11,"outputTokens":7}');
INSERT INTO sessions VALUES('agent:main:main',1798907245654,'{"id":"d16b9fce-bf28-4a05-b526-bc9e68489e37","kind":"direct","lastRoute":{"channel":"telegram","account":"default","chat":"111"},"settings":{"thinking":"high","queue":"followup"},"activeAt":"2027-01-02T16:27:25.59774384Z","model":"test/small","inputTokens":11,"outputTokens":7}');
INSERT INTO sessions VALUES('agent:main:telegram:direct:222',1798907245049,'{"id":"de1f6e99-4e14-4a79-84a3-1b44678c3663","kind":"direct","lastRoute":{"channel":"telegram","account":"default","chat":"222"},"activeAt":"2027-01-02T16:27:25.040113564Z","shared":true,"model":"test/small","inputTokens":11,"outputTokens":7}');
INSERT INTO sessions VALUES('agent:main:telegram:group:-100500',1798907245062,'{"id":"33e0235e-14f0-4f5d-a0f8-42c63a454638","kind":"group","subject":"Book club","lastRoute":{"channel":"telegram","account":"default","chat":"-100500"},"activeAt":"2027-01-02T16:27:25.055011029Z","shared":true,"intro":"You are replying inside the Telegram group \"Book club\".","introChat":"telegram default -100500 ","model":"test/small","inputTokens":11,"outputTokens":7}');
INSERT INTO sessions VALUES('agent:main:telegram:group:-5001',1798907245081,'{"id":"3b81c7fa-4f35-42ae-85dd-4a11e396c07a","kind":"group","subject":"Family","lastRoute":{"channel":"telegram","account":"default","chat":"-5001"},"settings":{"activation":"always"},"activeAt":"2027-01-02T16:27:25.074195457Z","shared":true,"intro":"You are replying inside the Telegram group \"Family\".","introChat":"telegram default -5001 ","model":"test/small","inputTokens":11,"outputTokens":7}');
INSERT INTO sessions VALUES('agent:main:telegram:group:-100604',1798907245095,'{"id":"1193435f-cb89-422d-a4a8-201eb51f81fa","kind":"group","subject":"Quiet","lastRoute":{"channel":"telegram","account":"default","chat":"-100604"},"settings":{"send":"off"},"shared":true}');
INSERT INTO sessions VALUES('agent:main:telegram:group:-100603',1798907245135,'{"id":"260481e0-f7f4-497b-a006-f964a6db77fb","kind":"group","subject":"Panel","lastRoute":{"channel":"telegram","account":"default","chat":"-100603"},"activeAt":"2027-01-02T16:27:25.101925444Z","shared":true,"intro":"You are replying inside the Telegram group \"Panel\".","introChat":"telegram default -100603 ","model":"test/small","inputTokens":11,"outputTokens":7}');
INSERT INTO sessions VALUES('agent:main:telegram:direct:777',1798907245157,'{"id":"4f17eb72-e8d7-4d15-a5e6-f11f8fb95408","kind":"direct","lastRoute":{"channel":"telegram","account":"default","chat":"777"},"activeAt":"2027-01-02T16:27:25.15178831Z","shared":true,"model":"test/small","inputTokens":11,"outputTokens":7}');
INSERT INTO sessions VALUES('agent:main:telegram:direct:444',1798907245579,'{"id":"469defd0-fa47-4eba-82bb-fafbff2e9473","kind":"direct","lastRoute":{"channel":"telegram","account":"default","chat":"444"},"activeAt":"2027-01-02T16:27:25.557654558Z","shared":true,"model":"test/small","inputTokens":11,"outputTokens":7}');
INSERT INTO sessions VALUES('agent:main:telegram:group:-100601',1798907245370,'{"id":"8e40e48a-9787-403c-87e5-87350c21d167","kind":"group","subject":"Choir","lastRoute":{"channel":"telegram","account":"default","chat":"-100601"},"activeAt":"2027-01-02T16:27:25.358389244Z","shared":true,"intro":"You are replying inside the Telegram group \"Choir\".","introChat":"telegram default -100601 ","model":"test/small","inputTokens":11,"outputTokens":7}');
INSERT INTO sessions VALUES('agent:main:cron:gzerbynmq4',1798907245497,'{"id":"fa6b6232-1c0a-49f3-ad4f-4bb882252aa5","kind":"direct"}');
INSERT INTO sessions VALUES('agent:main:telegram:direct:555',1798907263165,'{"id":"5506115e-2efa-4cbf-8599-493b5bb2dd42","kind":"direct","lastRoute":{"channel":"telegram","account":"default","chat":"555"},"activeAt":"2027-01-02T16:27:43.143689612Z","shared":true,"model":"test/small","inputTokens":11,"outputTokens":7}');
CREATE TABLE past_sessions (
    key        TEXT NOT NULL,
    session_id TEXT NOT NULL,
    ended_at   INTEGER NOT NULL,
    PRIMARY KEY (key, session_id)
) STRICT, WITHOUT ROWID;
INSERT INTO past_sessions VALUES('agent:main:main','66a78705-5088-448c-923a-02ecb654d1a3',1798907244981);
CREATE TABLE messages (
    id         INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    audience   TEXT NOT NULL,
    role       TEXT NOT NULL,
    at         INTEGER NOT NULL,
    channel    TEXT NOT NULL,
    text       TEXT NOT NULL,    -- as it was written
    prompt     TEXT NOT NULL,    -- as the model reads it, where that differs
    details    TEXT              -- JSON: tool calls and the like
) STRICT;
INSERT INTO messages VALUES(1,'4bdc45ec-61f4-4ff8-85b6-b7a4f6f8c4d4','','user',1798907244000,'whatsapp','walnuts?','[WhatsApp Sat 2027-01-02 16:27 UTC] Bob (+15550100003): walnuts?',NULL);
INSERT INTO messages VALUES(2,'4bdc45ec-61f4-4ff8-85b6-b7a4f6f8c4d4','','assistant',1798907244939,'whatsapp','about walnuts','',NULL);
INSERT INTO messages VALUES(3,'66a78705-5088-448c-923a-02ecb654d1a3','','user',1798907244000,'telegram','quinces?','[Telegram Sat 2027-01-02 16:27 UTC] Ada (111): quinces?',NULL);
INSERT INTO messages VALUES(4,'66a78705-5088-448c-923a-02ecb654d1a3','','assistant',1798907244965,'telegram','about quinces','',NULL);
INSERT INTO messages VALUES(5,'d16b9fce-bf28-4a05-b526-bc9e68489e37','','user',1798907244000,'telegram','apples?','[Telegram Sat 2027-01-02 16:27 UTC] Ada (111): apples?',NULL);
INSERT INTO messages VALUES(6,'d16b9fce-bf28-4a05-b526-bc9e68489e37','','assistant',1798907244993,'telegram','about apples','',NULL);
INSERT INTO messages VALUES(7,'d16b9fce-bf28-4a05-b526-bc9e68489e37','','summary',1798907245005,'','Ada keeps an orchard.',replace('[Summary of earlier conversation]\nAda keeps an orchard.','\n',char(10)),'{"covers":6}');
INSERT INTO messages VALUES(8,'d16b9fce-bf28-4a05-b526-bc9e68489e37','','user',1798907245000,'telegram','plums?','[Telegram Sat 2027-01-02 16:27 UTC] Ada (111): plums?',NULL);
INSERT INTO messages VALUES(9,'d16b9fce-bf28-4a05-b526-bc9e68489e37','','assistant',1798907245022,'telegram','about plums','',NULL);
INSERT INTO messages VALUES(10,'de1f6e99-4e14-4a79-84a3-1b44678c3663','','user',1798900000000,'telegram','pears?','[Telegram Sat 2027-01-02 14:26 UTC] Bob (222): pears?',NULL);
INSERT INTO messages VALUES(11,'de1f6e99-4e14-4a79-84a3-1b44678c3663','','assistant',1798907245049,'telegram','about pears','',NULL);
INSERT INTO messages VALUES(12,'33e0235e-14f0-4f5d-a0f8-42c63a454638','','user',1798907245000,'telegram','@crab_bot honey?',replace('[Chat messages since your last reply - for context]\n[Telegram Sat 2027-01-02 16:27 UTC] Bob (222): I keep bees\n\n[Current message - respond to this]\n[Telegram Sat 2027-01-02 16:27 UTC] Ada (111): @crab_bot honey?\n[from: Ada (111)]','\n',char(10)),'{"speaker":"Ada"}');
INSERT INTO messages VALUES(13,'33e0235e-14f0-4f5d-a0f8-42c63a454638','','assistant',1798907245062,'telegram','about honey','',NULL);
INSERT INTO messages VALUES(14,'3b81c7fa-4f35-42ae-85dd-4a11e396c07a','','user',1798907245000,'telegram','supper?',replace('[Telegram Sat 2027-01-02 16:27 UTC] Bob (222): supper?\n[from: Bob (222)]','\n',char(10)),'{"speaker":"Bob"}');
INSERT INTO messages VALUES(15,'3b81c7fa-4f35-42ae-85dd-4a11e396c07a','','assistant',1798907245081,'telegram','about supper','',NULL);
INSERT INTO messages VALUES(16,'260481e0-f7f4-497b-a006-f964a6db77fb','','user',1798907245000,'telegram','@crab_bot opening?',replace('[Telegram Sat 2027-01-02 16:27 UTC] Bob (222): @crab_bot opening?\n[from: Bob (222)]','\n',char(10)),'{"speaker":"Bob"}');
INSERT INTO messages VALUES(17,'260481e0-f7f4-497b-a006-f964a6db77fb','','assistant',1798907245135,'telegram','about opening','',NULL);
INSERT INTO messages VALUES(18,'4f17eb72-e8d7-4d15-a5e6-f11f8fb95408','','user',1798907245000,'telegram','gooseberries?','[Telegram Sat 2027-01-02 16:27 UTC] Gus (777): gooseberries?',NULL);
INSERT INTO messages VALUES(19,'4f17eb72-e8d7-4d15-a5e6-f11f8fb95408','','assistant',1798907245157,'telegram','about gooseberries','',NULL);
INSERT INTO messages VALUES(20,'d16b9fce-bf28-4a05-b526-bc9e68489e37','','user',1798907245000,'telegram','remind me next month','[Telegram Sat 2027-01-02 16:27 UTC] Ada (111): remind me next month',NULL);
INSERT INTO messages VALUES(21,'d16b9fce-bf28-4a05-b526-bc9e68489e37','','assistant',1798907245319,'telegram','','','{"private":true,"calls":[{"id":"call_cron","name":"cron","arguments":"{\"action\":\"add\",\"name\":\"passport\",\"at\":\"30d\",\"message\":\"passport?\"}"}]}');
INSERT INTO messages VALUES(22,'d16b9fce-bf28-4a05-b526-bc9e68489e37','','tool',1798907245325,'telegram','Added job lfkucqeuzv (once). Next run: Mon 2027-02-01 16:27 UTC.','','{"private":true,"callId":"call_cron"}');
INSERT INTO messages VALUES(23,'d16b9fce-bf28-4a05-b526-bc9e68489e37','','assistant',1798907245330,'telegram','Will do.','',NULL);
INSERT INTO messages VALUES(24,'469defd0-fa47-4eba-82bb-fafbff2e9473','','user',1798907245000,'telegram','remind me daily','[Telegram Sat 2027-01-02 16:27 UTC] Dee (444): remind me daily',NULL);
INSERT INTO messages VALUES(25,'469defd0-fa47-4eba-82bb-fafbff2e9473','','assistant',1798907245338,'telegram','','','{"calls":[{"id":"call_cron","name":"cron","arguments":"{\"action\":\"add\",\"name\":\"stretching\",\"every\":\"1d\",\"message\":\"stretching?\"}"}]}');
INSERT INTO messages VALUES(26,'469defd0-fa47-4eba-82bb-fafbff2e9473','','tool',1798907245349,'telegram','Added job 2nofesydfj (every 24h). Next run: Sun 2027-01-03 16:27 UTC.','','{"callId":"call_cron"}');
INSERT INTO messages VALUES(27,'469defd0-fa47-4eba-82bb-fafbff2e9473','','assistant',1798907245355,'telegram','Will do.','',NULL);
INSERT INTO messages VALUES(28,'8e40e48a-9787-403c-87e5-87350c21d167','','user',1798907245000,'telegram','@crab_bot remind us weekly',replace('[Telegram Sat 2027-01-02 16:27 UTC] Ada (111): @crab_bot remind us weekly\n[from: Ada (111)]','\n',char(10)),'{"speaker":"Ada"}');
INSERT INTO messages VALUES(29,'8e40e48a-9787-403c-87e5-87350c21d167','','assistant',1798907245360,'telegram','','','{"calls":[{"id":"call_cron","name":"cron","arguments":"{\"action\":\"add\",\"name\":\"rehearsal\",\"every\":\"7d\",\"message\":\"rehearsal?\"}"}]}');
INSERT INTO messages VALUES(30,'8e40e48a-9787-403c-87e5-87350c21d167','','tool',1798907245367,'telegram','Added job qce7sqct6n (every 168h). Next run: Sat 2027-01-09 16:27 UTC.','','{"callId":"call_cron"}');
INSERT INTO messages VALUES(31,'8e40e48a-9787-403c-87e5-87350c21d167','','assistant',1798907245370,'telegram','Will do.','',NULL);
INSERT INTO messages VALUES(32,'fa6b6232-1c0a-49f3-ad4f-4bb882252aa5','','user',1798907245489,'cron',replace('Scheduled job gzerbynmq4, set earlier, is running now (Sun 2027-01-03 01:27 JST). Your answer is sent to the chat as it is; if there is nothing to say, answer NO_REPLY.\n\nleap?','\n',char(10)),replace('[Sat 2027-01-02 16:27 UTC] Scheduled job gzerbynmq4, set earlier, is running now (Sun 2027-01-03 01:27 JST). Your answer is sent to the chat as it is; if there is nothing to say, answer NO_REPLY.\n\nleap?','\n',char(10)),'{"private":true}');
INSERT INTO messages VALUES(33,'469defd0-fa47-4eba-82bb-fafbff2e9473','','user',1798907245000,'telegram','remind me soon','[Telegram Sat 2027-01-02 16:27 UTC] Dee (444): remind me soon',NULL);
INSERT INTO messages VALUES(34,'469defd0-fa47-4eba-82bb-fafbff2e9473','','assistant',1798907245571,'telegram','','','{"calls":[{"id":"call_cron","name":"cron","arguments":"{\"action\":\"add\",\"name\":\"tablets\",\"at\":\"12s\",\"message\":\"tablets?\"}"}]}');
INSERT INTO messages VALUES(35,'469defd0-fa47-4eba-82bb-fafbff2e9473','','tool',1798907245574,'telegram','Added job 7vnjc4apyx (once). Next run: Sat 2027-01-02 16:27 UTC.','','{"callId":"call_cron"}');
INSERT INTO messages VALUES(36,'469defd0-fa47-4eba-82bb-fafbff2e9473','','assistant',1798907245578,'telegram','Will do.','',NULL);
INSERT INTO messages VALUES(37,'d16b9fce-bf28-4a05-b526-bc9e68489e37','','user',1798907245000,'telegram','remind me shortly','[Telegram Sat 2027-01-02 16:27 UTC] Ada (111): remind me shortly',NULL);
INSERT INTO messages VALUES(38,'d16b9fce-bf28-4a05-b526-bc9e68489e37','','assistant',1798907245585,'telegram','','','{"private":true,"calls":[{"id":"call_cron","name":"cron","arguments":"{\"action\":\"add\",\"name\":\"mangoes\",\"at\":\"12s\",\"message\":\"mangoes?\"}"}]}');
INSERT INTO messages VALUES(39,'d16b9fce-bf28-4a05-b526-bc9e68489e37','','tool',1798907245587,'telegram','Added job yg3xvde2ps (once). Next run: Sat 2027-01-02 16:27 UTC.','','{"private":true,"callId":"call_cron"}');
INSERT INTO messages VALUES(40,'d16b9fce-bf28-4a05-b526-bc9e68489e37','','assistant',1798907245594,'telegram','Will do.','',NULL);
INSERT INTO messages VALUES(41,'d16b9fce-bf28-4a05-b526-bc9e68489e37','','user',1798907245000,'telegram','errand?','[Telegram Sat 2027-01-02 16:27 UTC] Ada (111): errand?',NULL);
INSERT INTO messages VALUES(42,'d16b9fce-bf28-4a05-b526-bc9e68489e37','','assistant',1798907245604,'telegram','','','{"private":true,"calls":[{"id":"call_1","name":"exec","arguments":"{\"command\":\"touch first-ran; echo first done\"}"},{"id":"call_2","name":"exec","arguments":"{\"command\":\"touch second-ran; sleep 100\"}"}]}');
INSERT INTO messages VALUES(43,'d16b9fce-bf28-4a05-b526-bc9e68489e37','','tool',1798907245653,'telegram',replace('first done\n','\n',char(10)),'','{"private":true,"callId":"call_1"}');
INSERT INTO messages VALUES(44,'5506115e-2efa-4cbf-8599-493b5bb2dd42','','user',1798907263000,'telegram','story?','[Telegram Sat 2027-01-02 16:27 UTC] Eve (555): story?',NULL);
INSERT INTO messages VALUES(45,'5506115e-2efa-4cbf-8599-493b5bb2dd42','','assistant',1798907263161,'telegram',replace('This is part one.\n\nThis is part two.\n\nThis is part three.','\n',char(10)),'',NULL);
CREATE TABLE owner_chat (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    body TEXT NOT NULL
) STRICT;
INSERT INTO owner_chat VALUES(1,'{"origin":{"channel":"telegram","account":"default","chat":"111"},"time":"0001-01-01T00:00:00Z","peer":{"kind":"direct","id":"111"},"sender":{"id":"111","name":"Ada"},"text":""}');
CREATE TABLE usage (
    day    TEXT NOT NULL,
    sender TEXT NOT NULL,
    chat   TEXT NOT NULL,
    model  TEXT NOT NULL,
    calls  INTEGER NOT NULL,
    input  INTEGER NOT NULL,
    cached INTEGER NOT NULL,
    output INTEGER NOT NULL,
    PRIMARY KEY (day, sender, chat, model)
) STRICT, WITHOUT ROWID;
INSERT INTO usage VALUES('2027-01-02','telegram:111','telegram:-100500','test/small',1,11,0,7);
INSERT INTO usage VALUES('2027-01-02','telegram:111','telegram:-100601','test/small',2,22,0,14);
INSERT INTO usage VALUES('2027-01-02','telegram:111','telegram:111','test/small',9,99,0,63);
INSERT INTO usage VALUES('2027-01-02','telegram:222','telegram:-100603','test/small',1,11,0,7);
INSERT INTO usage VALUES('2027-01-02','telegram:222','telegram:-5001','test/small',1,11,0,7);
INSERT INTO usage VALUES('2027-01-02','telegram:222','telegram:222','test/small',1,11,0,7);
INSERT INTO usage VALUES('2027-01-02','telegram:444','telegram:444','test/small',4,44,0,28);
INSERT INTO usage VALUES('2027-01-02','telegram:555','telegram:555','test/small',1,11,0,7);
INSERT INTO usage VALUES('2027-01-02','telegram:777','telegram:777','test/small',1,11,0,7);
INSERT INTO usage VALUES('2027-01-02','whatsapp:+15550100003','whatsapp:+15550100003','test/small',1,11,0,7);
CREATE TABLE usage_by_day (
    day    TEXT PRIMARY KEY,
    tokens INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO usage_by_day VALUES('2027-01-02',396);
CREATE TABLE imports (
    name TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TABLE imported_transcripts (
    session_id TEXT PRIMARY KEY,
    key        TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX inbox_by_session ON inbox (session_key);
CREATE INDEX pending_by_chat ON pending (chat);
CREATE INDEX sessions_by_time ON sessions (updated_at);
CREATE INDEX messages_by_session ON messages (session_id);
COMMIT;
