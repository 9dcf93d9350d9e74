ALTER TABLE requests ADD COLUMN cache_write INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage ADD COLUMN cache_write INTEGER NOT NULL DEFAULT 0;
ALTER TABLE agents ADD COLUMN cache_write INTEGER NOT NULL DEFAULT 0;
ALTER TABLE agents ADD COLUMN reasoning INTEGER NOT NULL DEFAULT 0;

-- A side request names its thread, but not always that thread's root.
CREATE INDEX agents_by_thread ON agents (thread);
