-- request_groups also finds requests by model and by local day, under keys that no thread has.
INSERT INTO request_groups (conversation, block, provider, status, members)
SELECT '#model:' || iif(model = '', requested_model, model), sequence / 4096, provider, status,
	unhex(group_concat(printf('%04x', sequence % 4096), ''))
FROM requests GROUP BY 1, 2, 3, 4;

INSERT INTO request_groups (conversation, block, provider, status, members)
SELECT '#day:' || date(started / 1000, 'unixepoch', 'localtime'), sequence / 4096, provider, status,
	unhex(group_concat(printf('%04x', sequence % 4096), ''))
FROM requests GROUP BY 1, 2, 3, 4;
