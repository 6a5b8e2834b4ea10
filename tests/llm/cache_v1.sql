-- A cache as version 1 wrote it. Frozen: every later release must read it.
PRAGMA application_id = 1752526179;
PRAGMA user_version = 1;
CREATE TABLE completions (
    request TEXT PRIMARY KEY, text TEXT NOT NULL, finish TEXT NOT NULL, refusal TEXT NOT NULL
);
INSERT INTO completions VALUES (
    '90ededc88a04b345017b9c0ba2c963d84bcd6057d7954d2e777dcd78584b164c', '{"colour": "red"}', 'stop', ''
);
