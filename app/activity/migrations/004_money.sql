-- Amounts are in billionths of a dollar. Older rows have priced no tokens, so their cost is unknown.
ALTER TABLE requests ADD COLUMN paid INTEGER NOT NULL DEFAULT 0;
ALTER TABLE requests ADD COLUMN plan_value INTEGER NOT NULL DEFAULT 0;
ALTER TABLE requests ADD COLUMN priced_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE requests ADD COLUMN unvalued_tokens INTEGER NOT NULL DEFAULT 0;

ALTER TABLE agents ADD COLUMN paid INTEGER NOT NULL DEFAULT 0;
ALTER TABLE agents ADD COLUMN plan_value INTEGER NOT NULL DEFAULT 0;
ALTER TABLE agents ADD COLUMN priced_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE agents ADD COLUMN unvalued_tokens INTEGER NOT NULL DEFAULT 0;

ALTER TABLE trees ADD COLUMN paid INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trees ADD COLUMN plan_value INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trees ADD COLUMN priced_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trees ADD COLUMN unvalued_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trees ADD COLUMN saved INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trees ADD COLUMN compared_tokens INTEGER NOT NULL DEFAULT 0;

ALTER TABLE usage ADD COLUMN paid INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage ADD COLUMN plan_value INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage ADD COLUMN priced_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage ADD COLUMN unvalued_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage ADD COLUMN saved INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage ADD COLUMN compared_tokens INTEGER NOT NULL DEFAULT 0;

-- The sums of usage once more, by name. kind is 'role' or 'project'. What has no name has no row.
CREATE TABLE named_usage (
	day TEXT, kind TEXT, name TEXT,
	requests INTEGER, input INTEGER, cached INTEGER, cache_write INTEGER, output INTEGER, reasoning INTEGER, child_tokens INTEGER,
	paid INTEGER, plan_value INTEGER, priced_tokens INTEGER, unvalued_tokens INTEGER, saved INTEGER, compared_tokens INTEGER,
	PRIMARY KEY (day, kind, name)
) STRICT, WITHOUT ROWID;
