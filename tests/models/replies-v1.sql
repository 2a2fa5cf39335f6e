-- A reply cache in format 1, with scripted replies. Later versions must still open it.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE replies (
    key TEXT PRIMARY KEY, value TEXT, mistake TEXT,
    calls INTEGER NOT NULL, input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL
);
INSERT INTO "replies" VALUES('56f89783d1690e463bd03f339561fdebb8b3449dcde7fb0a3cee65497777da70','{"n": 7}',NULL,1,10,5);
INSERT INTO "replies" VALUES('099fc95927a91fc298e3cd367b48f60265c00c001528506fc72c6f6a7ba32f3e','[-1.0, -2.0]',NULL,1,10,0);
COMMIT;
