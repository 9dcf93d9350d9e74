-- Times are in milliseconds since 1970.

CREATE TABLE requests (
	sequence INTEGER PRIMARY KEY AUTOINCREMENT,
	id TEXT, started INTEGER, thread TEXT, child INTEGER, purpose TEXT,
	requested_model TEXT, model TEXT, provider TEXT, requested_effort TEXT, sent_effort TEXT,
	status INTEGER, error_code TEXT, duration INTEGER, first_output INTEGER,
	usage_status TEXT, input INTEGER, cached INTEGER, output INTEGER, reasoning INTEGER,
	attempts TEXT
) STRICT;

-- The index of requests. SQLite counts by visiting every match, which is too slow
-- for a million, so a row here stands for all the like requests in a block of
-- sequence numbers. conversation is a thread, a root, or '' for all requests.
-- members has two bytes for each request: its place in the block.
CREATE TABLE request_groups (
	conversation TEXT, block INTEGER, provider TEXT, status INTEGER, members BLOB,
	PRIMARY KEY (conversation, block, provider, status)
) STRICT, WITHOUT ROWID;
CREATE INDEX request_groups_by_block ON request_groups (block);

-- day is the local date on which the requests started.
CREATE TABLE usage (
	day TEXT, provider TEXT, model TEXT,
	requests INTEGER, input INTEGER, cached INTEGER, output INTEGER, reasoning INTEGER, child_tokens INTEGER,
	PRIMARY KEY (day, provider, model)
) STRICT, WITHOUT ROWID;

CREATE TABLE trees (
	root TEXT PRIMARY KEY, updated INTEGER, tokens INTEGER, limit_reached TEXT, lifted INTEGER
) STRICT, WITHOUT ROWID;
CREATE INDEX trees_by_age ON trees (updated);

CREATE TABLE agents (
	root TEXT, thread TEXT, parent TEXT, started INTEGER, updated INTEGER,
	name TEXT, surface TEXT, model TEXT, served_model TEXT, provider TEXT,
	requested_effort TEXT, sent_effort TEXT, passed_over TEXT, outcome TEXT, error_code TEXT,
	requests INTEGER, input INTEGER, cached INTEGER, output INTEGER,
	PRIMARY KEY (root, thread)
) STRICT, WITHOUT ROWID;
CREATE INDEX agents_by_age ON agents (root, updated);
